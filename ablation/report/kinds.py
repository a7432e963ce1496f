"""For which kind of sequence a component helps: its gain against occlusion and erratic motion.

Sequences are compared within their own dataset only. Datasets differ in detector and in tuning as
well, so a trend across them would say nothing about occlusion or motion.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ablation.report.path import challengers, promoted_rows, row_named
from ablation.report.step_tables import shade
from ablation.report.table import Cell, Column, Table, block, label, number
from ablation.report.wording import caveats, counted
from ablation.study.records import StepRecord, StudyRecord, VariantRecord

Measure = Literal["OCOM", "MCOM"]
MEASURES: dict[Measure, str] = {"OCOM": "occlusion", "MCOM": "erratic motion"}
FALSE_DISCOVERIES = 0.05

Points = Sequence[tuple[float, float]]  # The measure and the gain of each sequence of a dataset.


@dataclass(frozen=True)
class Trend:
    """The mean gain below and above each dataset's median of a measure."""

    low: float
    high: float
    p: float
    least_p: float  # What a perfect order of this many sequences would give.


def trend(datasets: Sequence[Points]) -> Trend | None:
    """Spearman's statistic, summed over datasets, against its variance under permutation."""
    lows, highs, total, most, variance, perfect = [], [], 0.0, 0.0, 0.0, 0.0
    for points in datasets:
        if len({measure for measure, _ in points}) < 2:
            continue
        measures, gains = np.array(points).T
        a, b = _centred_ranks(measures), _centred_ranks(gains)
        lows += list(gains[a < 0])
        highs += list(gains[a > 0])
        total += a @ b
        variance += (a @ a) * (b @ b) / (len(a) - 1)
        most += a @ a
        perfect += (a @ a) ** 2 / (len(a) - 1)
    if not lows:
        return None
    low, high = float(np.mean(lows)), float(np.mean(highs))
    # A trend in the ranks that the two printed means contradict is not reported.
    p = _two_sided(total, variance) if total * (high - low) > 0 else 1.0
    return Trend(low, high, p, _two_sided(most, perfect))


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    twice = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray(twice / len(values) - 1)


def _two_sided(statistic: float, variance: float) -> float:
    return math.erfc(abs(statistic) / math.sqrt(2 * variance))


def cutoff(p_values: Sequence[float]) -> float:
    """The largest p that counts as a finding (Benjamini and Hochberg 1995); −1 if none does."""
    step = FALSE_DISCOVERIES / max(len(p_values), 1)
    return max((p for k, p in enumerate(sorted(p_values), 1) if p <= k * step), default=-1.0)


def _trend_of(
    row: VariantRecord, step: StepRecord, record: StudyRecord, measure: Measure
) -> Trend | None:
    incumbent = row_named(step, step["incumbent"])
    assert incumbent is not None
    datasets = []
    for name, result in row["results"].items():
        before = incumbent["results"][name]["sequences"]
        datasets.append(
            [
                (value, result["sequences"][each]["HOTA"] - before[each]["HOTA"])
                for each, facts in record["data"][name]["sequences"].items()
                if (value := facts[measure]) is not None
            ]
        )
    return trend(datasets)


def by_kind(record: StudyRecord) -> tuple[list[str], Table | None]:
    """What was found, in sentences, and the table behind it."""
    variants = [
        (step, row, {measure: _trend_of(row, step, record, measure) for measure in MEASURES})
        for step in record["steps"]
        for row in challengers(step)
        if row["status"] != "inert"
    ]
    if not variants:
        return [], None
    trends = [each for *_, found in variants for each in found.values() if each]
    sequences = sum(len(info["sequences"]) for info in record["data"].values())
    too_few = (
        f"There are too few sequences ({sequences} in {counted(len(record['data']), 'dataset')}) "
        "to tell for which kind of sequence a component helps."
    )
    if not trends:
        return [too_few], None
    needed = FALSE_DISCOVERIES / len(trends)
    enough = any(each.least_p <= needed for each in trends)
    limit = cutoff([each.p for each in trends]) if enough else -1.0
    findings, blocks = [], dict[str, list[list[Cell]]]()
    for step, row, found in variants:
        cells = [Cell(row["label"])]
        for measure, each in found.items():
            cells += _cells(each, limit, needed)
            if each and each.p <= limit:
                findings.append(
                    f"{row['label']} ({step['title']}) gains {cells[-2].text} with more "
                    f"{MEASURES[measure]}, and {cells[-3].text} with less."
                )
        blocks.setdefault(step["title"], []).append(shade(cells, row in promoted_rows(step)))
    nothing = "No component's gain follows occlusion or erratic motion more than chance allows."
    sentences = (findings or [nothing]) if enough else [too_few]
    rows = [row for title, cells in blocks.items() for row in block(title, cells)]
    return sentences, _table(rows, [] if enough else [too_few], record)


def _cells(found: Trend | None, limit: float, needed: float) -> list[Cell]:
    if found is None:
        return [number(None), number(None), Cell("too few")]
    if found.p <= limit:
        finding = Cell("rises" if found.high > found.low else "falls", bold=True)
    else:
        finding = Cell("unclear" if found.least_p <= needed else "too few")
    return [number(found.low, signed=True), number(found.high, signed=True), finding]


def _table(rows: list[list[Cell]], warning: list[str], record: StudyRecord) -> Table:
    columns = [label("Step"), label("Variant")]
    for measure, meaning in MEASURES.items():
        group = f"{meaning.capitalize()} ({measure})"
        columns += [Column("Less", group), Column("More", group), Column("Trend", group, False)]
    caption = "Mean gain in HOTA on the sequences below and above their dataset's median."
    note = (
        "A trend is a rank correlation within datasets, with false discoveries held to 5% over the "
        "table. Too few: not even a perfect order of the sequences would count by itself."
    )
    return Table(
        "sequence_kinds",
        "For which kind of sequence each component helps",
        columns,
        rows,
        [caption, *warning, *caveats(record)],
        [note],
        shaded="promoted",
    )
