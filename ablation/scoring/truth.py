"""A sequence's truth, laid out once for every trial that is scored against it."""

from typing import NamedTuple

import numpy as np

from ablation.scoring.rules import distractor_classes, scored_rows
from tracker.boxes import Array, Boxes
from tracker.jit import entry, kernel
from tracker.overlap import LANES, Box, area, new_index, put

EPS = float(np.finfo(np.float64).eps)
MATCH_IOU = 0.5
"""From this overlap on, two boxes can be one object for CLEAR, Identity and the distractors."""

FRAME = np.dtype([(name, "i8") for name in ("first", "indexed", "scored", "distractors", "all")])
"""Where a frame's boxes begin in `boxes` and in `search_index`, and how many of each kind."""

BOX = np.dtype([(name, "f8") for name in ("x1", "y1", "x2", "y2")] + [("id", "u4"), ("row", "u4")])
"""`id` counts the scored identities from 0; `row` is the row in the truth as given."""


class Truth(NamedTuple):
    frames: Array  # FRAME (frames,)
    boxes: Array  # BOX (rows,): in each frame the scored ones, then distractors, then the rest
    search_index: Array  # The same boxes, for `touching`.
    lengths: Array  # float64 (identities,): the scored boxes of each


def lay_out(truth: Boxes, rules: str, only_class: int | None) -> Truth:
    scored = scored_rows(truth, rules)
    if only_class is not None:
        scored = scored & (truth.classes == only_class)
    distractor = np.isin(truth.classes, distractor_classes(rules))
    frame_of = truth.frames
    rows = np.argsort(3 * frame_of + np.select([scored, distractor], [0, 1], 2), kind="stable")

    frames = np.zeros(truth.n_frames, FRAME)
    frames["first"], frames["all"] = truth.offsets[:-1], np.diff(truth.offsets)
    frames["scored"] = np.bincount(frame_of[scored], minlength=truth.n_frames)
    frames["distractors"] = np.bincount(frame_of[distractor], minlength=truth.n_frames)
    padded = (frames["all"] + (LANES - 1)) // LANES * LANES
    frames["indexed"] = 4 * (np.cumsum(padded) - padded)

    boxes = np.zeros(len(truth), BOX)
    _, ids, lengths = np.unique(
        truth.ids[rows][scored[rows]], return_inverse=True, return_counts=True
    )
    boxes["row"], boxes["id"][scored[rows]] = rows, ids
    laid_out = Truth(frames, boxes, new_index(int(padded.sum())), lengths.astype(np.float64))
    _fill_in_corners(laid_out, truth.xywh)
    return laid_out


@entry
def _fill_in_corners(truth: Truth, xywh: Array) -> None:
    for frame in truth.frames:
        for k in range(frame["all"]):
            box = truth.boxes[frame["first"] + k]
            box["x1"], box["y1"], box["x2"], box["y2"] = corners(xywh, box["row"])
            put(truth.search_index[frame["indexed"] :], k, corners_of(box))


@kernel
def corners(xywh: Array, row: int) -> Box:
    """As in TrackEval, a box with an area of at most EPS overlaps nothing."""
    at = np.uint64(row)
    x, y = xywh[at, 0], xywh[at, 1]
    box = (x, y, x + xywh[at, 2], y + xywh[at, 3])
    return box if area(box) > EPS else (x, y, x, y)


@kernel
def corners_of(box: np.void) -> Box:
    return box["x1"], box["y1"], box["x2"], box["y2"]
