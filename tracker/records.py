"""The state that kernels work on: arrays of records, allocated once for a sequence."""

from typing import Any, NamedTuple

import numpy as np

from tracker.boxes import Array
from tracker.jit import kernel
from tracker.overlap import Box

Record = Any
"""One element of such an array. It is a reference: a kernel that is given one can change it."""

# Groups, as bits, so that a pass can ask for several. Both kinds leave theirs when they match.
CONFIRMED, LOST, UNCONFIRMED, MATCHED = 1, 2, 4, 8
HIGH, LOW = 1, 2


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def floats(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "f8")


BOX = record(**floats("x1 y1 x2 y2"))

BLOCK = record(**floats("p0 p1 v0 v1 pp0 pp1 ppx vv0 vv1 vvx pv00 pv01 pv10 pv11"))
"""Two entries of the Kalman state with their velocities, and the 4×4 covariance of those."""

FILTER = record(centre=BLOCK, extent=BLOCK)
"""Nothing ever couples the centre with the size, so the 8×8 filter is two of 4×4."""

OBSERVATION = record(box=BOX, frame="i8")

TRACK = record(
    box=BOX,  # Predicted for this frame; after the update, filtered.
    group="i4",
    detection="i4",  # Its match in this frame.
    missed="i4",  # Frames in a row without a match, before this one.
    streak="i4",  # Matches in a row; its first detection is not one.
    born="i8",
    id="i8",  # 0 until it is first written.
    label="i8",
    confirmed="?",
    updates_features="?",
    n_features="i4",
    score="f8",
    previous_score="f8",
    usual_bottom="f8",  # A running mean of its detections' bottom edges.
    filter=FILTER,
    noise=("f8", 4),  # The diagonal of R at the predicted size.
    # The rest is kept up only where a component reads it.
    seen1=OBSERVATION,  # The last three detections, newest first.
    seen2=OBSERVATION,
    seen3=OBSERVATION,
    anchor=BOX,  # The one that directions are measured from.
    headings=("f8", (5, 2)),  # Of the four corners and the centre.
    trust="f8",  # BoostTrack's confidence in the track.
    score_filter=BLOCK,  # Only its first entry is used.
    softmax_total="f8",
    appearance_gap="f8",
    saved=FILTER,  # As it was on its first missed frame.
    past1=FILTER,  # As it would be without its last match,
    past2=FILTER,  # and without the last two.
    past1_box=BOX,
    past2_box=BOX,
)

DETECTION = record(
    box=BOX,
    score="f8",
    label="i8",
    group="i4",
    row="i4",  # Its place among the frame's detections as they were given.
    z=("f8", 4),  # The box as the filter measures it.
    fusion="f8",  # What score fusion multiplies the spatial similarity by.
    appearance_gap="f8",
)

PROGRESS = record(frame="i8", n_tracks="i8", n_ids="i8", **floats("top_score n_better mean_better"))
"""The better detections are those that score above half of the top score so far."""


class Pairs(NamedTuple):
    """One assignment problem: its rows are detections and its columns tracks."""

    tracks: Array  # Column -> track.
    detections: Array  # Row -> detection.
    reaches: Array  # Where each column's track can reach; see tracker.overlap.
    starts: Array  # These five are the solver's; see tracker.assignment.
    columns: Array
    gains: Array
    work: Array
    chosen: Array
    acceptable: Array  # By edge, for the solver that rejects afterwards.
    questions: Array  # By edge, for plug-ins; see tracker.hooks.


class Frame(NamedTuple):
    """What association sees of the present frame."""

    tracks: Array
    detections: Array
    cosines: Array  # Flat (detection's row, track); empty without appearance.
    hooks: Array


@kernel
def corners(box: Record) -> Box:
    return box.x1, box.y1, box.x2, box.y2


@kernel
def set_corners(box: Record, value: Box) -> None:
    box.x1, box.y1, box.x2, box.y2 = value


@kernel
def centre_of(box: Box) -> tuple[float, float]:
    return 0.5 * (box[0] + box[2]), 0.5 * (box[1] + box[3])


@kernel
def size_of(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


@kernel
def blend(a: Box, b: Box, share_of_b: float) -> Box:
    s, t = 1.0 - share_of_b, share_of_b
    return s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2], s * a[3] + t * b[3]
