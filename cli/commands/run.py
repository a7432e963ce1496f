"""`motablate run`: the study."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli import options
from cli.progress import Progress, Scheduler, TimeLimit, duration, seconds

if TYPE_CHECKING:
    from ablation.study.plan import Plan
    from ablation.study.records import StepRecord, StudyRecord

app = typer.Typer()


@app.command()
def run(
    overrides: options.Overrides = None,
    data: options.DataOrSimulated = None,
    dataset: options.DatasetNames = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: options.Det = None,
    rules: options.Rules = None,
    out: Annotated[
        Path | None, typer.Option(help="The study folder. Default: under runs/.", metavar="DIR")
    ] = None,
    config_dir: options.ConfigDir = None,
    workers: options.Workers = None,
    fresh: options.Fresh = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what can run, and how long it takes.")
    ] = False,
    time_limit: TimeLimit = None,
    scheduler: Scheduler = None,
) -> None:
    """Run the ablation study: try each component in turn, and keep those that help.

    Settings: steps, start, path, rule, tuning, tune_on, view, grid, scorer, reruns, removals,
    orders, seed. For example: motablate run start=botsort path=greedy grid=fine
    """
    limit = seconds(time_limit)
    from ablation.files import check_folder
    from ablation.study.folder import PURPOSE, earlier_study
    from ablation.study.plan import make_plan
    from ablation.study.source import Source

    if out:
        check_folder(out, PURPOSE)  # Before the data is read, which can take a while.
    source = Source(data, tuple(dataset or ()), split, sequences, det, rules)
    plan = make_plan(source, overrides or [], config_dir)
    folder = out or plan.default_folder
    earlier_study(folder, plan)
    machine = {"workers": workers, "scheduler": scheduler, "scorer": plan.protocol.settings.scorer}
    if dry_run:
        _rehearse(plan, folder, machine)
    else:
        _perform(plan, folder, machine | {"fresh": fresh, "time_limit": limit})


def _perform(plan: "Plan", folder: Path, machine: dict[str, Any]) -> None:
    from ablation.files import claim_folder
    from ablation.study.folder import PURPOSE, REPORT, earlier_study, is_complete
    from ablation.study.records import failures
    from ablation.trials.folder import lock
    from cli import study_tables as tables
    from cli import terminal

    claim_folder(folder, PURPOSE)
    with lock(folder):
        record = earlier_study(folder, plan)
        if record and not machine["fresh"] and is_complete(record, folder, plan):
            print("This study is finished; --fresh runs it again.", file=sys.stderr)
            for step in record["steps"]:
                _show(step, record)
        else:
            record = _study(plan, folder, machine)
    if not record["steps"]:
        tables.print_head(record)
    tables.print_ending(record)
    terminal.say("\nTrackEval gives the same scores for the final tracks. The full report:")
    terminal.say_command(str(folder / REPORT))
    for failure in failures(record):
        print(f"error: {failure}", file=sys.stderr)
    raise typer.Exit(1 if failures(record) else 0)


def _study(plan: "Plan", folder: Path, machine: dict[str, Any]) -> "StudyRecord":
    from ablation.study.plan import forecast, total_trials
    from ablation.study.study import Study
    from ablation.study.walk import StudyFailed
    from ablation.trials.runner import Runner

    try:
        with Progress(folder) as bar, Runner(folder, progress=bar.advance, **machine) as runner:
            bar.stage("Starting", total_trials(plan, forecast(plan, runner)))
            record = Study(plan, folder, runner, bar.stage, _show).run()
    except StudyFailed as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None
    return record


def _show(step: "StepRecord", record: "StudyRecord") -> None:
    from cli import study_tables as tables

    if step is record["steps"][0]:
        tables.print_head(record)
    tables.print_step(step, record)


def _rehearse(plan: "Plan", folder: Path, machine: dict[str, Any]) -> None:
    from ablation.study.plan import forecast, seconds_for, total_trials
    from ablation.trials.runner import Runner
    from cli import study_tables as tables
    from cli import terminal

    with Runner(fresh=True, **machine) as runner:
        steps = forecast(plan, runner)
        times = [seconds_for(each, plan, runner) for each in steps]
    rows = [
        [
            str(each.step.table or ""),
            each.step.name,
            f"{sum(not row.obstacle() for row in each.rows)} of {len(each.rows)}",
            f"{each.trials:,}",
            duration(time),
        ]
        for each, time in zip(steps, times, strict=True)
    ]
    for note in plan.notes:
        terminal.say(note, "yellow")
    headers = ["table", "step", "rows that can run", "trials", "time"]
    terminal.print_table(f"A study on {', '.join(plan.datasets)}", headers, rows, left=(0, 1))
    tables.print_obstacles(
        (f"{each.step.name}/{row.variant.name}", obstacle[1], row.commands(plan.source.provide))
        for each in steps
        for row in each.rows
        if (obstacle := row.obstacle())
    )
    total = total_trials(plan, steps)
    time = sum(times) * total / max(sum(each.trials for each in steps), 1)
    terminal.say(
        f"\nWith the baseline and the checks, about {total:,} trials and {duration(time)}; less "
        f"where trials are stored, more where promotions slow the tracker. It would write {folder}."
    )
