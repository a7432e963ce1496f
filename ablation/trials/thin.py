"""Explains empty or thin tracks: no detections, or thresholds too high for their scores."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ablation.data.sequence import Dataset
from tracker.boxes import Array
from tracker.config import Config
from tracker.detections import lowered

LEAST_WRITTEN = 2 / 3  # Boxes for each likely detection.
LEAST_STARTING = 1 / 2  # Of the likely detections, those that may start a track.
LEAST_FUSED = 0.5  # A similarity times a lower score seldom passes a match limit.
NAMED = 3


def why_thin(dataset: Dataset, config: Config, boxes: Sequence[int]) -> Iterator[str]:
    """Each cause, given how many boxes were written for each sequence."""
    if empty := [each.name for each in dataset.sequences if not len(each.video.detections)]:
        yield f"{_some(empty)}: no tracks, as {dataset.det} has no detection in the frames in use"
    thin = {}
    for sequence, written in zip(dataset.sequences, boxes, strict=True):
        likely = _likely(sequence.video.detections.scores)
        few = written < LEAST_WRITTEN * len(likely)
        if few and (likely > _start(config, likely)).mean() < LEAST_STARTING:
            thin[sequence.name] = likely
    if thin:
        scores = np.concatenate(list(thin.values()))
        start = _start(config, scores)
        yield (
            f"{_some(list(thin))}: many detections are in no track. This tracker starts tracks "
            f"only above a score of {start:.2g}, and the better detections here score about "
            f"{np.median(scores):.2f}; with another --out, try: {_suited(config, scores)}"
        )


def _start(config: Config, likely: Array) -> float:
    return lowered(config["start.score"], likely.mean(), config["detections.usual_score"])


def _suited(config: Config, scores: Array) -> str:
    """Overrides that let nine in ten of these scores start a track."""
    suited = max(math.ceil(100 * np.quantile(scores, 0.1) - 1), 0) / 100
    wanted = {"start.score": suited, "detections.high": suited, "detections.floor": suited / 2}
    wanted["detections.usual_score"] = 0
    acting = config.effective()
    overrides = [f"{key}={value:g}" for key, value in wanted.items() if acting.get(key, 0) > value]
    if np.median(scores) < LEAST_FUSED:
        overrides += [f"{key}=false" for key in acting if ".fuse_" in key and acting[key]]
    return " ".join(overrides)


def _some(names: list[str]) -> str:
    return ", ".join(names[:NAMED]) + ", ..." * (len(names) > NAMED)


def _likely(scores: Array) -> Array:
    """Those above half of the top scores, on whatever scale the detector has."""
    return scores[scores > np.quantile(scores, 0.99) / 2] if len(scores) else scores
