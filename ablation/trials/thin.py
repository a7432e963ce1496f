"""Notices when a tracker's thresholds are too high for a detector's scores."""

import math
from collections.abc import Sequence

import numpy as np

from ablation.data.sequence import Dataset
from tracker.boxes import Array
from tracker.config import Config

LEAST_WRITTEN = 2 / 3  # Boxes for each likely detection.
LEAST_STARTING = 1 / 2  # Of the likely detections, those that may start a track.
LEAST_FUSED = 0.5  # A similarity times a lower score seldom passes a match limit.
NAMED = 3


def thin_tracks(dataset: Dataset, config: Config, boxes: Sequence[int]) -> str | None:
    """The cause and the overrides, if sequences got so few boxes for want of high scores."""
    start, thin = config["start.score"], {}
    for sequence, written in zip(dataset.sequences, boxes, strict=True):
        likely = _likely(sequence.video.detections.scores)
        if written < LEAST_WRITTEN * len(likely) and (likely > start).mean() < LEAST_STARTING:
            thin[sequence.name] = likely
    if not thin:
        return None
    scores = np.concatenate(list(thin.values()))
    suited = max(math.ceil(100 * np.quantile(scores, 0.1) - 1), 0) / 100
    wanted = {"start.score": suited, "detections.high": suited, "detections.floor": suited / 2}
    acting = config.effective()
    overrides = [f"{key}={value:g}" for key, value in wanted.items() if acting.get(key, 0) > value]
    if np.median(scores) < LEAST_FUSED:
        overrides += [f"{key}=false" for key in acting if ".fuse_" in key and acting[key]]
    names = ", ".join(list(thin)[:NAMED]) + ", ..." * (len(thin) > NAMED)
    return (
        f"{names}: many detections are in no track. This tracker starts tracks only above a score "
        f"of {start:g}, and the better detections here score about {np.median(scores):.2f}; "
        f"with another --out, try: {' '.join(overrides)}"
    )


def _likely(scores: Array) -> Array:
    """Those above half of the top scores, on whatever scale the detector has."""
    return scores[scores > np.quantile(scores, 0.99) / 2] if len(scores) else scores
