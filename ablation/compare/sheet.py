"""A short report: a few sentences, tables and charts, as one page and as files for a paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from ablation.files import write_file
from ablation.report import wording
from ablation.report.page import render
from ablation.report.table import Table
from ablation.report.writers import replace_files, write_tables
from ablation.study.records import StudyRecord

PAGE = "report.html"


@dataclass(frozen=True)
class Sheet:
    title: str
    headline: str
    warnings: Sequence[str]
    tables: Sequence[Table]
    command: str
    charts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Under each caption, SVG by file name."""

    def write(self, folder: Path) -> None:
        write_tables(folder / "tables", self.title, self.tables)
        if figures := {f"{n}.svg": svg for each in self.charts.values() for n, svg in each.items()}:
            replace_files(folder / "figures", figures)
        write_file(folder / PAGE, render("sheet.html", title=self.title, sheet=self))


def caveats(record: Mapping[str, Any]) -> list[str]:
    """Of a record whose `simulated` and `data` are as a study's."""
    return wording.caveats(cast(StudyRecord, record))


def tuning_sentence(settings: Mapping[str, Any], result: Mapping[str, Any], unit: str) -> str:
    """How each row was tuned, for each `unit` or for all at once."""
    axes = wording.listed(result["surface"]["axes"])
    where = "the training sequences" if settings["tune_on"] == "train" else "the scored sequences"
    each = f"one point for every {unit}" if settings["tuning"] == "shared" else f"for each {unit}"
    return f"Every row is tuned on {result['trials']} points of {axes}, {each}, on {where}."
