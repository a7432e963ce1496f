"""All that `motablate complexity` reports on a dataset."""

import warnings
from pathlib import Path
from statistics import fmean
from typing import Any

from ablation.complexity.measures import counted_rows, describe
from ablation.complexity.ranking import agreement
from ablation.complexity.visual import MODEL, Visual
from ablation.data.sequence import Dataset
from ablation.prepare.footage import has_footage, open_footage
from ablation.scoring.results import read_folder, score_each
from tracker.errors import InputWarning

PARTS = ("OCOM", "MCOM", "VCOM")
MEASURES = ("tracks", "density", *PARTS, "MOTCOM")


def summarise(
    dataset: Dataset,
    occlusion: str = "auto",
    gap_safe: bool = False,
    visual: Visual | None = None,
    results: list[Path] | None = None,
) -> dict[str, Any]:
    """`combined` is the mean over sequences, and null unless every one has a value."""
    sequences = describe(dataset, occlusion, gap_safe)
    by_folder = [score_each(dataset, read_folder(dataset, folder)) for folder in results or ()]
    for values, counts in zip(sequences.values(), zip(*by_folder, strict=True), strict=False):
        values["HOTA"] = fmean(each.hota for each in counts)
    vcoms = _vcoms(dataset, visual) if visual else {}
    for name, values in sequences.items():
        values["VCOM"] = vcoms.get(name)
        values["MOTCOM"] = _mean([values[part] for part in PARTS])
    columns = {key: [each[key] for each in sequences.values()] for key in MEASURES}
    summary = {
        "combined": {key: _mean(column) for key, column in columns.items()},
        "sequences": sequences,
        "dataset": dataset.name,
        "split": dataset.split,
        "rules": dataset.rules,
        "simulated": dataset.simulated,
        "gap_safe": gap_safe,
        "vcom": visual and {"model": MODEL, "every": visual.every, "scale": visual.scale},
    }
    if results:
        hota = [each["HOTA"] for each in sequences.values()]
        summary["ranking"] = {key: agreement(column, hota) for key, column in columns.items()}
    return summary


def _vcoms(dataset: Dataset, visual: Visual) -> dict[str, float | None]:
    filmed = {
        each: open_footage(each.location)
        for each in dataset.sequences
        if each.location and has_footage(each.location)
    }
    if lacking := [each.name for each in dataset.sequences if each not in filmed]:
        more = f" and {len(lacking) - 1} more" * (len(lacking) > 1)
        message = f"no VCOM or MOTCOM for {lacking[0]}{more}: no img1/ or video.*"
        warnings.warn(message, InputWarning, stacklevel=2)
    return {
        each.name: visual.measure(
            each.name, footage, each.first_frame, counted_rows(each, dataset.rules)
        )
        for each, footage in filmed.items()
    }


def _mean(values: list[Any]) -> float | None:
    return None if None in values else fmean(values)
