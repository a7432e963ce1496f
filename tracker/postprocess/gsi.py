"""Gaussian-smoothed interpolation (StrongSORT, Du et al. 2023), in time linear in a track's length.

Each coordinate y becomes K (K + NOISE I)⁻¹ y, where K_ij = exp(−(t_i − t_j)² / 2l²).

That kernel is the inner product of bumps exp(−(t − z)² / l²) over all centres z, and a grid of
centres `SPACING` × l apart gives it to rounding. So the same fit is a ridge regression on those
bumps. A frame reaches only `BAND` of them, whatever l is, so the normal equations are banded.
"""

import math

import numpy as np

from tracker.boxes import Array
from tracker.jit import entry, kernel
from tracker.postprocess.paths import Paths

NOISE = 1e-10
"""scikit-learn's default, which the authors' code leaves as it is."""
SPACING = 0.37
BAND = 24
MIN_SCALE_FRAMES = 1.2
"""Below this l, K's eigenvalues all exceed 10⁷ NOISE, and the fit is the data."""

_BUMP = (2 * SPACING**2 / math.pi) ** 0.25 * np.exp(-((SPACING * (np.arange(BAND) - 11.5)) ** 2))
"""The bumps' values midway between the two central ones, scaled so that K_ii = 1."""


def smooth_by_gaussian_process(paths: Paths, tau: float) -> None:
    """In place."""
    lengths = np.diff(paths.starts)
    scales = np.clip(tau * np.log(tau**3 / lengths), 1 / tau, tau**2)
    _smooth_tracks(paths, scales)


@entry
def _smooth_tracks(paths: Paths, scales: Array) -> None:
    for k in range(len(scales)):
        if scales[k] < MIN_SCALE_FRAMES:
            continue
        frames = paths.frames[paths.starts[k] : paths.starts[k + 1]]
        first, bumps = np.empty(len(frames), np.int64), np.zeros((len(frames), 2 * BAND))
        _evaluate_bumps(frames, SPACING * scales[k], first, bumps)
        matrix = np.zeros((first[-1] + 2 * BAND, 2 * BAND))
        weights = np.zeros((first[-1] + 2 * BAND, 4))
        _fit(first, bumps, paths.xywh[paths.starts[k] : paths.starts[k + 1]], matrix, weights)


@kernel
def _evaluate_bumps(frames: Array, spacing: float, first: Array, bumps: Array) -> None:
    """For each frame, the first bump that it reaches and the values of `BAND` from there on."""
    origin, skipped = frames[0], 0
    for i in range(len(frames)):
        if i and frames[i] - frames[i - 1] > 2 * BAND * spacing:  # No bump spans this gap.
            origin, skipped = frames[i], first[i - 1] + BAND
        place = (frames[i] - origin) / spacing
        first[i], shift = skipped + int(place), place - int(place) - 0.5
        # exp(−s²(j − shift)²) = exp(−s²j²) exp(−s² shift²) exp(2s² shift)^j, j from the centre.
        factor = math.exp(-(SPACING**2) * shift * (shift + BAND - 1))
        ratio = math.exp(2 * SPACING**2 * shift)
        for j in range(BAND):
            bumps[i, j] = _BUMP[j] * factor
            factor *= ratio


@kernel
def _fit(first: Array, bumps: Array, xywh: Array, matrix: Array, weights: Array) -> None:
    """`matrix[j, d]` is the equations' entry (j, j + d); `weights` begins as their right side."""
    n_bumps = first[-1] + BAND
    for i in range(len(xywh)):
        _add_outer_product(matrix, weights, first[i], bumps[i], xywh[i], 1.0)
    for j in range(n_bumps):  # Gaussian elimination. A pivot is below NOISE only by rounding.
        matrix[j, 0] = max(matrix[j, 0], 0.0) + NOISE
        _add_outer_product(matrix, weights, j + 1, matrix[j, 1:], weights[j], -1 / matrix[j, 0])
    for j in range(n_bumps - 1, -1, -1):
        known = _combine(matrix[j, 1:], weights[j + 1 :])
        for c in range(4):
            weights[j, c] = (weights[j, c] - known[c]) / matrix[j, 0]
    for i in range(len(xywh)):
        xywh[i, 0], xywh[i, 1], xywh[i, 2], xywh[i, 3] = _combine(bumps[i], weights[first[i] :])


@kernel
def _add_outer_product(
    matrix: Array, right: Array, at: int, vector: Array, values: Array, scale: float
) -> None:
    """`vector` is padded with zeros, so that every loop has one length and vectorises."""
    band, sides = matrix[at:], right[at:]
    for a in range(BAND):
        factor = scale * vector[a]
        for d in range(matrix.shape[1] // 2):  # BAND. A constant is unrolled, not vectorised.
            band[a, d] += factor * vector[a + d]
        for c in range(4):
            sides[a, c] += factor * values[c]


@kernel
def _combine(factors: Array, rows: Array) -> tuple[float, float, float, float]:
    x = y = w = h = 0.0
    for j in range(BAND):
        x, y = x + factors[j] * rows[j, 0], y + factors[j] * rows[j, 1]
        w, h = w + factors[j] * rows[j, 2], h + factors[j] * rows[j, 3]
    return x, y, w, h
