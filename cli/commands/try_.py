"""`motablate try`: does my component help?"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import options
from cli.progress import Progress, Scheduler, TimeLimit, seconds

if TYPE_CHECKING:
    from ablation.compare.sheet import Sheet

app = typer.Typer()


@app.command("try")
def try_(
    file: Annotated[Path, typer.Argument(help="Your plug-in.", metavar="FILE.py")],
    overrides: options.Overrides = None,
    data: options.DataOrSimulated = None,
    dataset: options.DatasetNames = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: options.Det = None,
    rules: options.Rules = None,
    on: Annotated[
        list[str] | None,
        typer.Option(
            help="Presets or YAML files. Default: bytetrack,botsort,ocsort.", metavar="PRESET,..."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Default: a folder under runs/.", metavar="DIR")
    ] = None,
    config_dir: options.ConfigDir = None,
    workers: options.Workers = None,
    fresh: options.Fresh = False,
    time_limit: TimeLimit = None,
    scheduler: Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Does my component help? Tune trackers with and without it, and weigh the gain.

    On the benchmarks the split defaults to half. Settings: tuning, tune_on, view, grid, scorer,
    reruns, seed, any of the tracker's, and the plug-in's own: weight=0.5 fixes one.
    """
    limit = seconds(time_limit)
    from ablation.files import claim_folder
    from ablation.study.source import Source
    from ablation.trials.folder import lock
    from ablation.trials.runner import Runner
    from ablation.tryout.plan import plan_tryout
    from ablation.tryout.sheet import tryout_sheet
    from ablation.tryout.tryout import run_tryout

    source = Source(data, tuple(dataset or ()), split, sequences, det, rules)
    tryout = plan_tryout(file, source, on, overrides or [], config_dir)
    folder, scorer = out or tryout.default_folder, tryout.study.protocol.settings.scorer
    claim_folder(folder, tryout.purpose)
    with lock(folder), Progress(folder) as bar:
        bar.stage("Starting", tryout.trials)
        with Runner(
            folder, workers=workers, fresh=fresh, scorer=scorer, scheduler=scheduler,
            time_limit=limit, progress=bar.advance,
        ) as runner:  # fmt: skip
            record = run_tryout(tryout, folder, runner, bar.stage)
        sheet = tryout_sheet(record)
        sheet.write(folder)
    if as_json:
        print(json.dumps(record, indent=1))
    else:
        _show(sheet, folder)


def _show(sheet: "Sheet", folder: Path) -> None:
    from ablation.compare.sheet import PAGE
    from cli import sheets, terminal

    for warning in sheet.warnings:
        terminal.say(warning, "yellow")
    scores, evidence = sheet.tables
    sheets.show(scores)
    sheets.explain(*scores.caption, *scores.notes)
    sheets.show(evidence)
    sheets.explain(*evidence.notes)
    terminal.say(f"\n{sheet.headline}", "bold")
    terminal.say("The plots, and the table as LaTeX:")
    terminal.say_command(str(folder / PAGE))
    terminal.say_command(str(folder / "tables" / "ablation.tex"))
