"""Boxes for the scorer's tests, made without the product's readers."""

import numpy as np

from tracker.boxes import Boxes


def boxes(rows, n_frames=None):
    """From rows of frame (from 1), id, x, y, w, h[, flag, class]."""
    table = np.array([[*row, 1, 1][:8] for row in rows], float).reshape(-1, 8)
    frames, ids, classes = (table[:, k].astype(np.int64) for k in (0, 1, 7))
    return Boxes.from_rows(
        n_frames or frames.max(), frames - 1, table[:, 2:6], ids, table[:, 6], classes
    )


def read(path, n_frames=None):
    return boxes(np.loadtxt(path, delimiter=",", ndmin=2), n_frames)


def random_scene(seed, most_ids=12, span=6):
    """Truth and tracks on a coarse grid, where ties, twins and empty frames are common."""
    rng = np.random.default_rng(seed)
    n_frames, unit = rng.integers(1, 9), rng.choice([1, 0.1, 7.3])
    span = rng.integers(1, span + 1)

    def side(labels):
        n_ids = rng.integers(0, most_ids + 1)
        places = rng.integers([0, 0, 1, 1], [span, span, 5, 5], (n_ids, 4))
        rows = []
        for frame in range(1, n_frames + 1):
            places[:, :2] += rng.integers(-1, 2, (n_ids, 2)) * (rng.random((n_ids, 1)) < 0.2)
            present = rng.permutation(n_ids)[: rng.choice([0, n_ids // 2, n_ids, n_ids, n_ids])]
            rows += [[frame, k, *(places[k] * unit), *labels()] for k in present]
        return boxes(rows, n_frames)

    truth = side(lambda: (rng.random() < 0.9, rng.choice([1] * 9 + [2, 3, 6, 7, 8, 12])))
    return truth, side(lambda: (1, rng.choice([1, 1, 2])))


BASE_TRUTH = [[f, 1, 10 * f, 20, 40, 80] for f in range(1, 5)] + [
    [f, 2, 200, 20, 40, 80] for f in range(1, 5)
]
BASE_TRACKS = [*BASE_TRUTH[:6], [4, 3, 200, 20, 40, 80]]
