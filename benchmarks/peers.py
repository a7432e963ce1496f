"""Other people's trackers, run on our arrays for comparisons of speed and of HOTA."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.load import load_dataset
from ablation.data.sequence import Dataset, Sequence
from ablation.scoring.counts import pool
from ablation.scoring.scorer import Scorer
from tracker.boxes import Array, Boxes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = {
    "MOT17-04/05/09": ("MOT17", "survey-small"),
    "MOT20-01": ("MOT20", "survey-small"),
    "DanceTrack val": ("DanceTrack", "survey-small"),
    "MOT17 half": ("MOT17", "half"),
}


def load_set(name: str, root: Path = DATA) -> Dataset:
    dataset, split = SETS[name]
    return load_dataset(root, dataset, split=split)


def xyxy_of(boxes: Boxes) -> Array:
    return np.hstack([boxes.xywh[:, :2], boxes.xywh[:, :2] + boxes.xywh[:, 2:]])


def frames_of(sequence: Sequence) -> list[Array]:
    """Each frame's rows x1, y1, x2, y2, score, for the detections scored 0.1 and up."""
    found = sequence.video.detections
    found = found.where(found.scores >= 0.1)
    return np.split(np.column_stack([xyxy_of(found), found.scores]), found.offsets[1:-1])


def as_boxes(frames: list[Array]) -> Boxes:
    """From each frame's rows x1, y1, x2, y2, id."""
    rows = np.concatenate(frames)
    offsets = np.cumsum([0, *map(len, frames)])
    xywh = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]])
    return Boxes(offsets, xywh, rows[:, 4], np.ones(len(rows)), np.ones(len(rows)))


def hota(dataset: Dataset, tracks: list[Boxes]) -> float:
    pairs = zip(dataset.sequences, tracks, strict=True)
    return pool(Scorer(sequence.truth, dataset.rules).score(each) for sequence, each in pairs).hota


def pyxtrackers(name: str, **parameters: Any) -> Callable[[list[Array]], list[Array]]:
    """One of the Cython trackers: `Sort`, `BYTETracker` or `OCSort`."""
    import pyxtrackers

    def run(frames: list[Array]) -> list[Array]:
        update = getattr(pyxtrackers, name)(**parameters).update
        return [update(frame) for frame in frames]

    return run


def supervision_frames(frames: list[Array]) -> list[Any]:
    import supervision

    return [supervision.Detections(xyxy=f[:, :4].copy(), confidence=f[:, 4].copy()) for f in frames]


def roboflow(name: str, **parameters: Any) -> Callable[[list[Any]], list[Array]]:
    """One of roboflow's `trackers`; it takes `supervision_frames`."""
    import trackers

    def run(frames: list[Any]) -> list[Array]:
        update = getattr(trackers, name)(**parameters).update
        results = [update(frame) for frame in frames]
        return [np.column_stack([r.xyxy, r.tracker_id])[r.tracker_id >= 0] for r in results]

    return run
