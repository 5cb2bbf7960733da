"""Procedural office sounds, so that scenes can be made with nothing to download."""
