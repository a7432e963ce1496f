"""A tryout as a paper shows it: the ablation table, the evidence and the sensitivity."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ablation.compare.entrants import file_name
from ablation.compare.sheet import Sheet, caveats, tuning_sentence
from ablation.report.charts import DotChart, Mark, Row, line_chart
from ablation.report.step_tables import CLEAR, EVIDENCE, evidence_grid
from ablation.report.table import Cell, Column, Table, block, figure, label, number, word
from ablation.report.wording import counted, listed
from ablation.tryout.tryout import Record

METRICS = {"HOTA": 2, "AssA": 2, "IDF1": 2, "IDSW": 0}  # Their decimals.
VERDICTS = {
    "helps": "helps",
    "hurts": "hurts",
    "mixed": "has mixed results",
    "within noise": "makes no difference beyond the noise",
    "inert": "changes no track",
    None: "gets no verdict without reruns",
}


def tryout_sheet(record: Record) -> Sheet:
    name, simulated = record["component"]["name"], " (simulated data)" * record["simulated"]
    return Sheet(
        f"Does {name} help?{simulated}",
        _headline(record),
        record["notes"],
        [_scores(record), _evidence(record)],
        record["command"],
        _charts(record, simulated),
    )


def _headline(record: Record) -> str:
    rows, by_verdict = record["baselines"], dict[str, list[str]]()
    gains = [result["gain"] for row in rows for result in row["with"].values()]
    span = " to ".join(dict.fromkeys(figure(g, signed=True) for g in (min(gains), max(gains))))
    for row in rows:
        by_verdict.setdefault(row["verdict"], []).append(row["label"])
    on = "Against" if record["component"]["kind"] == "command" else "On"
    details = [f" {on} {listed(labels)} it {VERDICTS[v]}." for v, labels in by_verdict.items()]
    where = " on simulated data" * record["simulated"]
    opening = f"Verdict{where}: {record['component']['name']} {VERDICTS[record['verdict']]}"
    return f"{opening} ({span} HOTA).{''.join(details) if len(details) > 1 else ''}"


def _with_label(record: Record) -> str:
    component = record["component"]
    return f"{'versus' if component['kind'] == 'command' else '+'} {component['name']}"


def _scores(record: Record) -> Table:
    datasets, rows = record["datasets"], []
    for row in record["baselines"]:
        for side, other, title in (
            ("without", "with", row["label"]),
            ("with", "without", f"{row['label']} {_with_label(record)}"),
        ):
            cells = [c for name in datasets for c in _cells(row[side][name], row[other][name])]
            rows.append([Cell(title), *cells])
    titles = [*METRICS, "Time"]
    return Table(
        "ablation",
        f"Each tracker without and with {record['component']['name']}",
        [label("Tracker"), *(Column(title, name) for name in datasets for title in titles)],
        rows,
        [*_protocol(record), *caveats(record)],
        _edges(record),
        bold="the better of a pair",
    )


def _cells(mine: Record, other: Record) -> list[Cell]:
    cells = []
    for metric, decimals in METRICS.items():
        lead = round(mine[metric], decimals) - round(other[metric], decimals)
        better = lead < 0 if metric == "IDSW" else lead > 0
        cells.append(replace(number(mine[metric], decimals), bold=better))
    return [*cells, number(1000 * mine["ms_per_frame"], 1)]


def _protocol(record: Record) -> list[str]:
    settings, component = record["settings"], record["component"]
    data = [
        f"{name} (split {info['split']}, {counted(len(info['sequences']), 'sequence')}, "
        f"detections {info['det']}, {info['rules']} rules)"
        for name, info in record["data"].items()
    ]
    any_result = record["baselines"][0]["with"][record["datasets"][0]]
    sentences = [f"Scored on {listed(data)}.", tuning_sentence(settings, any_result, "dataset")]
    if tried := [f"{_short(k)} among {len(v)} values" for k, v in component["tried"].items()]:
        sentences.append(f"A jittered copy of the detections settled {listed(tried)} beforehand.")
    if settings["view"] != "all":
        sentences.append(f"Class view: {settings['view']}.")
    if changed := [f"{key}={value}" for key, value in settings["tracker"].items()]:
        sentences.append(f"Every tracker has {listed(changed)}.")
    slower = {"command": ", with the program's start and its files", "post_processor": ""}
    plain = slower.get(component["kind"], "" if component["compiled"] else ", in plain Python")
    return [*sentences, f"Time: CPU microseconds to track a frame{plain}."]


def _edges(record: Record) -> list[str]:
    """How often a wider range might have scored higher."""
    rows, tried = record["baselines"], record["component"]["tried"]
    without, with_it = (
        [r for row in rows for r in row[side].values()] for side in ("without", "with")
    )
    axes = Counter(key for result in (*without, *with_it) for key in result["edge"])
    notes = [(key, count, 2 * len(with_it)) for key, count in axes.items()]
    for key, values in tried.items():
        count = sum(result["params"][key] in (values[0], values[-1]) for result in with_it)
        notes += [(_short(key), count, len(with_it))] * (count > 0 and len(values) > 2)
    return [f"The best {key} is at an end of its range in {n} of {of}." for key, n, of in notes]


def _evidence(record: Record) -> Table:
    results = [result for row in record["baselines"] for result in row["with"].values()]
    columns, numbers = evidence_grid([{"": each} for each in results], [""])
    lines, tried, rows = iter(numbers), record["component"]["tried"], []
    for row in record["baselines"]:
        rows += block(
            row["label"],
            (
                [Cell(name), *next(lines), word(result["verdict"])]
                + [Cell(f"{result['params'][key]:g}") for key in tried]
                for name, result in row["with"].items()
            ),
        )
    return Table(
        "evidence",
        f"The evidence for the gain in HOTA from {record['component']['name']}",
        [label("Tracker"), label("Dataset"), *columns, label("Verdict")]
        + [Column(_short(key)) for key in tried],
        rows,
        [_headline(record), *caveats(record)],
        [EVIDENCE, *(note for info in record["data"].values() for note in info["notes"])],
        bold=CLEAR,
    )


def _charts(record: Record, simulated: str) -> dict[str, dict[str, str]]:
    rows, datasets = record["baselines"], record["datasets"]
    marks = [Row("", r["label"], {n: _mark(each) for n, each in r["with"].items()}) for r in rows]
    gains = DotChart(f"Gain in HOTA from {record['component']['name']}{simulated}", datasets, marks)
    charts = {"The bar is the noise, and the line the 95% interval.": {"gains": gains.svg()}}
    for key in rows[0]["sensitivity"]:
        charts[f"Sensitivity to {_short(key)}, with all else as it was tuned."] = {
            file_name(f"sensitivity_{_short(key)}_{name}"): line_chart(
                name + simulated,
                _short(key),
                "Gain",
                {r["label"]: _gains(r, key, name) for r in rows},
            )
            for name in datasets
        }
    key = next(iter(rows[0]["with"][datasets[0]]["surface"]["axes"]))
    charts[f"Sensitivity to {key}, at the best of the grid's other axes."] = {
        file_name(f"threshold_{row['name']}_{name}"): line_chart(
            f"{row['label']} on {name}{simulated}",
            key,
            "HOTA",
            {side: _profile(row[side][name]["surface"]) for side in ("with", "without")},
        )
        for row in rows
        for name in datasets
    }
    return {caption: dict(each) for caption, each in charts.items()}


def _mark(result: Record) -> Mark:
    gain = result["gain"]
    return Mark(gain, result["verdict"], result["interval"], result["noise"], figure(gain, 2, True))


def _gains(row: Record, key: str, dataset: str) -> list[tuple[float, float]]:
    return [
        (x, hota - row["without"][dataset]["HOTA"]) for x, hota in row["sensitivity"][key][dataset]
    ]


def _profile(surface: Record) -> list[tuple[Any, float]]:
    values = next(iter(surface["axes"].values()))
    best = np.reshape(surface["HOTA"], (len(values), -1)).max(axis=1)
    return list(zip(values, best.tolist(), strict=True))


def _short(key: str) -> str:
    return key.rpartition(".")[2]
