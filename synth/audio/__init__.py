"""Samples in and out, levels and effects."""
