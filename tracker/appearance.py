"""What tracks remember of their embeddings, and how like each detection that is.

`features` is (track, slot, width). A bank fills its slots in turn; an average has one.
"""

import numpy as np

from tracker.boxes import Array
from tracker.jit import counted_kernel, kernel
from tracker.records import MATCHED, Record

UPDATES = ("ema", "bank", "dynamic")
EMA, BANK, DYNAMIC = range(3)

ROWS_AT_ONCE = 64  # Small banks share a matrix product: each one repacks all the embeddings.


@counted_kernel
def compare(tracks: Array, features: Array, embeddings: Array, cosines: Array) -> None:
    """Fill `cosines`, flat (embedding, track), with the cosine to the track's nearest feature."""
    n_tracks, (n_embeddings, width) = len(tracks), embeddings.shape
    if n_tracks == 0 or n_embeddings == 0:
        return
    matrix = cosines[: n_embeddings * n_tracks].reshape(n_embeddings, n_tracks)
    if features.shape[1] == 1:
        np.dot(embeddings, features[:n_tracks].reshape(n_tracks, width).T, matrix)
        return
    slots = features.shape[1]
    at_once = max(ROWS_AT_ONCE // slots, 1)
    to_banks = np.empty((at_once * slots, n_embeddings), np.float32)
    for first in range(0, n_tracks, at_once):
        last = min(first + at_once, n_tracks)
        n_rows = (last - first - 1) * slots + min(tracks[last - 1].n_features, slots)
        np.dot(features[first:last].reshape(-1, width)[:n_rows], embeddings.T, to_banks[:n_rows])
        for t in range(first, last):
            _take_nearest(
                to_banks, (t - first) * slots, min(tracks[t].n_features, slots), matrix, t
            )


@kernel
def _take_nearest(to_banks: Array, first: int, n_kept: int, matrix: Array, t: int) -> None:
    best = to_banks[first]
    for other in to_banks[first + 1 : first + n_kept]:
        for d in range(len(best)):
            best[d] = other[d] if other[d] > best[d] else best[d]
    for d in range(len(best)):
        matrix[d, t] = best[d]


@counted_kernel
def remember(
    tracks: Array, detections: Array, features: Array, embeddings: Array, s: Record
) -> None:
    """Give each track that was matched or started in this frame its detection's embedding."""
    for t in range(len(tracks)):
        track = tracks[t]
        if track.group != MATCHED or not track.updates_features:
            continue
        detection = detections[track.detection]
        new, kept = embeddings[detection.row], features[t, track.n_features % features.shape[1]]
        if track.n_features == 0 or s.features_update == BANK:
            for i in range(len(new)):
                kept[i] = new[i]
        else:
            _average(kept, new, _momentum(detection.score, s))
        track.n_features += 1


@counted_kernel
def _momentum(score: float, s: Record) -> float:
    """Dynamic appearance (Deep OC-SORT) takes nothing from a detection that is not high."""
    if s.features_update == EMA:
        return s.features_momentum  # type: ignore[no-any-return]
    if score <= s.detections_high:
        return 1.0
    trust: float = (score - s.detections_high) / (1.0 - s.detections_high)
    return 1.0 - (1.0 - s.features_least_momentum) * trust  # type: ignore[no-any-return]


@counted_kernel
def _average(kept: Array, new: Array, momentum: float) -> None:
    old_share, new_share = np.float32(momentum), np.float32(1.0 - momentum)
    for i in range(len(new)):
        kept[i] = old_share * kept[i] + new_share * new[i]
    scale = np.float32(1.0 / max(np.sqrt(np.dot(kept, kept)), 1e-12))
    for i in range(len(new)):
        kept[i] *= scale
