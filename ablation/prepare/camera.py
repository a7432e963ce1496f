"""Camera motion: the 2×3 warp that takes each frame's pixels to those of the next frame."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from ablation.prepare.footage import Footage
from ablation.prepare.libraries import opencv
from ablation.prepare.streams import in_threads
from tracker.boxes import Array

# BoT-SORT's sparse optical flow (Aharon et al. 2022). Its Python code takes 1000 corners and 3
# pixels, which lands further from its published warps on MOT17's moving cameras.
GMC_SCALE, GMC_INLIER_PIXELS = 0.5, 0.5
GMC_CORNERS = {"maxCorners": 4000, "qualityLevel": 0.01, "minDistance": 1, "blockSize": 3}
GMC_MIN_POINTS = 5
ECC_WIDTH = 350  # BoostTrack's use of Evangelidis and Psarakis 2008
ECC_ITERATIONS, ECC_EPSILON = 100, 1e-4
MIN_CORRELATION = 0.5
"""Pictures that agree less than this once aligned show different scenes, whatever was fitted."""
FAILED = np.full((2, 3), np.nan)


def _gmc(before: Array, after: Array) -> Array | None:
    cv2 = opencv()
    corners = cv2.goodFeaturesToTrack(before, **GMC_CORNERS)
    if corners is None:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)
    found = found.ravel().astype(bool)
    if found.sum() < GMC_MIN_POINTS:
        return None
    warp: Array | None = cv2.estimateAffinePartial2D(
        corners[found], moved[found], ransacReprojThreshold=GMC_INLIER_PIXELS
    )[0]
    return warp


def _ecc(before: Array, after: Array) -> Array | None:
    cv2 = opencv()
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, ECC_ITERATIONS, ECC_EPSILON)
    start = np.eye(2, 3, dtype=np.float32)
    try:
        fitted = cv2.findTransformECC(before, after, start, cv2.MOTION_EUCLIDEAN, stop, None, 1)
    except cv2.error:  # It did not converge.
        return None
    return np.asarray(fitted[1], np.float64)


# Each method's estimator, and the scale at which it looks at an image of a given width.
METHODS: dict[str, tuple[Callable[[Array, Array], Array | None], Callable[[int], float]]] = {
    "gmc": (_gmc, lambda width: GMC_SCALE),
    "ecc": (_ecc, lambda width: min(1, ECC_WIDTH / width)),
}


def _aligns(before: Array, after: Array, warp: Array) -> bool:
    cv2, size = opencv(), before.shape[::-1]
    shared = cv2.warpAffine(np.ones_like(before), warp, size, flags=cv2.INTER_NEAREST)
    if not shared.any():
        return False
    return bool(cv2.computeECC(after, cv2.warpAffine(before, warp, size), shared) > MIN_CORRELATION)


def estimate_warps(footage: Footage, method: str, start: int, workers: int) -> Iterator[Array]:
    """The warp from each frame to the next, from frame `start` on; NaN where there is none."""
    cv2 = opencv()
    estimate, scale_at = METHODS[method]
    small = [max(1, round(side * scale_at(footage.size[0]))) for side in footage.size]
    # Resizing keeps pixel centres: x_small = s·x + (s − 1) / 2.
    sx, sy = np.divide(small, footage.size)
    shrink = np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2], [0, 0, 1]])

    def reduced(picture: Array) -> Array:
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        return np.asarray(cv2.resize(grey, small, interpolation=cv2.INTER_AREA))

    def between(pair: tuple[Array, Array]) -> Array:
        warp = estimate(*pair)
        if warp is None or not _aligns(*pair, warp):
            return FAILED
        return np.asarray(np.linalg.inv(shrink) @ np.vstack([warp, [0, 0, 1]]) @ shrink)[:2]

    pictures = map(reduced, footage.read(range(start, footage.n_frames)))
    return in_threads(between, itertools.pairwise(pictures), workers)
