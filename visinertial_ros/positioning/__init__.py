"""Where people are in metres: in view from the camera, out of view from their phone."""
