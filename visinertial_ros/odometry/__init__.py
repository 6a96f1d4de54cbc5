"""From the phone alone: how far its carrier walked, where to, and how the phone itself moved."""
