"""Accuracy of distance, track and displacement on the public recordings."""
