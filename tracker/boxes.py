"""The arrays that go into the tracker and come out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]

DECIMALS = 2
"""Output boxes are rounded as they are written, so a score is that of the exported file."""


def frozen(values: ArrayLike, dtype: DTypeLike) -> Array:
    """A read-only C-ordered view: one array type, so that each kernel compiles once."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False)
class Boxes:
    """The truth, detections or tracks of one sequence, as flat arrays in frame order.

    Frame f, counted from 0, owns the rows `offsets[f]:offsets[f + 1]`.
    """

    offsets: Array  # int64 (frames + 1,)
    xywh: Array  # float64 (rows, 4): left, top, width, height
    ids: Array  # int64 (rows,); -1 for detections
    scores: Array  # float64 (rows,); for truth, the flag: 0 means "not scored"
    classes: Array  # int64 (rows,); 1 where the source has none

    def __post_init__(self) -> None:
        for name in ("offsets", "ids", "classes"):
            object.__setattr__(self, name, frozen(getattr(self, name), np.int64))
        for name in ("xywh", "scores"):
            object.__setattr__(self, name, frozen(getattr(self, name), np.float64))

    @classmethod
    def from_rows(
        cls, n_frames: int, frames: Array, xywh: Array, ids: Array, scores: Array, classes: Array
    ) -> "Boxes":
        """Group rows by their frame, counted from 0. Rows of one frame keep their order."""
        order = np.argsort(frames, kind="stable")
        offsets = np.searchsorted(frames[order], np.arange(n_frames + 1))
        return cls(offsets, xywh.reshape(-1, 4)[order], ids[order], scores[order], classes[order])

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def n_frames(self) -> int:
        return len(self.offsets) - 1

    @property
    def frames(self) -> Array:
        """Each row's frame, counted from 0."""
        return np.repeat(np.arange(self.n_frames), np.diff(self.offsets))

    @cached_property
    def most_in_a_frame(self) -> int:
        return int(np.diff(self.offsets).max(initial=0))

    def where(self, keep: Array) -> "Boxes":
        """The rows that a boolean mask keeps."""
        offsets = np.concatenate(([0], np.cumsum(keep)))[self.offsets]
        return Boxes(
            offsets, self.xywh[keep], self.ids[keep], self.scores[keep], self.classes[keep]
        )


@dataclass(frozen=True, eq=False)
class Video:
    """All that the tracker may know of one sequence."""

    detections: Boxes
    frame_rate: float = 30.0
    embeddings: Array | None = None  # float32 (rows, width); unit length, or zero for "none"
    warps: Mapping[str, Array] = field(default_factory=dict)  # method: (frames, 2, 3), to frame f
    link_weights: Mapping[str, Array] | None = None  # AFLink's trained model
    survivors: dict[float, Array] = field(default_factory=dict, init=False, repr=False)
    """Which detections survive each NMS threshold tried so far; the tracker fills it."""

    def provides(self) -> set[str]:
        """Its optional inputs, by the names that `Config.needs` uses."""
        optional = {"embeddings": self.embeddings, "aflink": self.link_weights}
        return {*self.warps, *(name for name, value in optional.items() if value is not None)}
