"""Scores every row of a comparison, and weighs each against its reference."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ablation.compare.entrants import probe, require_success, tune_all
from ablation.compare.plan import Comparison
from ablation.data.sequence import Dataset
from ablation.scoring.counts import Counts, pool
from ablation.scoring.detection import confusion_matrix, detection_scores
from ablation.scoring.results import score_each
from ablation.scoring.rules import ALL, View, class_name, scored_classes
from ablation.study.comparison import results_of, worth
from ablation.study.search import Entry, Runs, Search, Tuned
from ablation.trials.outcome import Outcome
from ablation.trials.trial import Trial
from tracker.boxes import Boxes
from tracker.config import Config

RECORD = "compare.json"

Record = dict[str, Any]
"""What compare.json holds; docs/compare.md describes it."""


@dataclass(frozen=True)
class Row:
    detector: str | None  # None for a folder of results.
    name: str
    label: str
    tuned: Tuned
    under: Callable[[View], Counts]  # Its pooled counts under another class view.


def run_comparison(
    plan: Comparison,
    runner: Runs,
    announce: Callable[[str], None] = lambda label: None,
) -> Record:
    rows = [*_tracked(plan, runner), *(_read(plan, *each) for each in plan.folders.items())]
    references = [_reference(row, rows) for row in rows]
    verdicts = sum(a is not b and bool(a.detector) for a, b in zip(rows, references, strict=True))
    classes, dataset, settings = _classes(plan), plan.dataset, asdict(plan.protocol.settings)
    record = {
        "format": 1,
        "dataset": dataset.name,
        "simulated": dataset.simulated,
        "split": dataset.split,
        "rules": dataset.rules,
        "effective_sequences": worth(rows[0].tuned),
        "tuned": bool(plan.protocol.axes),
        "settings": {k: settings[k] for k in ("tuning", "tune_on", "view", "scorer", "reruns")}
        | {"tracker": plan.protocol.overrides},
        "data": {
            f"{dataset.name} ({det})": {"seen_in_training": _seen_in_training(plan, det)}
            for det in plan.detectors
        },
        "rows": [
            _describe(plan, row, reference, verdicts) | _by_class(row, dataset, classes)
            for row, reference in zip(rows, references, strict=True)
        ],
        "notes": plan.notes,
        "command": plan.command,
        "effects": effects([row for row in rows if row.detector]),
    }
    if plan.with_detections:
        announce("Scoring the detections")
        record["detections"] = {
            det: detection_scores(each) | {"confusion": confusion_matrix(each)}
            for det, each in plan.detectors.items()
        }
    return record


def _seen_in_training(plan: Comparison, det: str) -> dict[str, bool | None]:
    """Of the models that are in use."""
    needs = {need for configs in plan.trackers.values() for need in configs[det].needs()}
    used = {"detector", *needs, *(["embedder"] if "embeddings" in needs else [])}
    return {k: seen for k, seen in plan.detectors[det].seen_in_training.items() if k in used}


def _tracked(plan: Comparison, runner: Runs) -> Iterator[Row]:
    """To the search, each detector's detections are a dataset. A grid of no axes has one point."""
    settings, views = plan.protocol.settings, dict.fromkeys(plan.detectors, plan.view)
    shared = settings.tuning == "shared"
    search = Search(
        runner, plan.detectors, plan.protocol.axes, views, settings.reruns, shared, plan.training
    )
    entries = [Entry(configs) for configs in plan.trackers.values()]
    probe(search, entries)
    results = tune_all(search, entries)

    def scorer(config: Config, dataset: Dataset) -> Callable[[View], Counts]:
        def under(view: View) -> Counts:
            [outcome] = runner.run([Trial(config, dataset, full=True, view=view)])
            require_success(outcome.error)
            return outcome.pooled

        return under

    for det, dataset in plan.detectors.items():
        for tracker, found in zip(plan.trackers, results, strict=True):
            tuned = found.tuned[det]
            yield Row(det, tracker.name, tracker.label, tuned, scorer(tuned.config, dataset))


def _read(plan: Comparison, name: str, tracks: list[Boxes]) -> Row:
    """A folder is a tracker with one point, which cannot be rerun."""
    vectors = np.array([each.vector for each in score_each(plan.dataset, tracks, plan.view)])
    outcome = Outcome(name, vectors, name, 0.0)
    tuned = Tuned(Config(), {}, {}, [outcome], 0, outcome, np.empty(0), None)
    return Row(None, name, name, tuned, lambda view: pool(score_each(plan.dataset, tracks, view)))


def _reference(row: Row, rows: list[Row]) -> Row:
    """The first tracker on the same detections; for a folder, the first row of all."""
    return next(each for each in rows if row.detector in (None, each.detector))


def _describe(plan: Comparison, row: Row, reference: Row, verdicts: int) -> Record:
    against = None if row is reference else {"": reference.tuned}
    [result] = results_of({"": row.tuned}, {"": plan.dataset}, against, verdicts).values()
    if not (plan.protocol.axes and row.detector):
        result["held_out_gain"] = None  # Nothing was picked, so nothing can be held out.
    names = {"detector": row.detector, "tracker": row.name, "label": row.label}
    return names | {"reference": reference.name if against else None} | dict(result)


def _classes(plan: Comparison) -> View:
    """With those that have no truth, for their false positives; none where there is one class."""
    scored = scored_classes(plan.dataset)
    if len(scored) < 2:
        return ALL
    boxes = [each.video.detections for d in plan.detectors.values() for each in d.sequences]
    boxes += [tracks for folder in plan.folders.values() for tracks in folder]
    return tuple(
        sorted({*scored, *(c for each in boxes for c in np.unique(each.classes).tolist())})
    )


def _by_class(row: Row, dataset: Dataset, classes: View) -> Record:
    if not classes:
        return {}
    counts = row.under(classes)
    each = zip(classes, counts.classes(), strict=True)
    return {
        "views": {"all": row.under(ALL).metrics(), "mean": counts.metrics()},
        "classes": {class_name(dataset, number): part.metrics() for number, part in each},
    }


def effects(rows: list[Row]) -> Record:
    """Each factor's mean HOTA by level, and its share of the table's sum of squares."""
    detectors = dict.fromkeys(str(row.detector) for row in rows)
    labels = dict.fromkeys(row.label for row in rows)
    if len(detectors) < 2 or len(labels) < 2:
        return {}
    table = np.reshape([row.tuned.outcome.hota for row in rows], (len(detectors), len(labels)))
    factors = {"detector": (detectors, table.mean(axis=1)), "tracker": (labels, table.mean(axis=0))}
    return {
        factor: {
            "HOTA": dict(zip(levels, means.tolist(), strict=True)),
            "share": float(100 * means.var() / table.var()) if table.var() else None,
        }
        for factor, (levels, means) in factors.items()
    }
