"""Trackers side by side: detectors × trackers, or folders of results."""
