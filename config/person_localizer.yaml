# Every parameter of person_localizer, at its default. docs/topics.md lists the topics.
/**/person_localizer:
  ros__parameters:
    # Become active at once. Set false to wait for a lifecycle manager.
    autostart: true
    # Each NAME is a phone that is heard on NAME/imu. Give phone_bridge the same list.
    phones: [phone]

    # --- Detection
    # Path of YOLO pose weights. Empty: VISINERTIAL_DETECTOR, else yolo11n-pose, downloaded.
    detector: ""
    # Where the detector runs: auto, cpu or cuda.
    device: auto
    # Longer side of its input, 160 to 1920. More finds people further away, and takes longer.
    detector_size_px: 640
    # Its runs per second, 1.0 to 60.0. Optical flow carries people between.
    detection_rate_hz: 3.0
    # Run no detector, and take vision_msgs/Detection2DArray from `detections`.
    outside_detections: false
    # Which class ids of those are people.
    person_classes: [person, pedestrian, "0"]

    # --- Matching
    # default, or published: for comparison only, as it can lock onto a stranger.
    method: default
    # Path of weights from `visinertial train`. Empty: the shipped ones.
    model: ""
    # Certainty needed to lock, 0.9 to 0.999. Less locks sooner, and more often wrongly.
    lock_probability: 0.99
    # How far apart the phone's and the camera's clocks are searched, 0.0 to 60.0.
    max_offset_s: 1.5

    # --- Position (docs/frames.md)
    # Horizontal field of view, 10.0 to 170.0. Used only without camera_info.
    field_of_view_deg: 70.0
    # Positions are in this frame whenever TF gives it, and otherwise in the camera's.
    world_frame: odom
    # A TF frame that lies on the floor, to take the camera's height from.
    floor_frame: base_footprint
    # The camera's height above a flat floor, up to 30.0. 0.0: from TF, else it is not used.
    camera_height_m: 0.0
    # How far the camera looks down, -60.0 to 80.0. Used when TF does not say.
    camera_pitch_deg: 0.0
    # The camera never moves, so people out of view are predicted even without TF.
    fixed_camera: false
    # How long a carrier out of view is predicted, up to 100.0. 0.0: not at all.
    prediction_s: 30.0
