"""The Python interface; docs/python.md describes it."""

from motablate.interface import Tracker, load_study, score, track
from tracker.errors import InputError, InputWarning
from tracker.online import Tracked

__all__ = ["InputError", "InputWarning", "Tracked", "Tracker", "load_study", "score", "track"]
