"""`motablate compare`: trackers side by side."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import options
from cli.progress import Progress, Scheduler, TimeLimit, seconds

if TYPE_CHECKING:
    from ablation.compare.sheet import Sheet

app = typer.Typer()


@app.command()
def compare(
    data: options.Data,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            help="Folders of <sequence>.txt, and settings as key=value.",
            metavar="[RESULTS_DIR]... [OVERRIDE]...",
        ),
    ] = None,
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: Annotated[
        list[str] | None,
        typer.Option(help="Detections, or all. Default: yolox_x, or the only file.", metavar="A,B"),
    ] = None,
    rules: options.Rules = None,
    trackers: Annotated[
        list[str] | None,
        typer.Option(
            "--trackers",
            "--preset",
            help="Presets, YAML files, or .py files that declare a command. "
            "Default, without folders: bytetrack,botsort,ocsort.",
            metavar="A,B",
        ),
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Tune each on the same number of thresholds.")
    ] = False,
    view: Annotated[
        str | None, typer.Option(help="all: class-blind (default). mean, or one class.")
    ] = None,
    detections: Annotated[
        bool, typer.Option("--detections", help="Add COCO mAP and the confusion of classes.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="Also write a page, LaTeX and CSV here.", metavar="DIR")
    ] = None,
    config_dir: options.ConfigDir = None,
    workers: options.Workers = None,
    fresh: options.Fresh = False,
    time_limit: TimeLimit = None,
    scheduler: Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Detectors × trackers, or folders of results, side by side with paired intervals.

    Settings: reruns, scorer, any of the tracker's and, with --tune, tuning, tune_on and grid.
    """
    limit = seconds(time_limit)
    from ablation.compare.compare import RECORD, run_comparison
    from ablation.compare.plan import plan_comparison
    from ablation.compare.tables import comparison_sheet
    from ablation.files import claim_folder, write_json
    from ablation.study.source import Source
    from ablation.trials.folder import lock
    from ablation.trials.runner import Runner

    source = Source(data, (dataset,) if dataset else (), split, sequences, None, rules)
    arguments = [
        *(arguments or []),
        *([f"view={json.dumps(view, ensure_ascii=False)}"] if view else []),
    ]
    plan = plan_comparison(
        source, arguments, detectors=det, trackers=trackers, tune=tune,
        with_detections=detections, config_dir=config_dir,
    )  # fmt: skip
    if out:
        claim_folder(out, plan.purpose)
    with lock(out) if out else nullcontext(), Progress(out) as bar:
        if plan.trackers:
            bar.stage("Tracking", plan.trials)
        with Runner(
            out, workers=workers, fresh=fresh, scorer=plan.protocol.settings.scorer,
            scheduler=scheduler, time_limit=limit, progress=bar.advance,
        ) as runner:  # fmt: skip
            record = run_comparison(plan, runner, bar.stage)
        sheet = comparison_sheet(record)
        if out:
            write_json(out / RECORD, record)
            sheet.write(out)
    if as_json:
        print(json.dumps(record, indent=1))
    else:
        _show(sheet, out)


def _show(sheet: "Sheet", out: Path | None) -> None:
    from ablation.compare.sheet import PAGE
    from ablation.compare.tables import SEQUENCES
    from cli import sheets, terminal

    for table in sheet.tables:
        if table.name != SEQUENCES:
            sheets.show(table)
            sheets.explain(*(table.caption if table is sheet.tables[0] else ()), *table.notes)
    if out:
        terminal.say("\nThe page, which also has each sequence; LaTeX and CSV are in tables/:")
        terminal.say_command(str(out / PAGE))
