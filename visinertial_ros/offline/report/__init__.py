"""The HTML page that explains a run of `locate`."""
