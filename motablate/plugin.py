"""Declares a component of your own; see docs/your-own-component.md."""

from tracker.boxes import Boxes
from tracker.plugins.command import command
from tracker.plugins.declare import between, cost, distance, post_processor, start_rule

__all__ = ["Boxes", "between", "command", "cost", "distance", "post_processor", "start_rule"]
