"""The headline: what one more trial costs through `motablate tune`, beside the peers."""

import csv
import time
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

import numpy as np

from ablation.data.sequence import Dataset
from ablation.scoring.oracle import trackeval_results
from benchmarks import peers
from benchmarks.measure import CROWD, MOTABLATE, THREE_SETS, Bench, Figure, faster, process
from tracker.boxes import Boxes

SHORT = 20
BOXES_IN_LONG_RUN = 6e7
PEER_TRIALS = 12  # The native peers run the first trials of the long run; the others only two.

Point = dict[str, float]


def run(bench: Bench) -> Iterator[Figure]:
    ratios = []
    for name in (*THREE_SETS, CROWD):
        dataset = bench.load(name)
        ours, points = _one_more_trial(bench, name)
        native = _native(dataset, points[: 2 if name == CROWD else PEER_TRIALS])
        ratios.append(native / ours)
        yield faster(f"A trial on {name}, against pyxtrackers + motrics", ours, native, 5)
        if name != CROWD:
            usual = _usual(dataset, points[:2])
            yield faster(f"A trial on {name}, against trackers + TrackEval", ours, usual, 100)
    yield Figure("Against pyxtrackers + motrics, geometric mean", "", geometric_mean(ratios), 7)


def _one_more_trial(bench: Bench, name: str) -> tuple[float, list[Point]]:
    """CPU time of a long run minus a short one, for each added trial; and the trials' settings."""
    boxes = sum(len(each.video.detections) for each in bench.load(name).sequences)
    long = SHORT + round(BOXES_IN_LONG_RUN / boxes)
    tune = [MOTABLATE, "tune", *bench.options(name), "--preset", "bytetrack", "--sampler", "random"]
    seconds = {}
    for trials in (SHORT, SHORT, long):  # The first warms the compile cache.
        out = bench.new_folder()
        seconds[trials] = process(
            *tune, "--workers", 1, "--fresh", "--trials", trials, "--out", out
        ).cpu
    with (out / "trials.csv").open(encoding="utf-8") as file:
        points = [{k: float(v) for k, v in row.items() if "." in k} for row in csv.DictReader(file)]
    return (seconds[long] - seconds[SHORT]) / (long - SHORT), points


def _by_frame(boxes: Boxes) -> tuple[list[Any], list[Any]]:
    cuts = boxes.offsets[1:-1]
    return [ids.tolist() for ids in np.split(boxes.ids, cuts)], np.split(peers.xyxy_of(boxes), cuts)


def _native(dataset: Dataset, points: list[Point]) -> float:
    """Only the peers' own calls are timed: no conversion, and no removal of distractors.

    pyxtrackers has no start threshold of its own; it is always the high threshold plus 0.1.
    """
    import motrics

    seconds = 0.0
    for sequence in dataset.sequences:
        frames, truth = peers.frames_of(sequence), sequence.truth
        scored = _by_frame(truth.where((truth.scores > 0) & (truth.classes == 1)))
        for point in points:
            tracker = peers.pyxtrackers(
                "BYTETracker",
                track_thresh=point["detections.high"],
                match_thresh=point["main.limit"],
                track_buffer=int(point["lifecycle.lost_frames"]),
            )
            start = time.process_time()
            found = tracker(frames)
            seconds += time.process_time() - start
            tracks = _by_frame(peers.as_boxes(found))
            start = time.process_time()
            motrics.compute_hota(*scored, *tracks)
            seconds += time.process_time() - start
    return seconds / len(points)


def _usual(dataset: Dataset, points: list[Point]) -> float:
    seconds = 0.0
    for sequence in dataset.sequences:
        frames = peers.supervision_frames(peers.frames_of(sequence))
        for point in points:
            tracker = peers.roboflow(
                "ByteTrackTracker",
                high_conf_det_threshold=point["detections.high"],
                minimum_iou_threshold=1 - point["main.limit"],
                track_activation_threshold=point["start.score"],
                lost_track_buffer=int(point["lifecycle.lost_frames"]),
            )
            start = time.process_time()
            tracks = peers.as_boxes(tracker(frames))
            trackeval_results(sequence.truth, tracks, dataset.rules, full=False)
            seconds += time.process_time() - start
    return seconds / len(points)
