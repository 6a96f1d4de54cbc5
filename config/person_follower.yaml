# Every parameter of person_follower, at its default. docs/nav2.md says what Nav2 needs.
/**/person_follower:
  ros__parameters:
    # Become active at once. Set false to wait for a lifecycle manager.
    autostart: true
    # The robot is stopped when no pose has come for this long: 0.1 to 10.0.
    lost_after_s: 1.0
    # A tree with a GoalUpdater, as a path on Nav2's machine. Empty: Nav2's own
    # follow_point.xml, which plans once a second and stays 1 m away.
    behavior_tree: ""
