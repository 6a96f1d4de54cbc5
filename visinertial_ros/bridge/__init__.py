"""From a phone's browser or Sensor Logger to REP 145 samples on the robot's clock."""
