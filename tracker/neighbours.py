"""Which tracks lie under a box, for the rules that look at overlap outside association."""

from tracker import overlap
from tracker.boxes import Array
from tracker.jit import inlined, kernel
from tracker.records import Pairs, Record, corners


@inlined
def index_tracks(tracks: Array, groups: int, pairs: Pairs) -> int:
    """Put the tracks of these groups in the index of `pairs`, and count them."""
    n = 0
    for t, track in enumerate(tracks):
        if track.group & groups:
            n = add_track(tracks, t, n, pairs)
    return n


@inlined
def add_track(tracks: Array, t: int, n: int, pairs: Pairs) -> int:
    pairs.tracks[n] = t
    overlap.put(pairs.reaches, n, corners(tracks[t].box))
    return n + 1


@inlined
def overlap_of(a: Record, b: Record, s: Record) -> float:
    """The IoU of two tracks or detections; 0 across classes that are tracked apart."""
    if s.within_classes and a.label != b.label:
        return 0.0
    return overlap.iou(corners(a.box), corners(b.box))


@kernel
def most_overlap(detection: Record, tracks: Array, n: int, pairs: Pairs, s: Record) -> float:
    """The detection's largest IoU with one of the `n` indexed tracks."""
    most, found = 0.0, pairs.columns
    for column in found[: overlap.touching(pairs.reaches, n, corners(detection.box), found, 0)]:
        most = max(most, overlap_of(detection, tracks[pairs.tracks[column]], s))
    return most
