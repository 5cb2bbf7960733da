"""Event tables, their file formats and their checks."""
