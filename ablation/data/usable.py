"""Whether detections belong to their ground truth. If not, a study would only rank noise."""

from collections.abc import Iterator

import numpy as np

from ablation.data.sequence import Dataset, Sequence
from ablation.data.table import Problems
from tracker.boxes import Array, Boxes

SAMPLED_FRAMES, SAMPLED_BOXES = 100, 200
LEAST_COVER = 0.6  # Of the frames that have truth.
LEAST_MATCH = 0.15  # On the benchmarks, real detections match 0.59 or more.


def require_usable(dataset: Dataset) -> None:
    """Stop on detections that cover only part of a sequence, or that match almost no truth."""
    if faults := [fault for each in dataset.sequences for fault in faults_of(each, dataset.det)]:
        raise Problems(*faults)


def faults_of(sequence: Sequence, det: str | None) -> Iterator[str]:
    truth, detections = sequence.truth, sequence.video.detections
    if truth is None or not (wanted := np.unique(truth.frames[truth.scores != 0])).size:
        return
    files = sequence.location.files("det", ".txt") if sequence.location else {}
    where = files.get(det or "", sequence.name)
    frames = f"frames {sequence.first_frame}–{sequence.last_frame}"
    if not len(detections):
        yield f"{where}: no detection in {frames}; detect on these, or choose another --split"
        return
    had = np.flatnonzero(np.diff(detections.offsets))
    if (cover := np.isin(wanted, had).mean()) < LEAST_COVER and _is_cut(wanted, had):
        first, last = had[[0, -1]] + sequence.first_frame
        yield (
            f"{where}: detections cover only {cover:.0%} of the labelled {frames}, from {first} to "
            f"{last}; detect on every frame, or choose a --split to fit (half is the second half)"
        )
    elif (share := matched_share(truth, detections)) < LEAST_MATCH:
        scale = np.median(detections.xywh[:, 3]) / max(np.median(truth.xywh[:, 3]), 1e-9)
        yield (
            f"{where}: the detections match almost no truth ({share:.1%}) and are {scale:.2g} "
            "times as tall; they may be at another scale, of another video, or not "
            "left,top,width,height"
        )


def _is_cut(wanted: Array, had: Array) -> bool:
    """Whether frames were skipped by design. A weak detector on one object also leaves gaps."""
    spanned = ((wanted >= had[0]) & (wanted <= had[-1])).mean()
    return bool(spanned < LEAST_COVER or np.gcd.reduce(np.diff(had)) > 1)


def matched_share(truth: Boxes, detections: Boxes) -> float:
    """On a sample of frames, the larger of the recall and the precision at an IoU of 0.5."""
    frames = np.flatnonzero((np.diff(truth.offsets) > 0) & (np.diff(detections.offsets) > 0))
    counts = np.zeros((2, 2))
    for frame in frames[:: len(frames) // SAMPLED_FRAMES + 1]:
        sides = [b.xywh[b.offsets[frame] : b.offsets[frame + 1]] for b in (truth, detections)]
        for side in (0, 1):
            some = sides[side][:: len(sides[side]) // SAMPLED_BOXES + 1]
            counts[side] += _has_match(some, sides[1 - side]).sum(), len(some)
    return float((counts[:, 0] / np.maximum(counts[:, 1], 1)).max())


def _has_match(boxes: Array, others: Array) -> Array:
    start = np.maximum(boxes[:, None, :2], others[:, :2])
    end = np.minimum((boxes[:, :2] + boxes[:, 2:])[:, None], others[:, :2] + others[:, 2:])
    shared = (end - start).clip(0).prod(axis=2)
    areas = boxes[:, 2:].prod(axis=1)[:, None] + others[:, 2:].prod(axis=1)
    return np.asarray((3 * shared >= areas).any(axis=1))  # shared / (areas - shared) >= 1/2
