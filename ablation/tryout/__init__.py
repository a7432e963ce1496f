"""Does my component help? Published trackers with and without one plug-in."""
