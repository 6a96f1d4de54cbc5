# Every parameter of phone_bridge, at its default. docs/phone.md explains them in context.
/**/phone_bridge:
  ros__parameters:
    # One name for each phone that may share at a time (1 to 16). NAME is published on NAME/imu.
    phones: [phone]
    # How long a silent phone keeps its name from other phones, in seconds (2 to 86400).
    hold_s: 30.0
    # A phone that sends more samples a second is refused (100 to 2000).
    max_rate_hz: 600.0

    # The address to listen on; 0.0.0.0 is every IPv4 network.
    host: 0.0.0.0
    # The HTTPS port of the page; 0 takes a free one.
    port: 8443
    # The robot's name or address in the QR code. Empty takes its own, Wi-Fi first.
    address: ""
    # The secret in the QR code: 12 to 128 letters, digits, - or _. Empty makes a new one at each
    # start; set it to keep a printed code valid.
    token: ""
    # A PEM certificate chain, and its key unless that is in the same file. Empty makes and keeps
    # a self-signed one.
    certificate_file: ""
    key_file: ""

    # Also take Sensor Logger's push over plain HTTP. Whoever can listen on the network can then
    # read that motion and fake it.
    sensor_logger_http: false
    sensor_logger_port: 8080
    # The secret in Sensor Logger's URL; like token, but never the same.
    sensor_logger_token: ""

    # Become active at once. Set false to wait for a lifecycle manager.
    autostart: true
