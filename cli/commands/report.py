"""`motablate report`: a study's tables, figures and page."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def report(
    study_dir: Annotated[Path, typer.Argument(help="The folder that `motablate run` wrote.")],
) -> None:
    """Build a study's tables, figures and report.html again, also while it runs."""
    from ablation.report.answer import summary
    from ablation.report.build import build_report
    from ablation.study.records import opened_study

    page = build_report(study_dir)
    with opened_study(study_dir) as record:
        for paragraph in summary(record):
            print(textwrap.fill(paragraph, 100, subsequent_indent="  "))
    print(f"\nPage:    {page}\nTables:  {study_dir / 'tables'}\nFigures: {study_dir / 'figures'}")
