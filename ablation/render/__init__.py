"""Tracks drawn on the footage."""
