"""From an error message or a log to the known bugs that fit it."""
