"""Builds a study's tables, figures and page from its study.json."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ablation.files import write_file
from ablation.report import answer, figures, kinds, step_tables, study_tables, survey, wording
from ablation.report.page import render
from ablation.report.path import latest, promoted_rows, promotions
from ablation.report.table import Table
from ablation.report.writers import replace_files, write_tables
from ablation.study.records import StepRecord, StudyRecord, opened_study


class Section(NamedTuple):
    """What the page shows of one step."""

    title: str
    outcome: str
    scores: Table
    evidence: Table | None
    commands: list[str]
    grids: list[Table]


def build_report(study_dir: Path) -> Path:
    """Write `tables/`, `figures/` and `report.html`, and return the page's path."""
    with opened_study(study_dir) as record:
        return _build(record, study_dir)


def _build(record: StudyRecord, study_dir: Path) -> Path:
    steps = [_section(step, record) for step in record["steps"]]
    comparisons = survey.compare(record)
    findings, by_kind = kinds.by_kind(record)
    data = study_tables.data_table(record)
    appendices = {
        "removals": study_tables.removals_table(record),
        "orders": study_tables.orders_table(record),
        "decisions": survey.decisions_table(comparisons, record),
        "gains": survey.gains_table(comparisons, record),
        "sequences": study_tables.sequences_table(record),
        "kinds": by_kind,
    }
    numbers = (f"A{index}" for index in count(1))
    closing = {
        "final": study_tables.final_table(record),
        "final_evidence": study_tables.final_evidence_table(record),
        **{key: each and replace(each, number=next(numbers)) for key, each in appendices.items()},
    }
    charts = {
        "steps": figures.steps_chart(record),
        "gains": figures.gains_chart(record),
        "all_gains": figures.gains_chart(record, every=True),
    }
    page = render(
        "report.html",
        **_opening(record),
        charts=charts,
        steps=steps,
        tables=closing | {"data": data},
        agreement=survey.summary(comparisons),
        findings=findings,
        sensitivity=figures.sensitivity_charts(record),
        final_grids=[figures.heat_map(name, result) for name, result in latest(record).items()],
    )
    tables = [data, *(t for step in steps for t in (step.scores, step.evidence)), *closing.values()]
    heading = ". ".join([wording.title(record), *wording.progress(record)])
    write_tables(study_dir / "tables", heading, [table for table in tables if table])
    pictures = {f"{name}.svg": str(chart.svg()) for name, chart in charts.items() if chart}
    replace_files(study_dir / "figures", pictures)
    write_file(study_dir / "report.html", page)
    return study_dir / "report.html"


def _opening(record: StudyRecord) -> dict[str, object]:
    return {
        "title": wording.title(record),
        "study": record,
        "warnings": [wording.SIMULATED] * record["simulated"] + wording.progress(record),
        "headline": answer.headline(record),
        "tracker": latest(record),
        "tally": answer.tally(record),
        "passed_over": answer.passed_over(record),
        "promotions": promotions(record),
        "choices": [
            (step, row)
            for step in record["steps"]
            for row in promoted_rows(step)
            if step["kind"] == "choose"
        ],
        "evidence_notes": step_tables.evidence_notes(record),
        "caveats": wording.selection(record) + wording.training_overlap(record) + record["notes"],
    }


def _section(step: StepRecord, record: StudyRecord) -> Section:
    return Section(
        step["title"],
        step_tables.outcome(step),
        step_tables.scores_table(step, record),
        step_tables.evidence_table(step, record),
        step_tables.commands_needed(step),
        figures.heat_maps(step),
    )
