"""`motablate tune`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import options
from cli.progress import Progress, Scheduler, TimeLimit, duration, seconds

if TYPE_CHECKING:
    from ablation.tune.plan import Plan
    from ablation.tune.tuning import Result

app = typer.Typer()

METRICS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1")


@app.command()
def tune(
    data: options.Data,
    out: Annotated[Path, typer.Option(help="Folder for trials.csv and best/.", metavar="DIR")],
    overrides: options.Overrides = None,
    dataset: options.DatasetNames = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: options.Det = None,
    rules: options.Rules = None,
    preset: Annotated[str | None, typer.Option(help="The tracker to tune. Default: best.")] = None,
    config: Annotated[Path | None, typer.Option(help="Or its YAML.", metavar="FILE")] = None,
    trials: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="Of each search. Default: 100.")
    ] = None,
    sampler: Annotated[str, typer.Option(help="tpe, random or grid.")] = "tpe",
    config_dir: options.ConfigDir = None,
    workers: options.Workers = None,
    fresh: options.Fresh = False,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the time.")] = False,
) -> None:
    """Search a tracker's settings, and say by cross-validation what that is worth.

    By default it searches the main thresholds. space=joint searches the components too;
    'main.limit=interval(0.5,0.9)' or kalman.state=xyah,xywh search just those; main.limit=0.7
    fixes one. Also: folds=5 groups=\\[cam1*,cam2*] seed=0 view=all scorer=compiled.
    """
    from ablation.data.load import dataset_names, load_dataset
    from ablation.settings import tracker_file
    from ablation.trials.journal import JOURNAL
    from ablation.trials.runner import Runner
    from ablation.tune import tuning
    from ablation.tune.plan import Request, make_plan

    limit = seconds(time_limit)
    file = tracker_file(preset, config, config_dir)
    request = Request(file, sampler, trials, config_dir).read(overrides or ())
    datasets = [
        load_dataset(data, name, split=split, sequences=sequences, det=det, rules=rules)
        for name in dict.fromkeys(dataset or dataset_names(data, split))
    ]
    plan = make_plan(request, datasets)
    if dry_run:
        with Runner(out, workers=workers, fresh=fresh, scorer=request.scorer) as runner:
            count, time = tuning.forecast(plan, runner, out)
        _print_forecast(plan, count, time, runner.workers)
        return
    with tuning.tuning_folder(plan, out), Progress(out) as progress:
        progress.stage(f"Tuning {file.stem}", plan.total)
        with Runner(
            out,
            workers=workers,
            fresh=fresh,
            scorer=request.scorer,
            scheduler=scheduler,
            time_limit=limit,
            progress=progress.advance,
        ) as runner:
            result = tuning.tune(plan, runner, out)
    _print_scores(result)
    _print_settings(result)
    print(f"\nWrote trials.csv, tune.json and best/ (for `motablate track --config`) to {out}")
    print(f"Browse the trials: optuna-dashboard {shlex.quote(str(out / JOURNAL))}")
    if causes := list(runner.failures.values()):
        typer.echo(f"error: {len(causes):,} trials failed, the first with {causes[0]}", err=True)
        raise typer.Exit(1)


def _print_forecast(plan: "Plan", count: int, time: float, workers: int) -> None:
    print(f"Searching {', '.join(plan.space.axes)}")
    print(f"{plan.total:,} trials, at most {count:,} of them still to run", end=": ")
    print(f"about {duration(time)} on {workers} workers of this machine", end="")
    print(", plus TPE's own time." if plan.request.sampler == "tpe" else ".")


def _print_scores(result: "Result") -> None:
    from rich.text import Text

    from ablation.tune.tuning import caveats
    from cli.terminal import print_table, say

    simulated = " (simulated data)" * result["simulated"]
    folds = f", {len(result['folds'])} folds" * bool(result["folds"])
    title = f"{result['tracker']}: {result['trials']:,} {result['sampler']} trials{folds}"
    kinds = [
        (Text("cross-validated", "bold"), result["cross_validated"]),
        (Text("tuned, in-sample"), result["in_sample"]),
        (Text("untuned"), result["untuned"]),
    ]
    rows = [
        [name, dataset["rules"], label]
        + [f"{scores[name][m]:.2f}" if m in scores[name] else "" for m in METRICS]
        for name, dataset in result["datasets"].items()
        for label, scores in kinds
        if scores is not None
    ]
    print_table(title + simulated, ["dataset", "rules", "score", *METRICS], rows, left=(0, 1, 2))
    for caveat in caveats(result):
        say(caveat, "yellow")


def _print_settings(result: "Result") -> None:
    from cli.terminal import print_table
    from tracker.parameters import spelled

    shares, best = result["importances"], result["params"]
    rows = [
        [key, spelled(best[key]), f"{shares[key]:.0%}" if key in shares else "–"]
        for key in sorted(best, key=lambda key: -shares.get(key, -1))
    ]
    print_table("The best settings", ["setting", "best", "importance"], rows, left=(0, 1))
