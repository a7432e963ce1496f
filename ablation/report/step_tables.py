"""A step's two tables: the scores in the survey's layout, and the evidence for each gain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ablation.report.path import ABOVE_NOISE, challengers, kept_on, label_of, promoted_rows
from ablation.report.table import Cell, Column, Table, label, number, word
from ablation.report.wording import caveats, listed
from ablation.study.records import Evidence, Result, StepRecord, StudyRecord

METRICS = ("HOTA", "MOTA", "IDF1", "DetA", "AssA")
BEST = "the best of a column"
CLEAR = "clears the noise on that dataset"
EVIDENCE = (
    "Rerun and noise are the mean and the standard deviation of the gain over reruns on jittered "
    "detections; low and high bound its 95% interval over sequences; held-out is the gain with "
    "thresholds picked on other sequences."
)
OBSTACLES = {"not_run": "Not run", "not_applicable": "Not applicable", "failed": "Failed"}

Scores = Mapping[str, Mapping[str, Any]]  # Metrics by dataset.


def score_columns(first: str, datasets: Sequence[str]) -> list[Column]:
    return [label(first), *(Column(metric, name) for name in datasets for metric in METRICS)]


def score_cells(row: Scores, rivals: Sequence[Scores], before: Scores, dataset: str) -> list[Cell]:
    """Marks go by the printed digits, so that equal figures look equal."""
    if dataset not in row:
        return [number(None)] * len(METRICS)
    scored = [each[dataset] for each in rivals if dataset in each]

    def cell(metric: str) -> Cell:
        shown = round(row[dataset][metric], 2)
        best = len(scored) > 1 and shown == max(round(each[metric], 2) for each in scored)
        raised = (
            metric == "HOTA" and dataset in before and shown > round(before[dataset][metric], 2)
        )
        return replace(number(row[dataset][metric]), bold=best, underlined=raised)

    return [cell(metric) for metric in METRICS]


def shade(cells: Sequence[Cell], shaded: bool = True) -> list[Cell]:
    return [replace(cell, shaded=shaded) for cell in cells]


def _identity(step: StepRecord, record: StudyRecord) -> tuple[str, str]:
    """The table's file name and number. A step that the survey lacks goes by its position."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", step["name"])[:60].strip("_")
    if step["table"]:
        return f"{step['table']:02}_{name}", str(step["table"])
    position = [each["name"] for each in record["steps"]].index(step["name"]) + 1
    return f"step{position:02}_{name}".rstrip("_"), f"S{position}"


def scores_table(step: StepRecord, record: StudyRecord) -> Table:
    datasets, variants = record["datasets"], step["variants"]
    rivals = [row["results"] for row in variants]
    before = next((row["results"] for row in variants if row["name"] == step["incumbent"]), {})
    rows = []
    for row in variants:
        whole = "promoted_by_dataset" not in step and row["name"] == (
            step["promoted"] or step["incumbent"]
        )
        cells = [Cell(row["label"], shaded=whole)]
        for name in datasets:
            kept = whole or ("promoted_by_dataset" in step and kept_on(step, name) is row)
            cells += shade(score_cells(row["results"], rivals, before, name), kept)
        rows.append(cells)
    first = variants[0]["name"] == step["incumbent"]
    incumbent = "the first row" if first else f"the row {label_of(step, step['incumbent'])}"
    name, position = _identity(step, record)
    return Table(
        name,
        step["title"],
        score_columns("Variant", datasets),
        rows,
        [_decision(step), *step["notes"], *caveats(record)],
        _row_notes(step) + _edge_notes(step),
        position,
        shaded="what goes on to the next step",
        underlined=f"HOTA above the incumbent, {incumbent}" if before else "",
        bold=BEST,
    )


def _decision(step: StepRecord) -> str:
    """It names a row where it begins, or after a colon or a comma. A table has labels instead."""
    labels = {row["name"]: row["label"] for row in step["variants"]}
    names = "|".join(map(re.escape, labels))
    pattern = rf"(?:^|(?<=[:,] )|(?<= or ))({names})(?= is | on | or |, |\.$)"
    return re.sub(pattern, lambda found: labels[found[1]], step["decision"])


def _row_notes(step: StepRecord) -> list[str]:
    """Why cells are empty, with the rows that share a reason in one sentence."""
    labels: dict[tuple[str, str], list[str]] = {}
    for row in step["variants"]:
        if row["status"] in OBSTACLES:
            reasons = [(OBSTACLES[row["status"]], row["reason"] or "no reason given")]
        else:
            reasons = [(f"Left out on {name}", why) for name, why in row["not_applicable"].items()]
        for reason in reasons + [("Inert", "no track changes")] * (row["status"] == "inert"):
            labels.setdefault(reason, []).append(row["label"])
    notes = [f"{what} ({'; '.join(rows)}): {why}." for (what, why), rows in labels.items()]
    return notes + [note for row in step["variants"] for note in row["notes"]]


def _edge_notes(step: StepRecord) -> list[str]:
    labels: dict[str, list[str]] = {}
    for row in step["variants"]:
        if names := listed(name for name, result in row["results"].items() if result["edge"]):
            labels.setdefault(names, []).append(row["label"])
    return [
        f"Best on the edge of the grid on {names}: "
        f"{'every row' if len(rows) == len(step['variants']) else '; '.join(rows)}."
        for names, rows in labels.items()
    ]


def evidence_grid(
    results: Sequence[Mapping[str, Evidence | Result]], datasets: Sequence[str]
) -> tuple[list[Column], list[list[Cell]]]:
    """A row of cells for each result. A column that is empty throughout is left out."""
    columns, rows = [], [list[Cell]() for _ in results]
    for name in datasets:
        cells = [_evidence_cells(each.get(name)) for each in results]
        for title in cells[0]:
            if title == "Gain" or any(each[title].value != "" for each in cells):
                columns.append(Column(title, name))
                for row, each in zip(rows, cells, strict=True):
                    row.append(each[title])
    return columns, rows


def _evidence_cells(evidence: Evidence | None) -> dict[str, Cell]:
    found: Mapping[str, Any] = evidence or {}
    low, high = found.get("interval") or (None, None)
    verdict = found.get("verdict")
    clear = verdict in ABOVE_NOISE
    gain = number(found.get("gain"), signed=True)
    return {
        "Gain": replace(gain, bold=clear, tone=verdict if clear else None),
        "Rerun": number(found.get("rerun_gain"), signed=True),
        "Noise": number(found.get("noise")),
        "Low": number(low, signed=True),
        "High": number(high, signed=True),
        "Held-out": number(found.get("held_out_gain"), signed=True),
    }


def evidence_notes(record: StudyRecord) -> list[str]:
    return [EVIDENCE, *(note for info in record["data"].values() for note in info["notes"])]


def evidence_table(step: StepRecord, record: StudyRecord) -> Table | None:
    if not (variants := challengers(step)):
        return None
    columns, cells = evidence_grid([row["results"] for row in variants], record["datasets"])
    promoted = promoted_rows(step)
    name, position = _identity(step, record)
    return Table(
        f"{name}_evidence",
        f"{step['title']}: the evidence",
        [label("Variant"), label("Verdict"), *columns],
        [
            shade([Cell(row["label"]), word(row["verdict"]), *rest], row in promoted)
            for row, rest in zip(variants, cells, strict=True)
        ],
        [
            f"Gains in HOTA over the incumbent ({label_of(step, step['incumbent'])}).",
            *caveats(record),
        ],
        evidence_notes(record),
        f"{position}a",
        shaded="promoted" if promoted else "",
        bold=CLEAR,
    )


def commands_needed(step: StepRecord) -> list[str]:
    return list(dict.fromkeys(command for row in step["variants"] for command in row["commands"]))


def outcome(step: StepRecord) -> str:
    """The decision in a few words."""
    if promoted := promoted_rows(step):
        return listed((row["label"] for row in promoted), "or")
    return "no change" if challengers(step) else "not run"
