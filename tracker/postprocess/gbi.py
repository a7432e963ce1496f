"""Gradient-boosting interpolation (BoostTrack, Stanojevic and Todorovic 2024).

Each coordinate becomes the fit of least-squares boosted trees on the frame number, with the
settings of the authors' scikit-learn model. On one sorted axis a node is a range of boxes, so the
running sum of the residuals is all that a tree reads and all that it changes.
"""

import numpy as np

from tracker.boxes import Array
from tracker.jit import entry, kernel
from tracker.postprocess.paths import Paths

TREES = 115
LEARNING_RATE = 0.065
MIN_SAMPLES_SPLIT = 6
DEPTH = 3
LEAVES = 2**DEPTH
PLACE_BITS = 2**23 - 1
"""Room for a place in a track, in the last bits of a float that then keeps nine digits."""


def smooth_by_trees(paths: Paths) -> None:
    """In place."""
    longest = np.diff(paths.starts).max()
    _smooth_tracks(paths, np.empty(longest + 1), np.empty(LEAVES + 1, np.int64))


@entry
def _smooth_tracks(paths: Paths, sums: Array, cuts: Array) -> None:
    """`sums[i]` is the sum of the first i residuals."""
    for k in range(len(paths.starts) - 1):
        xywh = paths.xywh[paths.starts[k] : paths.starts[k + 1]]
        n = len(xywh)
        for c in range(4):
            mean = sums[0] = 0.0
            for i in range(n):
                mean += xywh[i, c] / n
            for i in range(n):
                sums[i + 1] = sums[i] + (xywh[i, c] - mean)
            for _ in range(TREES if n >= MIN_SAMPLES_SPLIT else 0):
                _grow_tree(sums[: n + 1], cuts)
                _subtract_tree(sums, cuts)
            for i in range(n):
                xywh[i, c] -= sums[i + 1] - sums[i]


@kernel
def _grow_tree(sums: Array, cuts: Array) -> None:
    """Leaf k gets the boxes `cuts[k]:cuts[k + 1]`. A node that is not split leaves some empty."""
    cuts[0], cuts[LEAVES] = 0, len(sums) - 1
    for depth in range(DEPTH):
        width = LEAVES >> depth
        for node in range(1 << depth):
            start, stop = cuts[node * width], cuts[(node + 1) * width]
            cuts[node * width + width // 2] = start + _best_split(sums[start : stop + 1])


@kernel
def _best_split(sums: Array) -> int:
    """How many of a node's boxes go left; of equally good splits, the first.

    The squared error falls by n (left sum − k × mean)² / (k (n − k)). Positive floats order as
    their bits do, and an integer maximum vectorises where an argmax of floats does not.
    """
    n = len(sums) - 1
    if n < MIN_SAMPLES_SPLIT:
        return 0
    mean, best = (sums[n] - sums[0]) / n, 0
    for k in range(1, n):
        excess = sums[k] - sums[0] - k * mean
        gain = np.float64(excess * excess / (float(k) * float(n - k))).view(np.int64)
        best = max(best, (int(gain) | PLACE_BITS) - k)
    return PLACE_BITS - (best & PLACE_BITS)


@kernel
def _subtract_tree(sums: Array, cuts: Array) -> None:
    old_start = taken = 0.0
    for leaf in range(LEAVES):
        part = sums[cuts[leaf] + 1 : cuts[leaf + 1] + 1]
        if len(part):
            step = LEARNING_RATE * (part[-1] - old_start) / len(part)
            old_start = part[-1]
            for i in range(len(part)):
                part[i] -= taken + step * (i + 1)
            taken += step * len(part)
