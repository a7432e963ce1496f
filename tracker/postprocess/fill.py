"""Linear interpolation across a track's gaps, which GSI and GBI follow with a smoother."""

import numpy as np

from tracker.boxes import DECIMALS, Array, Boxes
from tracker.jit import entry
from tracker.postprocess.gbi import smooth_by_trees
from tracker.postprocess.gsi import smooth_by_gaussian_process
from tracker.postprocess.paths import Paths, paths_of

GAP_FRAMES = {"li": 20, "gsi": 20, "gbi": 30}
"""As in the code of ByteTrack, StrongSORT and TrackTrack."""
LI_MIN_BOXES = 6
"""ByteTrack leaves shorter tracks as they are."""


def fill(tracks: Boxes, method: str, gap_frames: int | None, gsi_tau: float) -> Boxes:
    """A filled box has the id, score and class of the box before its gap."""
    min_boxes = LI_MIN_BOXES if method == "li" else 1
    paths = _interpolate(paths_of(tracks), gap_frames or GAP_FRAMES[method], min_boxes)
    if method == "gsi":
        smooth_by_gaussian_process(paths, gsi_tau)
    elif method == "gbi":
        smooth_by_trees(paths)
    offsets, rows, xywh = _by_frame(paths, tracks.n_frames)
    return Boxes(offsets, xywh, tracks.ids[rows], tracks.scores[rows], tracks.classes[rows])


def _interpolate(paths: Paths, gap_frames: int, min_boxes: int) -> Paths:
    lengths = np.diff(paths.starts)
    steps = np.diff(paths.frames, append=0)  # How many boxes each one becomes.
    steps[(steps >= gap_frames) | np.repeat(lengths < min_boxes, lengths)] = 1
    steps[paths.last] = 1
    starts = np.concatenate(([0], np.cumsum(np.add.reduceat(steps, paths.first))))
    n = starts[-1]
    filled = Paths(starts, np.empty(n, np.int64), np.empty(n, np.int64), np.empty((n, 4)))
    _step_across_gaps(paths, steps, filled)
    return filled


@entry
def _step_across_gaps(paths: Paths, steps: Array, filled: Paths) -> None:
    new = 0
    for old in range(len(steps)):
        for step in range(steps[old]):
            filled.rows[new], filled.frames[new] = paths.rows[old], paths.frames[old] + step
            for c in range(4):
                value = paths.xywh[old, c]
                if step:
                    value += (paths.xywh[old + 1, c] - value) * step / steps[old]
                filled.xywh[new, c] = value
            new += 1


def _by_frame(paths: Paths, n_frames: int) -> tuple[Array, Array, Array]:
    offsets = np.concatenate(([0], np.cumsum(np.bincount(paths.frames, minlength=n_frames))))
    rows, xywh = np.empty_like(paths.rows), np.empty_like(paths.xywh)
    _deal_out(paths, offsets.copy(), rows, xywh)
    return offsets, rows, xywh


@entry
def _deal_out(paths: Paths, next_row: Array, rows: Array, xywh: Array) -> None:
    """A counting sort that rounds. A smoother can overshoot, so sizes stop at 0."""
    for k in range(len(rows)):
        row = next_row[paths.frames[k]]
        next_row[paths.frames[k]] += 1
        rows[row] = paths.rows[k]
        for c in range(4):
            value = np.rint(paths.xywh[k, c] * 10**DECIMALS) / 10**DECIMALS
            xywh[row, c] = max(value, 0.0) if c >= 2 else value
