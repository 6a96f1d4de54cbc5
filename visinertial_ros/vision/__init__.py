"""From frames to tracked people, their motion and their position."""
