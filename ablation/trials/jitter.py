"""Copies of a video with every detection nudged: the same problem, but with other luck."""

import dataclasses
import threading
from collections import OrderedDict

import numpy as np
import xxhash

from ablation.data.sequence import Sequence
from tracker.boxes import Video

JITTER_PIXELS = 0.25
KEPT_ROWS = 4_000_000  # 128 MB of boxes; all else is shared with the original.


def jittered(sequence: Sequence, seed: int) -> Video:
    """Move each box by normal noise in x and y. Sequences get independent noise from one seed."""
    content = xxhash.xxh3_64_intdigest(sequence.hashes["detections"].encode())
    detections = sequence.video.detections
    xywh = detections.xywh.copy()
    xywh[:, :2] += np.random.default_rng([seed, content]).normal(0, JITTER_PIXELS, (len(xywh), 2))
    moved = dataclasses.replace(detections, xywh=xywh)
    return dataclasses.replace(sequence.video, detections=moved)


class JitteredVideos:
    """Makes each copy once, and keeps those used last within `KEPT_ROWS`."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[Sequence, int], Video] = OrderedDict()
        self._rows = 0
        self._lock = threading.Lock()

    def get(self, sequence: Sequence, seed: int) -> Video:
        if not seed:
            return sequence.video
        with self._lock:
            if (sequence, seed) not in self._kept:
                self._kept[sequence, seed] = jittered(sequence, seed)
                self._rows += len(sequence.video.detections)
            self._kept.move_to_end((sequence, seed))
            while self._rows > KEPT_ROWS and len(self._kept) > 1:
                self._rows -= len(self._kept.popitem(last=False)[1].detections)
            return self._kept[sequence, seed]
