"""Running the localizer on recordings, and what such a run writes."""
