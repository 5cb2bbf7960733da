"""Reference systems."""
