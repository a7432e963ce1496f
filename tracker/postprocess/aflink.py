"""AFLink's network (StrongSORT, Du et al. 2023): are two pieces of track the same object?

The weights have batch normalisation folded in. For `branch` in `earlier` and `later`:
`{branch}.{0..3}.weight` (3, 7 × in, out) and `.bias` (3, 1, out), one for each input column;
`{branch}.fusion.weight` (3 × in, out) and `.bias`; then `hidden.*` and `output.*`, as (in, out).
"""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.boxes import Array
from tracker.errors import InputError
from tracker.postprocess.paths import Paths

WINDOW = 30
KERNEL = 7
BLOCKS = 4
BRANCHES = ("earlier", "later")
BATCH = 32
"""Pairs at a time, so that the unfolded inputs stay in the processor's cache."""


def doubts(weights: Mapping[str, Array], paths: Paths, earlier: Array, later: Array) -> Array:
    """1 − P(same object) for each pair of tracks."""
    points, found = points_of(paths), np.empty(len(earlier))
    for start in range(0, len(earlier), BATCH):
        a, b = earlier[start : start + BATCH], later[start : start + BATCH]
        pairs = windows(
            points, (paths.first[a], paths.last[a] + 1), (paths.first[b], paths.last[b] + 1)
        )
        try:
            different, same = logits(weights, normalised(pairs)).T
        except (KeyError, ValueError):
            raise InputError(
                "these are not AFLink's weights; `motablate prepare aflink` makes them anew"
            ) from None
        found[start : start + BATCH] = np.exp(-np.logaddexp(0, same - different))
    return found


def points_of(paths: Paths) -> Array:
    """Each box's frame (from 1), left and top."""
    return np.column_stack([paths.frames + 1, paths.xywh[:, :2]])


def windows(points: Array, earlier: tuple[Array, Array], later: tuple[Array, Array]) -> Array:
    """(pairs, 2, WINDOW, 3): the end of one range of points and the start of another, zero-padded.

    A range is (start, stop).
    """
    starts, stops = (np.stack(each, axis=1)[..., None] for each in zip(earlier, later, strict=True))
    rows = np.stack([earlier[1] - WINDOW, later[0]], axis=1)[..., None] + np.arange(WINDOW)
    inside = (starts <= rows) & (rows < stops)
    return np.where(inside[..., None], points.take(rows, axis=0, mode="clip"), 0.0)


def normalised(pairs: Array) -> Array:
    """Each column of each pair goes to -1..1, padding included."""
    low, high = pairs.min(axis=(1, 2), keepdims=True), pairs.max(axis=(1, 2), keepdims=True)
    return np.asarray((pairs - (high + low) / 2) / ((high - low) / 2 + 1e-5), np.float32)


def logits(weights: Mapping[str, Array], pairs: Array) -> Array:
    """(pairs, 2): different, same."""

    def layer(name: str, inputs: Array) -> Array:
        outputs: Array = inputs @ weights[f"{name}.weight"]
        outputs += weights[f"{name}.bias"]
        return outputs if name == "output" else np.maximum(outputs, 0, out=outputs)

    n, features = len(pairs), []
    for side, branch in enumerate(BRANCHES):
        x = pairs[:, side].transpose(2, 0, 1)[..., None]  # (columns, pairs, time, channels)
        for block in range(BLOCKS):
            unfolded = sliding_window_view(x, KERNEL, axis=2).swapaxes(3, 4)
            x = layer(f"{branch}.{block}", unfolded.reshape(3, -1, KERNEL * x.shape[3]))
            x = x.reshape(3, n, -1, x.shape[2])
        fused = layer(f"{branch}.fusion", x.transpose(1, 2, 0, 3).reshape(-1, 3 * x.shape[3]))
        features.append(fused.reshape(n, -1, fused.shape[1]).mean(axis=1))
    return layer("output", layer("hidden", np.hstack(features)))
