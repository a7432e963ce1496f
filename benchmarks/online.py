"""The Python interface: frame by frame beside pyxtrackers, and on a stream that does not end."""

import resource
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import motablate
from benchmarks import peers
from benchmarks.measure import CROWD, THREE_SETS, Bench, Figure, cpu_seconds, faster, slower
from tracker.boxes import Array

STREAM_FRAMES = 1_000_000


def run(bench: Bench) -> Iterator[Figure]:
    peer = peers.pyxtrackers("BYTETracker", track_thresh=0.6, match_thresh=0.9)
    for name, target in zip((*THREE_SETS, CROWD), (2, 2, 1, None), strict=True):
        ours = theirs = 0.0
        for sequence in bench.load(name).sequences:
            frames = peers.frames_of(sequence)
            apart = [(frame[:, :4].copy(), frame[:, 4].copy()) for frame in frames]
            ours += cpu_seconds(partial(_update_each, apart))
            theirs += cpu_seconds(partial(peer, frames))
        yield faster(f"`Tracker.update` on {name}, against pyxtrackers", ours, theirs, target)
    yield from _stream()


def _update_each(frames: list[tuple[Array, Array]]) -> list[motablate.Tracked]:
    update = motablate.Tracker("bytetrack").update
    return [update(xyxy, scores) for xyxy, scores in frames]


def _stream() -> Iterator[Figure]:
    """Ten simulated objects at a time, each of which lives for 20 frames."""
    tracker, scores = motablate.Tracker("bytetrack"), np.full(10, 0.9)
    places = np.random.default_rng(0).uniform(0, 5000, (1000, 10, 2))
    boxes = np.concatenate([places, np.add(places, [40, 80])], axis=2)
    marks = []
    for frame in range(STREAM_FRAMES + 1):
        tracker.update(boxes[frame // 20 % len(boxes)], scores)
        if frame % (STREAM_FRAMES // 10) == 0:
            marks.append((time.process_time(), _resident_megabytes()))
    seconds, megabytes = np.array(marks).T
    tenths = np.diff(seconds)
    yield slower(
        "A million simulated frames: the last tenth against the first", tenths[-1], tenths[0], 1.2
    )
    yield Figure(
        "Its growth in memory after the first tenth",
        "",
        megabytes[-1] - megabytes[1],
        at_most=1,
        unit=" MB",
    )


def _resident_megabytes() -> float:
    return int(np.loadtxt("/proc/self/statm")[1]) * resource.getpagesize() / 2**20
