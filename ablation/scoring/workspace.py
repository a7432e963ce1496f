"""The scorer's scratch arrays. Each thread keeps its own, as fresh memory costs page faults."""

import operator
import threading
from typing import Any, NamedTuple

import numpy as np

from ablation.scoring.counts import N
from ablation.scoring.matching import EDGE, Matcher, new_matcher
from tracker.boxes import Array
from tracker.jit import kernel
from tracker.overlap import new_index

NO_ROOM, NO_EDGES = -2, -3
"""What a kernel returns when `room`, or the array of edges, is too small."""

SLOTS = 4
"""A hash table's slots for each entry that it has room for."""

ENTRY = np.dtype([("key", "i8"), ("total", "f8")])
"""A track's id and its number of boxes; or a pair's key and its alignment. Entry 0 is no entry:
its key counts the others."""


class Work(NamedTuple):
    """Where no length is given, an array has `room` rows: for tracks, pairs or a frame's edges."""

    edges: Array  # EDGE: all of the sequence's, by frame and then by track
    edge_starts: Array  # (frames + 1,)
    n_kept: Array  # (frames,): the track boxes that are not forgiven
    forgiven: Array  # (track boxes,): whether it lies on a distractor
    tracks: Array  # ENTRY
    track_slots: Array
    pairs: Array  # ENTRY of each truth id and track that ever overlap
    pair_slots: Array
    histogram_of: Array  # For each pair, its row of `histograms`; 0 until it is matched.
    histograms: Array  # (room, N + 1): a pair's matches, by how many thresholds they pass
    truth_areas: Array  # In this frame.
    truth_sums: Array  # Of IoU, in this frame.
    track_sums: Array
    found: Array  # By `touching`.
    queue: Array  # The rest serves the search around distractors.
    seen: Array
    track_index: Array


def new_work(room: int, n_edges: int, n_frames: int, n_boxes: int) -> Work:
    return Work(
        edges=np.empty(n_edges, EDGE),
        edge_starts=np.empty(n_frames + 1, np.int64),
        n_kept=np.empty(n_frames, np.int64),
        forgiven=np.empty(n_boxes, np.bool_),
        tracks=np.empty(room, ENTRY),
        track_slots=np.empty(SLOTS * room, np.uint32),
        pairs=np.empty(room, ENTRY),
        pair_slots=np.empty(SLOTS * room, np.uint32),
        histogram_of=np.empty(room, np.uint32),
        histograms=np.empty((room, N + 1), np.int32),
        truth_areas=np.empty(room),
        truth_sums=np.empty(room),
        track_sums=np.empty(room),
        found=np.empty(room, np.uint32),
        queue=np.empty(room, np.uint32),
        seen=np.empty(room, np.bool_),
        track_index=new_index(room),
    )


class Scratch(threading.local):
    """This thread's arrays. They only grow."""

    sizes: tuple[int, ...] = (0, 0, 0, 0)

    def of_at_least(self, *sizes: int) -> tuple[Work, Matcher]:
        """The sizes are `new_work`'s."""
        if any(map(operator.gt, sizes, self.sizes)):
            self.sizes = tuple(map(max, sizes, self.sizes))
            self.arrays = new_work(*self.sizes), new_matcher(self.sizes[0])
        return self.arrays


@kernel
def number(slots: Array, entries: Array, key: int) -> np.uint32:
    """The entry with this key, added if it is new. The number of slots is a power of two."""
    mask = np.uint64(len(slots) - 1)
    slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)  # Fibonacci hashing
    while slots[slot & mask] != 0:
        known = slots[slot & mask]
        if entries[known]["key"] == key:
            return np.uint32(known)
        slot += np.uint64(1)
    entries[0]["key"] += 1
    new = slots[slot & mask] = np.uint32(entries[0]["key"])
    entries[new]["key"], entries[new]["total"] = key, 0.0
    return new


@kernel
def pair_key(track: Any, truth_id: Any) -> Any:
    return (np.int64(track) << 32) + truth_id


@kernel
def split_key(key: Any) -> tuple[Any, Any]:
    """A pair's track number and truth id; it takes arrays of keys too."""
    return key >> 32, key & 0xFFFFFFFF
