"""A tuned tracker as a row of a table: its scores, and the evidence for its gain over another."""

from collections.abc import Mapping
from typing import cast

from ablation.data.sequence import Dataset
from ablation.study import evidence
from ablation.study.grid import edges
from ablation.study.records import Evidence, Result
from ablation.study.search import Arm, Tuned

SEQUENCE_METRICS = ("HOTA", "MOTA", "IDF1", "DetA", "AssA", "IDSW")


def worth(tuned: Tuned) -> float:
    """The effective number of sequences of the dataset."""
    return evidence.effective_sequences([each.truth_boxes for each in tuned.outcome.counts])


def same_tracks(tuned: Tuned, other: Tuned) -> bool:
    """At every point of the grid."""
    mine, theirs = ([o.tracks_hash for o in (t.outcome, *t.grid)] for t in (tuned, other))
    return mine == theirs


def weigh(tuned: Tuned, reference: Tuned, comparisons: int = 1) -> Evidence:
    """`comparisons` counts the pairs of row and dataset that get a verdict at the same time."""
    gain = tuned.outcome.hota - reference.outcome.hota
    found = evidence.no_evidence(gain)
    if worth(tuned) >= evidence.ENOUGH_FOR_INTERVAL:
        vectors = tuned.outcome.vectors, reference.outcome.vectors
        found["interval"] = evidence.jackknife_interval(*vectors, worth(tuned))
    if tuned.held_out is None or reference.held_out is None:
        found["held_out_gain"] = gain  # Tuned on other sequences altogether.
    elif worth(tuned) >= evidence.ENOUGH_FOR_HELD_OUT:
        found["held_out_gain"] = float(evidence.paired_gains(tuned.held_out, reference.held_out))
    if reruns := len(tuned.reruns):
        gains = evidence.paired_gains(tuned.reruns, reference.reruns)
        found["rerun_gain"], found["noise"] = float(gains.mean()), float(gains.std(ddof=1))
        by_sequence = evidence.sequence_gains(tuned.reruns, reference.reruns)
        found["verdict"] = evidence.dataset_verdict(found, by_sequence, reruns, comparisons)
    if same_tracks(tuned, reference):
        found["verdict"] = "inert"
    return found


def results_of(
    arm: Arm, datasets: Mapping[str, Dataset], reference: Arm | None = None, comparisons: int = 1
) -> dict[str, Result]:
    """Without a reference there is no evidence; against itself a tracker has only its gain of 0."""
    results = {}
    for name, tuned in arm.items():
        if reference is None or arm is reference:
            found = evidence.no_evidence(None if reference is None else 0.0)
        else:
            found = weigh(tuned, reference[name], comparisons)
        results[name] = cast(Result, _scores(tuned, datasets[name]) | found)
    return results


def _scores(tuned: Tuned, dataset: Dataset) -> dict[str, object]:
    surface = [outcome.hota for outcome in tuned.grid]
    by_sequence = [counts.metrics() for counts in tuned.outcome.counts]
    return {
        **tuned.outcome.pooled.metrics(),
        "HOTA": tuned.outcome.hota,
        "params": tuned.point | tuned.own,
        "trials": len(surface),
        "edge": edges(tuned.axes, surface),
        "surface": {"axes": tuned.axes, "HOTA": surface},
        "sequences": {
            sequence.name: {name: metrics[name] for name in SEQUENCE_METRICS}
            for sequence, metrics in zip(dataset.sequences, by_sequence, strict=True)
        },
    }
