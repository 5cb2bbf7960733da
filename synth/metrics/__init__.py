"""Scores from event tables and clip labels."""
