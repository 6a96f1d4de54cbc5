# Every parameter of pedestrian_odometry, at its default. docs/odometry.md lists the topics.
/**/pedestrian_odometry:
  ros__parameters:
    # Become active at once. Set false to wait for a lifecycle manager.
    autostart: true
    # File written by `visinertial calibrate` for this person. Empty for a stranger.
    calibration: ""
    # Level frame at the place where the walk began. It is not the robot's `odom`.
    odom_frame: phone_odom
    # Frame of the walker, with x the way they go.
    base_frame: phone_carrier
    # How often samples are processed, 1.0 to 10.0. phone/odom has ten poses a second
    # whatever this is; a higher rate sends them sooner and costs more CPU.
    update_rate_hz: 5.0
    # phone/path keeps this many poses, 25 cm apart: 1 to 10000.
    path_poses: 400
    # How phone/displacement is computed: zupt, time, frequency or network.
    method: zupt
