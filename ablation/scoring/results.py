"""Scores a folder of results, whichever tracker wrote it."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.layout import results_file
from ablation.data.mot_text import read_results
from ablation.data.sequence import Dataset
from ablation.scoring.counts import Counts, pool
from ablation.scoring.rules import ALL, View, class_name, view_of
from ablation.scoring.scorer import Scorer
from ablation.scoring.switches import find_switches
from tracker.boxes import Boxes
from tracker.errors import InputWarning


def read_folder(dataset: Dataset, folder: Path) -> list[Boxes]:
    """Each sequence's tracks."""
    paths = [results_file(folder, each.name) for each in dataset.sequences]
    return list(map(read_results, paths, dataset.sequences))


def score_each(dataset: Dataset, tracks: list[Boxes], view: View = ALL) -> list[Counts]:
    """Each sequence's full counts."""
    return [
        Scorer(sequence.truth, dataset.rules, view).score(boxes, full=True)
        for sequence, boxes in zip(dataset.sequences, tracks, strict=True)
        if sequence.truth is not None
    ]


def evaluate(
    dataset: Dataset, folder: Path, view: str = "all", n_switches: int = 0
) -> dict[str, Any]:
    """What `motablate eval --json` prints."""
    classes, tracks = view_of(dataset, view), read_folder(dataset, folder)
    labels = np.unique(np.concatenate([each.classes for each in tracks])).tolist()
    if classes not in (ALL, (1,)) and labels == [1]:
        name = class_name(dataset, 1)
        message = f"{folder}: column 8 gives no classes, or only 1; every box counts as {name!r}"
        warnings.warn(message, InputWarning, stacklevel=2)
    if view == "mean":  # A class without truth is listed for its false positives.
        classes = tuple(sorted({*classes, *labels}))
    counts = score_each(dataset, tracks, classes)
    total, names = pool(counts), [each.name for each in dataset.sequences]
    found: dict[str, Any] = {
        "dataset": dataset.name,
        "simulated": dataset.simulated,
        "split": dataset.split,
        "rules": dataset.rules,
        "view": view if view in ("all", "mean") else class_name(dataset, classes[0]),
        "combined": total.metrics(),
        "sequences": {name: each.metrics() for name, each in zip(names, counts, strict=True)},
    }
    if view == "mean":
        by_class = zip(classes, total.classes(), strict=True)
        found["classes"] = {class_name(dataset, k): each.metrics() for k, each in by_class}
    if len(labels) > 1:
        found["tracks_with_several_labels"] = sum(map(_tracks_with_several_labels, tracks))
    if n_switches:
        found["switches"] = _costliest_switches(dataset, tracks, n_switches)
    return found


def _tracks_with_several_labels(tracks: Boxes) -> int:
    _, first, track = np.unique(tracks.ids, return_index=True, return_inverse=True)
    return len(np.unique(track[tracks.classes != tracks.classes[first][track]]))


def _costliest_switches(dataset: Dataset, tracks: list[Boxes], n: int) -> list[dict[str, Any]]:
    """In order of sequence and frame."""
    every = [
        switch
        for sequence, boxes in zip(dataset.sequences, tracks, strict=True)
        for switch in find_switches(sequence, boxes, dataset.rules)
    ]
    costliest = sorted(every, key=lambda switch: -switch.cost)[:n]
    return [asdict(each) for each in sorted(costliest, key=lambda s: (s.sequence, s.frame))]
