"""How well people are placed: in view by the camera, out of view by their phone."""
