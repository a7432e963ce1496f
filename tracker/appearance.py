"""What tracks remember of their embeddings, and how like each detection that is.

`features` is (track, slot, width). A bank fills its slots in turn; an average has one.
"""

import numpy as np

from tracker.boxes import Array
from tracker.jit import counted_kernel, kernel
from tracker.records import MATCHED, Record

UPDATES = ("ema", "bank", "dynamic")
EMA, BANK, DYNAMIC = range(3)

# Each matrix product repacks all the embeddings, so banks share one: up to this many rows, and
# until a bank has more than this many slots still empty.
MOST_ROWS, MOST_IDLE = 512, 16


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
    slots, across = features.shape[1], np.ascontiguousarray(embeddings.T)
    to_banks = np.empty((max(MOST_ROWS, slots), n_embeddings), np.float32)
    first = 0
    for last, track in enumerate(tracks):
        n_kept = min(track.n_features, slots)
        n_rows = (last - first) * slots + n_kept
        if last + 1 < n_tracks and slots - n_kept <= MOST_IDLE and n_rows <= MOST_ROWS - 2 * slots:
            continue
        np.dot(features[first : last + 1].reshape(-1, width)[:n_rows], across, to_banks[:n_rows])
        for t in range(first, last + 1):
            bank = to_banks[(t - first) * slots :].reshape(-1)
            _fold_to_greatest(bank, min(tracks[t].n_features, slots), n_embeddings)
            for d in range(n_embeddings):
                matrix[d, t] = bank[d]
        first = last + 1


@kernel
def _fold_to_greatest(flat: Array, n_rows: int, length: int) -> None:
    """Leave each column's maximum in the first row. Folding by halves keeps the loops long."""
    while n_rows > 1:
        folded = flat[(n_rows + 1) // 2 * length : n_rows * length]
        for i in range(len(folded)):
            flat[i] = folded[i] if folded[i] > flat[i] else flat[i]
        n_rows = (n_rows + 1) // 2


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
