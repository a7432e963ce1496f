"""The survey's Table 2, measured on the scored boxes of the frames in use."""

import numpy as np

from ablation.data.sequence import Dataset
from ablation.scoring.rules import scored_rows
from tracker.boxes import Array, Boxes
from tracker.jit import entry
from tracker.overlap import intersection


def characteristics(dataset: Dataset) -> dict[str, float | None]:
    truths = [each.truth for each in dataset.sequences if each.truth is not None]
    scored = [truth.where(scored_rows(truth, dataset.rules)) for truth in truths]
    images, boxes = sum(each.n_frames for each in scored), sum(map(len, scored))
    pairs = sum(_overlapping_pairs(each.offsets, each.xywh) for each in scored)
    moves = np.concatenate([_movements(each) for each in scored])
    return {
        "images": images,
        "boxes": boxes,
        "boxes_per_image": boxes / images,
        "overlaps_per_box": 2 * pairs / max(boxes, 1),
        "movement_in_box_sizes": float(moves.mean()) if len(moves) else None,
    }


def _movements(truth: Boxes) -> Array:
    """Each centre's step to the next frame over √(box area); the survey gives no definition."""
    order = np.lexsort((truth.frames, truth.ids))
    xywh = truth.xywh[order]
    steps = np.hypot(*np.diff(xywh[:, :2] + xywh[:, 2:] / 2, axis=0).T)
    areas = xywh[:-1, 2:].prod(axis=1)
    follows = (np.diff(truth.ids[order]) == 0) & (np.diff(truth.frames[order]) == 1) & (areas > 0)
    return np.asarray(steps[follows] / np.sqrt(areas[follows]))


@entry
def _overlapping_pairs(offsets: Array, xywh: Array) -> int:
    pairs = 0
    for frame in range(len(offsets) - 1):
        for a in range(offsets[frame], offsets[frame + 1]):
            one = xywh[a, 0], xywh[a, 1], xywh[a, 0] + xywh[a, 2], xywh[a, 1] + xywh[a, 3]
            for b in range(offsets[frame], a):
                other = xywh[b, 0], xywh[b, 1], xywh[b, 0] + xywh[b, 2], xywh[b, 1] + xywh[b, 3]
                pairs += intersection(one, other) > 0
    return pairs
