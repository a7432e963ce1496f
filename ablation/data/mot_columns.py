"""Which column of a MOTChallenge text file holds what, with or without a header."""

import re

import numpy as np

from ablation.data.table import Table
from tracker.boxes import Array
from tracker.errors import InputError

LAYOUT = "frame,id,left,top,width,height,score"
POSITIONS = ("frame", "id", "left", "top", "width", "height", "score", "class", "visibility")
HEADINGS = {
    "frame": r"frames?(id|idx|index|no|num|number)?|image(id)?",
    "id": r"(track|tracker|object|obj|target)?id|track|identity|identitynumber",
    "left": r"x|x1|xmin|xtl|tlx|left",
    "top": r"y|y1|ymin|ytl|tly|top",
    "width": r"w|width",
    "height": r"h|height",
    "right": r"x2|xmax|xbr|right",
    "bottom": r"y2|ymax|ybr|bottom",
    "centre_x": r"cx|xc|xcent(er|re)|cent(er|re)x",
    "centre_y": r"cy|yc|ycent(er|re)|cent(er|re)y",
    "score": r"score|conf|confidence(score)?|flag|mark|notignored|active|considered",
    "class": r"(class|cls|category|label)(id)?",
    "visibility": r"vis|visibility(ratio)?",
}


def name_columns(table: Table) -> dict[str, Array]:
    """The columns by the names in POSITIONS. The last three may be absent."""
    values = table.values
    if not len(values):
        return {name: np.empty(0) for name in POSITIONS[:7]}
    if table.header:
        return _by_heading(table, table.header)
    if values.shape[1] < 6:
        raise InputError(
            f"{table.path}:{table.line(0)}: {values.shape[1]} columns; expected at least the "
            f"first 6 of {LAYOUT}"
        )
    return _by_position(values)


def _by_position(values: Array) -> dict[str, Array]:
    # With a tenth column in use, the last three are MOT15's position in the world.
    world = values.shape[1] >= 10 and (values[:, 9] != -1).any()
    return dict(zip(POSITIONS[: 7 if world else 9], values.T, strict=False))


def _by_heading(table: Table, header: list[str]) -> dict[str, Array]:
    if len(header) < table.values.shape[1]:
        raise InputError(
            f"{table.path}: line {table.line(0)} has {table.values.shape[1]} columns, but the "
            f"header {','.join(header)[:80]!r} names {len(header)}; complete it, or delete it"
        )
    found: dict[str, Array] = {}
    unnamed = set()
    for position, (heading, column) in enumerate(zip(header, table.values.T, strict=False)):
        word = re.sub(r"^(bbox|box|bb)", "", re.sub(r"[^a-z0-9]", "", heading.lower()))
        name = next((name for name, form in HEADINGS.items() if re.fullmatch(form, word)), None)
        if name and name not in found:  # The official header ends with the world's x, y, z.
            found[name] = column
        else:
            unnamed.add(position)
    # After a usual beginning, a column with an unknown name has its usual meaning, if it can.
    for position, (name, column) in enumerate(_by_position(table.values).items()):
        fits = (column == np.rint(column) if name == "class" else np.isfinite(column)).all()
        if position in unnamed and min(unnamed) >= 6 and fits:
            found.setdefault(name, column)
    for start, size, end, centre in [
        ("left", "width", "right", "centre_x"),
        ("top", "height", "bottom", "centre_y"),
    ]:
        if size not in found and start in found and end in found:
            found[size] = found[end] - found[start]
        if start not in found and centre in found and size in found:
            found[start] = found[centre] - found[size] / 2
    found.setdefault("id", np.full(len(table.values), -1.0))
    if missing := [name for name in POSITIONS[:6] if name not in found]:
        raise InputError(
            f"{table.path}: the header {','.join(header)[:80]!r} names no {missing[0]} column; "
            f"expected {LAYOUT}"
        )
    return found
