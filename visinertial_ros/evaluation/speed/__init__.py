"""What everything costs: beside other trackers, as inputs grow, and over hours."""
