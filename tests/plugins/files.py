"""The shipped examples, and plug-ins written for one test."""

import textwrap
from pathlib import Path

from tracker.config import Config

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PLAIN = "ignore:.*plain Python"


def written(folder, text, name="mine.py"):
    """Its first line is line 2 of the file."""
    path = folder / name
    path.write_text("from motablate import plugin\n" + textwrap.dedent(text).lstrip("\n"))
    return path


def plugged(path, base=None, **parameters):
    own = {"file": EXAMPLES / path, **parameters}
    return (base or Config()).replace({"plugin": {"x": own}})


def rows(tracks):
    return tracks.offsets.tolist(), tracks.ids.tolist(), tracks.xywh.tolist()
