"""The study's figures: HOTA step by step, gains with their intervals, and the tuning grids."""

from dataclasses import replace
from statistics import fmean

import numpy as np
from markupsafe import Markup

from ablation.report.charts import DotChart, Mark, Row, line_chart
from ablation.report.path import challengers, kept_on, latest, promoted_rows, trackers
from ablation.report.step_tables import outcome
from ablation.report.table import Cell, Column, Table, figure, label, number
from ablation.study.records import Result, StepRecord, StudyRecord, VariantRecord

MOST_VALUES = 25  # Of an axis: a longer one is sampled.
LINE_RANGE = 5.0  # A line leaves its chart this much HOTA below the best.
HEAT_RANGE = 2.0  # A point this much HOTA below the best has no colour.


def _titled(title: str, record: StudyRecord) -> str:
    title += "" if record["final"] else ", so far"
    return f"Simulated data: {title}" if record["simulated"] else title


def steps_chart(record: StudyRecord) -> DotChart | None:
    if not record["steps"]:
        return None
    path = trackers(record)
    first = {name: Mark(each["HOTA"], text=figure(each["HOTA"])) for name, each in path[0].items()}
    rows = [Row("Baseline", record["settings"]["start"] or "SORT", first)]
    for step, before, after in zip(record["steps"], path, path[1:], strict=False):
        promoted, marks = promoted_rows(step), {}
        for name, result in after.items():
            taken = step["kind"] == "promote" and kept_on(step, name) in promoted
            hota, verdict = result["HOTA"], result["verdict"] if taken else None
            moved = taken or hota != before[name]["HOTA"]
            marks[name] = Mark(hota, verdict, text=figure(hota), visible=moved)
        strong = any(mark.visible for mark in marks.values())
        rows.append(Row(step["title"], outcome(step), marks, strong))
    note = "Shaded steps changed the tracker. Each dataset has its own axis."
    return DotChart(_titled("HOTA after each step", record), record["datasets"], rows, True, note)


def gains_chart(record: StudyRecord, every: bool = False) -> DotChart | None:
    """Of every variant, or else of each step's promoted row or, failing that, its best."""
    rows = []
    for step in record["steps"]:
        variants, promoted = challengers(step), promoted_rows(step)
        if variants and not every:
            variants = promoted or [max(variants, key=_mean_gain)]
        for index, row in enumerate(variants):
            marks = {name: _gain_mark(result) for name, result in row["results"].items()}
            rows.append(
                Row("" if index and every else step["title"], row["label"], marks, row in promoted)
            )
    which = "Promoted variants are shaded." if every else "Promoted (shaded), or else the best."
    note = f"{which} Bar: ± noise. Line: 95% interval over sequences. The axis is compressed."
    title = _titled("Gain in HOTA at each step", record)
    return DotChart(title, record["datasets"], rows, note=note) if rows else None


def _mean_gain(row: VariantRecord) -> float:
    return fmean(result["gain"] or 0.0 for result in row["results"].values())


def _gain_mark(result: Result) -> Mark:
    gain = result["gain"] or 0.0
    return Mark(gain, result["verdict"], result["interval"], result["noise"], figure(gain, 2, True))


def _scores(result: Result, keys: list[str]) -> np.ndarray:
    """HOTA over these axes, at its best over the others."""
    axes = result["surface"]["axes"]
    scores = np.reshape(result["surface"]["HOTA"], [len(values) for values in axes.values()])
    return np.asarray(scores.max(axis=tuple(i for i, key in enumerate(axes) if key not in keys)))


def _sample(result: Result, key: str) -> list[int]:
    """Positions spread over an axis, the chosen one among them."""
    values = result["surface"]["axes"][key]
    stride = -(-len(values) // MOST_VALUES)
    return list(range(values.index(result["params"][key]) % stride, len(values), stride))


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def heat_map(title: str, result: Result) -> Table:
    """The grid's first axis runs down, and its second across."""
    axes, params = result["surface"]["axes"], result["params"]
    down, *others = keys = list(axes)[:2]
    scores = _scores(result, keys).reshape(len(axes[down]), -1)
    across = [
        (Column(_short(axes[key][at]), key), at, axes[key][at] == params[key])
        for key in others
        for at in _sample(result, key)
    ] or [(Column("HOTA"), 0, True)]
    best, rows = float(scores.max()), []
    for index in _sample(result, down):
        value, line = axes[down][index], scores[index].tolist()
        cells = [
            replace(
                number(line[at]),
                heat=max(0.0, 1 - (best - line[at]) / HEAT_RANGE),
                bold=chosen and value == params[down],
            )
            for _, at, chosen in across
        ]
        rows.append([Cell(_short(value)), *cells])
    notes = [f"Best on the edge of {', '.join(result['edge'])}."] if result["edge"] else []
    notes += [f"{key} = {_short(value)}." for key, value in params.items() if key not in keys]
    notes += [f"A sample of {key} is shown." for key in keys if len(axes[key]) > MOST_VALUES]
    return Table("", title, [label(down), *(column for column, *_ in across)], rows, notes=notes)


def heat_maps(step: StepRecord) -> list[Table]:
    return [
        heat_map(f"{row['label']} on {name}", result)
        for row in step["variants"]
        for name, result in row["results"].items()
    ]


def sensitivity_charts(record: StudyRecord) -> list[Markup]:
    """For each axis of the grid and each dataset, the last tracker beside the baseline."""
    last = latest(record)
    lines = {"final tracker" if record["final"] else "tracker so far": last}
    lines["baseline"] = record["baseline"]
    charts = []
    for key in dict.fromkeys(key for result in last.values() for key in result["surface"]["axes"]):
        for name in last:
            series = {title: _profile(results[name], key) for title, results in lines.items()}
            if all(series.values()):
                floor = min(max(y for _, y in each) for each in series.values()) - LINE_RANGE
                charts.append(line_chart(name, key, "HOTA", series, floor))
    return charts


def _profile(result: Result, key: str) -> list[tuple[float, float]]:
    """Empty for an axis of names."""
    values, scores = result["surface"]["axes"][key], _scores(result, [key])
    return sorted(
        (values[at], float(scores[at]))
        for at in _sample(result, key)
        if isinstance(values[at], int | float)
    )
