"""TrackEval itself, as the independent check of the compiled scorer."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.sequence import Dataset, Sequence
from ablation.scoring.counts import TOTALS, Counts, pool
from ablation.scoring.rules import ALL, View, distractor_classes
from tracker.boxes import Array, Boxes

TOLERANCE = 1e-6
"""In points; the order of additions alone moves a score by about 1e-13."""


class Disagreement(RuntimeError):
    """TrackEval's score of the written files is not ours."""


def trackeval_counts(
    truth: Boxes, tracks: Boxes, rules: str, view: View = ALL, full: bool = True
) -> Counts:
    """What `Scorer(truth, rules, view).score(tracks, full)` must give."""
    if view == ALL:
        return _as_counts(trackeval_results(truth, tracks, rules, full), full)
    return Counts.of_classes(
        trackeval_counts(
            replace(truth, scores=truth.scores * (truth.classes == number)),
            tracks.where(tracks.classes == number),
            rules,
            full=full,
        )
        for number in view
    )


def check_written(dataset: Dataset, folder: Path, ours: Counts, view: View = ALL) -> Counts:
    """Rescore `<folder>/<sequence>.txt` as TrackEval reads it, and return the pooled counts.

    Raises Disagreement unless they give every metric of `ours`, the dataset's pooled counts.
    """
    theirs = pool(
        trackeval_counts(each.truth, _read_tracks(folder, each), dataset.rules, view)
        for each in dataset.sequences
        if each.truth is not None
    )
    expected = theirs.metrics()
    for name, value in ours.metrics().items():
        if not abs(value - expected[name]) <= TOLERANCE:
            raise Disagreement(
                f"{folder}: TrackEval gives {name} {expected[name]} for these files, not {value}"
            )
    return theirs


def trackeval_results(truth: Boxes, tracks: Boxes, rules: str, full: bool = True) -> dict[str, Any]:
    """TrackEval's own fields for one sequence, class-blind."""
    from trackeval import metrics

    benchmark = _benchmark(rules, classes=np.unique(truth.classes))
    raw: dict[str, Any] = {"seq": "", "num_timesteps": truth.n_frames}
    for side, boxes in (("gt", truth), ("tracker", tracks)):
        small_ids = np.unique(boxes.ids, return_inverse=True)[1]  # They index a dense table.
        raw |= _by_frame(boxes, {f"{side}_ids": small_ids, f"{side}_dets": boxes.xywh})
    raw |= _by_frame(truth, {"gt_classes": truth.classes})
    raw |= _by_frame(tracks, {"tracker_classes": np.ones_like(tracks.classes)})
    raw |= _by_frame(tracks, {"tracker_confidences": tracks.scores})
    flags = np.split(truth.scores.astype(int), truth.offsets[1:-1])
    raw["gt_extras"] = [{"zero_marked": each} for each in flags]
    raw["similarity_scores"] = list(
        map(benchmark._calculate_similarities, raw["gt_dets"], raw["tracker_dets"])
    )
    data = benchmark.get_preprocessed_seq_data(raw, "pedestrian")
    families = [metrics.Count(), metrics.HOTA()]
    if full:
        families += [each({"PRINT_CONFIG": False}) for each in (metrics.CLEAR, metrics.Identity)]
    return {name: value for each in families for name, value in each.eval_sequence(data).items()}


def _by_frame(boxes: Boxes, columns: dict[str, Array]) -> dict[str, list[Array]]:
    return {name: np.split(column, boxes.offsets[1:-1]) for name, column in columns.items()}


def _benchmark(rules: str, classes: Array) -> Any:
    """TrackEval's MOTChallenge dataset, without the folders that its constructor demands."""
    from trackeval.datasets import MotChallenge2DBox

    benchmark = MotChallenge2DBox.__new__(MotChallenge2DBox)
    benchmark.benchmark = rules if distractor_classes(rules) else "MOT15"
    benchmark.do_preproc, benchmark.valid_class_numbers = True, classes
    benchmark.class_name_to_class_id = {
        "pedestrian": 1,
        "person_on_vehicle": 2,
        "non_mot_vehicle": 6,
        "static_person": 7,
        "distractor": 8,
        "reflection": 12,
    }
    return benchmark


def _read_tracks(folder: Path, sequence: Sequence) -> Boxes:
    """By TrackEval's reader."""
    assert sequence.truth is not None
    skipped, reader = sequence.first_frame - 1, _benchmark("plain", np.empty(0))
    reader.data_is_zipped, reader.tracker_fol, reader.tracker_sub_fol = False, str(folder), ""
    reader.seq_lengths = {sequence.name: skipped + sequence.truth.n_frames}
    raw = reader._load_raw_file("", sequence.name, is_gt=False)
    columns = [
        raw[f"tracker_{name}"][skipped:] for name in ("dets", "ids", "confidences", "classes")
    ]
    xywh, ids, scores, classes = map(np.concatenate, columns)
    offsets = np.cumsum([0, *map(len, columns[0])])
    return Boxes(offsets, xywh, ids, scores, np.where(classes == -1, 1, classes))


def _as_counts(results: dict[str, Any], full: bool) -> Counts:
    tp = results["HOTA_TP"]
    parts = [[results["GT_Dets"], results["Dets"]], tp, tp * results["AssA"]]
    if full:
        parts += [tp * results[name] for name in ("AssRe", "AssPr", "LocA")]
        parts += [[results[name] for name in TOTALS], [1]]
    return Counts(np.concatenate(parts))
