"""What a plug-in sees of the step's records: the same memory, with the fields it may rely on."""

from typing import Any

import numpy as np

from tracker.records import BLOCK, BOX, DETECTION, FILTER, TRACK


def _view(whole: np.dtype[Any], **fields: str | tuple[str, np.dtype[Any]]) -> np.dtype[Any]:
    """Each new name is an old field, or an old field under a view of its own."""
    assert whole.fields
    named = [
        field if isinstance(field, tuple) else (field, whole[field]) for field in fields.values()
    ]
    layout = {
        "names": list(fields),
        "formats": [dtype for _, dtype in named],
        "offsets": [whole.fields[old][1] for old, _ in named],
        "itemsize": whole.itemsize,
    }
    return np.dtype((np.record, layout))


def _same(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_CENTRE = _view(
    BLOCK,
    x="p0",
    y="p1",
    vx="v0",
    vy="v1",
    var_x="pp0",
    var_y="pp1",
    cov_xy="ppx",
    var_vx="vv0",
    var_vy="vv1",
)
_EXTENT = _view(
    BLOCK,
    a="p0",
    b="p1",
    va="v0",
    vb="v1",
    var_a="pp0",
    var_b="pp1",
    cov_ab="ppx",
    var_va="vv0",
    var_vb="vv1",
)

TRACK_VIEW = _view(
    TRACK,
    **_same("box score previous_score label missed streak born confirmed seen1 seen2 seen3"),
    kalman=("filter", _view(FILTER, centre=("centre", _CENTRE), extent=("extent", _EXTENT))),
)
DETECTION_VIEW = _view(DETECTION, **_same("box score label"))

FIELDS = [name for view in (TRACK_VIEW, BOX, _CENTRE, _EXTENT) for name in view.names or ()]
