"""The tracker frame by frame, for streams. It runs the same step as the whole-sequence call."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tracker.boxes import Array, frozen
from tracker.config import Config
from tracker.engine import NO_WARPS, Engine, new_outputs
from tracker.errors import InputError
from tracker.jit import entry
from tracker.step import Inputs

NO_CLASSES = np.empty(0, np.int64)
STILL = np.eye(2, 3)
NO_ROW = -1


class Tracked(NamedTuple):
    """One frame's tracks."""

    xyxy: Array
    ids: Array
    scores: Array
    classes: Array
    rows: Array  # Of each track's detection among those given; -1 where it is a prediction.


class Tracker:
    """Call `update` once for every frame, also for one without detections."""

    def __init__(self, config: Config, frame_rate: float = 30.0) -> None:
        if config.online() != config:
            raise InputError(
                "post-processing needs the whole sequence; leave it out, as config.online() does"
            )
        self.config, self.frame_rate = config, frame_rate
        self._needs_embeddings = config.uses_appearance
        self._warps = np.empty((int(bool(config.warp_methods())), 2, 3))
        self._may_lack_warp = config["cmc.method"] == "auto"
        self._width = 0
        self._out = new_outputs(1, 0)
        self._engine = Engine(config, frame_rate, 0, 0)
        self._make_room(64)

    def update(
        self,
        xyxy: ArrayLike,
        scores: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        embeddings: ArrayLike | None = None,
        warp: ArrayLike | None = None,
    ) -> Tracked:
        """Take one frame's detections and return its tracks.

        `embeddings` has a row for each box, and `warp` is the 2×3 map from the frame before to this
        one. Either is needed only where the configuration uses it. Bad input changes nothing.
        """
        xyxy, scores = np.asarray(xyxy, np.float64), np.asarray(scores, np.float64)
        classes = NO_CLASSES if classes is None else np.asarray(classes, np.int64)
        n = scores.size
        if n == xyxy.size == 0:
            xyxy, scores, classes = xyxy.reshape(0, 4), scores.reshape(0), NO_CLASSES
        if (
            xyxy.shape != (n, 4)
            or scores.ndim != 1
            or (classes is not NO_CLASSES and classes.shape != (n,))
        ):
            raise InputError(
                f"xyxy has shape {xyxy.shape}, scores {scores.shape} and classes {classes.shape}; "
                "expected (n, 4), (n,) and, if given, (n,)"
            )
        if n > self._engine.most_detections:
            self._make_room(2 * n)
        if (row := _stage(xyxy, scores, classes, *self._staged)) != NO_ROW:
            raise InputError(
                f"detection {row} is {xyxy[row].tolist()} with score {scores[row]}; "
                "expected finite corners and a score from 0 to 1"
            )
        if len(self._warps):
            self._warps[0] = self._checked_warp(warp)
        if self._needs_embeddings and n:
            self._stage_embeddings(embeddings, n)

        engine, given = self._engine, self._given
        engine.mark_survivors(given)
        offsets, boxes, ids, scores, classes, rows = self._out = engine.run(given, self._out)
        n = _to_corners(offsets, boxes)
        return Tracked(
            boxes[:n].copy(), ids[:n].copy(), scores[:n].copy(), classes[:n].copy(), rows[:n].copy()
        )

    def _make_room(self, n_rows: int) -> None:
        self._engine.make_room(n_rows, self._width)
        self._staged = (
            np.zeros(2, np.int64),
            np.empty((n_rows, 4)),
            np.empty(n_rows),
            np.empty(n_rows, np.int64),
        )
        self._embeddings = np.empty((n_rows, self._width), np.float32)
        self._bind()
        self._out = new_outputs(1, n_rows)

    def _bind(self) -> None:
        """The step reads what `update` writes, through views of the types it was made for."""
        offsets, xywh, scores, classes = (frozen(array, array.dtype) for array in self._staged)
        warps = frozen(self._warps, np.float64) if len(self._warps) else NO_WARPS
        survives = np.ones(len(scores), np.bool_)
        embeddings = frozen(self._embeddings, np.float32)
        self._given = Inputs(offsets, xywh, scores, classes, survives, embeddings, warps)

    def _checked_warp(self, warp: ArrayLike | None) -> Array:
        if warp is None and self._may_lack_warp:
            return STILL
        if warp is None:
            raise InputError(
                "this tracker follows the camera: pass warp=, which is np.eye(2, 3) for a still "
                "one, or set cmc.method to none"
            )
        matrix = np.asarray(warp, np.float64)
        if matrix.shape != (2, 3) or not np.isfinite(matrix).all():
            raise InputError(f"warp is {matrix.tolist()}; expected a finite 2×3 matrix")
        return matrix

    def _stage_embeddings(self, embeddings: ArrayLike | None, n: int) -> None:
        if embeddings is None:
            self.config.require(self.config.needs() - {"embeddings"}, "this call")
        rows = np.asarray(embeddings, np.float32)
        if rows.ndim != 2 or not rows.size or rows.shape != (n, self._width or rows.shape[1]):
            expected = f"({n}, {self._width or 'width'})"
            raise InputError(f"embeddings have shape {rows.shape}; expected {expected}")
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        if not np.isfinite(lengths).all():
            raise InputError("an embedding is not finite; give zeros for a box without one")
        if not self._width:
            self._width = rows.shape[1]
            self._engine.make_room(self._engine.most_detections, self._width)
            self._embeddings = np.empty((len(self._embeddings), self._width), np.float32)
            self._bind()
        np.divide(rows, np.maximum(lengths, 1e-30), out=self._embeddings[:n])


@entry
def _stage(
    xyxy: Array,
    scores: Array,
    classes: Array,
    offsets: Array,
    to_xywh: Array,
    to_scores: Array,
    to_classes: Array,
) -> int:
    """Copy a frame to where the step reads it. Returns the first bad row, or NO_ROW."""
    offsets[1] = len(scores)
    for row, score in enumerate(scores):
        x1, y1, x2, y2 = xyxy[row, 0], xyxy[row, 1], xyxy[row, 2], xyxy[row, 3]
        if not (0.0 <= score <= 1.0 and np.isfinite(x1 + y1 + x2 + y2)):
            return row
        to_xywh[row, 0], to_xywh[row, 1] = x1, y1
        to_xywh[row, 2], to_xywh[row, 3] = x2 - x1, y2 - y1
        to_scores[row], to_classes[row] = score, classes[row] if len(classes) else 1
    return NO_ROW


@entry
def _to_corners(offsets: Array, xywh: Array) -> int:
    """Turn the frame's boxes into xyxy where they lie, and count them."""
    for box in xywh[: offsets[1]]:
        box[2] += box[0]
        box[3] += box[1]
    return offsets[1]  # type: ignore[no-any-return]
