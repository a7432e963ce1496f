"""Boxes seen track by track, where the rest of the program sees them frame by frame."""

from typing import NamedTuple

import numpy as np

from tracker.boxes import Array, Boxes


class Paths(NamedTuple):
    """Track k, in order of id, owns the entries `starts[k]:starts[k + 1]`, in order of frame."""

    starts: Array
    rows: Array  # Of the Boxes.
    frames: Array
    xywh: Array

    @property
    def first(self) -> Array:
        return self.starts[:-1]

    @property
    def last(self) -> Array:
        return self.starts[1:] - 1


def paths_of(tracks: Boxes) -> Paths:
    """There must be at least one box."""
    ids = tracks.ids - tracks.ids.min()
    ids = ids.astype(np.min_scalar_type(ids.max()))  # Up to 16 bits, NumPy sorts by radix.
    rows = np.argsort(ids, kind="stable")
    ids = ids[rows]
    starts = np.concatenate(([0], np.flatnonzero(ids[1:] != ids[:-1]) + 1, [len(ids)]))
    return Paths(starts, rows, tracks.frames[rows], tracks.xywh.take(rows, axis=0))
