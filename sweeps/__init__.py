"""Hydra configuration: studies, steps, grids and tracker presets."""
