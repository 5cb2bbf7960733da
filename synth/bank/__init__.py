"""Source clips: scanning, trimming, groups and the built-in sounds."""
