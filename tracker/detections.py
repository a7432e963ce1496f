"""Which of a frame's detections are used, and with what score."""

import numpy as np

from tracker import kalman, overlap
from tracker.boxes import Array
from tracker.jit import inlined, kernel, unchecked
from tracker.neighbours import index_tracks, most_overlap
from tracker.overlap import Box
from tracker.records import (
    CONFIRMED,
    HIGH,
    LOST,
    LOW,
    UNCONFIRMED,
    Frame,
    Pairs,
    Record,
    corners,
    set_corners,
)

DUO_MAX_IOU, DUO_MARGIN = 0.3, 1e-4  # BoostTrack's.
LOWEST_CEILING = 0.25  # Ultralytics' and supervision's trackers start tracks above this score.
SCORES_REMEMBERED = 2000.0


@inlined
def corners_at(xywh: Array, row: int) -> Box:
    x, y = xywh[row, 0], xywh[row, 1]
    return x, y, x + xywh[row, 2], y + xywh[row, 3]


@unchecked
def suppress(
    offsets: Array,
    xywh: Array,
    scores: Array,
    classes: Array,
    survives: Array,
    max_iou: float,
    pairs: Pairs,
) -> None:
    """Non-maximum suppression within each frame and class: mark which rows survive."""
    order, found = pairs.detections, pairs.columns
    for frame in range(len(offsets) - 1):
        first, n = offsets[frame], offsets[frame + 1] - offsets[frame]
        for i in range(n):  # An insertion sort, as detectors mostly list the best first.
            at = i
            while at and scores[order[at - 1]] < scores[first + i]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = first + i
        for rank, row in enumerate(order[:n]):
            box = corners_at(xywh, row)
            survives[row] = True
            for better in found[: overlap.touching(pairs.reaches, rank, box, found, 0)]:
                other = order[better]
                if survives[other] and classes[other] == classes[row]:
                    survives[row] &= overlap.iou(box, corners_at(xywh, other)) <= max_iou
            overlap.put(pairs.reaches, rank, box)


@kernel
def follow_scores(scores: Array, progress: Record, s: Record) -> None:
    """Lower the thresholds in `s` for a detector that is less sure than they were set for."""
    for score in scores:
        progress.top_score = max(progress.top_score, score)
    if progress.mean_better <= 0.5 * progress.top_score:  # It had seen only clutter.
        progress.n_better = 0.0
    n, total = 0.0, 0.0
    for score in scores:
        if score > 0.5 * progress.top_score:
            n, total = n + 1.0, total + score
    if n:
        progress.n_better = min(progress.n_better, SCORES_REMEMBERED) + n
        progress.mean_better += (total - n * progress.mean_better) / progress.n_better
    floor, high, start = s.given_thresholds
    s.start_score = lowered(start, progress.mean_better, s.detections_usual_score)
    share = s.start_score / start if start else 1.0
    s.detections_floor, s.detections_high = share * floor, share * high


@kernel
def lowered(start: float, mean_better: float, usual: float) -> float:
    """The start threshold in force; see `detections.usual_score`."""
    if mean_better >= usual:
        return start
    return min(start, max(mean_better * mean_better / usual, LOWEST_CEILING))


@inlined
def load(xywh: Array, scores: Array, classes: Array, survives: Array, s: Record, out: Array) -> int:
    """Copy one frame's usable rows into the records `out`, and count them."""
    n = 0
    for row, score in enumerate(scores):
        box = corners_at(xywh, row)
        if score > s.detections_floor and survives[row] and box[2] > box[0] and box[3] > box[1]:
            detection, z = out[np.uint64(n)], out[np.uint64(n)].z
            set_corners(detection.box, box)
            z[0], z[1], z[2], z[3] = kalman.measure(box, s.kalman_state)
            detection.label, detection.row = classes[row], row
            _set_score(detection, score, s)
            n += 1
    return n


@inlined
def _set_score(detection: Record, score: float, s: Record) -> None:
    detection.score, detection.group = score, HIGH if score > s.detections_high else LOW


@kernel
def boost_likely(frame: Frame, pairs: Pairs, s: Record) -> None:
    """DLO: a detection scores at least beta times its largest IoU with a predicted track."""
    n = index_tracks(frame.tracks, CONFIRMED | LOST | UNCONFIRMED, pairs)
    for detection in frame.detections:
        if detection.score < s.dlo_beta:
            likely = s.dlo_beta * most_overlap(detection, frame.tracks, n, pairs, s)
            _set_score(detection, max(detection.score, likely), s)


@kernel
def boost_unlikely(frame: Frame, pairs: Pairs, s: Record) -> None:
    """DUO: a low detection outside every gate becomes high, unless a better one hides it."""
    n = 0
    for d, detection in enumerate(frame.detections):
        if detection.group == LOW and len(frame.tracks) and _is_outlier(detection, frame.tracks):
            pairs.detections[n] = d
            n += 1
    for k, d in enumerate(pairs.detections[:n]):
        detection, pairs.chosen[k] = frame.detections[d], True
        for e in pairs.detections[:n]:
            other = frame.detections[e]
            if other.score > detection.score:
                pairs.chosen[k] &= (
                    overlap.iou(corners(other.box), corners(detection.box)) <= DUO_MAX_IOU
                )
    for k, d in enumerate(pairs.detections[:n]):
        if pairs.chosen[k]:
            _set_score(frame.detections[d], min(s.detections_high + DUO_MARGIN, 1.0), s)


@kernel
def _is_outlier(detection: Record, tracks: Array) -> bool:
    for track in tracks:
        if kalman.diagonal_mahalanobis(track.filter, detection.z) <= kalman.GATE_99:
            return False
    return True
