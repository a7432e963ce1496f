"""Readers, folder layouts, splits and the simulator."""
