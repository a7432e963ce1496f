"""Inputs of a study that come from pictures or from training."""
