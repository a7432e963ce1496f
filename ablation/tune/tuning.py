"""A tuning run from plan to folder: the searches, their held-out score, and the files."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

import xxhash

from ablation import settings
from ablation.files import check_folder, claim_folder, write_file, write_json
from ablation.scoring.counts import Counts, pool
from ablation.trials.folder import lock
from ablation.trials.journal import JOURNAL, write_journal
from ablation.trials.listing import write_listing
from ablation.trials.runner import Runner
from ablation.trials.thin import why_thin
from ablation.tune.axis import Interval
from ablation.tune.plan import Plan
from ablation.tune.search import Search, listed_trials, run_searches
from ablation.tune.space import Point
from tracker.errors import InputError
from tracker.parameters import spelled

FORMAT = 1
RESULT = "tune.json"
SHARED = "all-datasets"

Scores = dict[str, dict[str, float]]
"""Metrics by dataset."""


class Result(TypedDict):
    """tune.json, as docs/tuning.md describes it."""

    format: int
    simulated: bool
    tracker: str
    sampler: str
    seed: int
    trials: int
    failed: int
    datasets: dict[str, dict[str, Any]]
    cross_validated: Scores | None
    in_sample: Scores
    untuned: Scores
    params: Point
    importances: dict[str, float]
    folds: list[dict[str, Any]]
    notes: list[str]


@contextmanager
def tuning_folder(plan: Plan, out: Path) -> Iterator[None]:
    """Hold a folder that is new, or has a search of the same tracker on the same data."""
    claim_folder(out, _purpose(plan))
    with lock(out):
        yield


def forecast(plan: Plan, runner: Runner, out: Path) -> tuple[int, float]:
    """The trials still to run, and their seconds. Random points stand in for those of TPE."""
    check_folder(out, _purpose(plan))
    count = runner.count_missing(listed_trials(plan))
    seconds = runner.estimate(listed_trials(plan))
    if plan.request.sampler == "tpe":
        return plan.total, seconds / max(count, 1) * plan.total
    return count, seconds


def tune(plan: Plan, runner: Runner, out: Path) -> Result:
    from ablation.tune.importance import importances

    overall, *by_fold = searches = run_searches(plan, runner)
    _write_trials(plan, overall, out)
    for search in searches:
        if all(search.errors):
            raise InputError(f"every trial failed, the first with {search.errors[0]}")
    best = overall.points[overall.best()]
    winners = [search.points[search.best()] for search in by_fold]
    result = Result(
        format=FORMAT,
        simulated=any(dataset.simulated for dataset in plan.datasets),
        tracker=plan.request.file.stem,
        sampler=plan.request.sampler,
        seed=plan.request.seed,
        trials=plan.trials,
        failed=len(runner.failures),
        datasets=_described(plan),
        cross_validated=_held_out(plan, runner, winners) if winners else None,
        in_sample=_scores(plan, runner, best),
        untuned=_scores(plan, runner, {}),
        params=best,
        importances=importances(plan.space, overall),
        folds=[
            {"held_out": sorted("/".join(each) for each in fold), "params": winner}
            for fold, winner in zip(plan.folds, winners, strict=True)
        ],
        notes=list(_notes(plan, runner, best)),
    )
    _write_best(plan, result, out / "best")
    _write_journal(plan, searches, out / JOURNAL)
    write_json(out / RESULT, result)
    return result


def caveats(result: Result) -> Iterator[str]:
    """What to bear in mind when reading its scores."""
    yield from result["notes"]
    if result["cross_validated"] is None:
        yield "No cross-validation: that takes two folds, and so two sequences or groups."
    if _mean_hota(result["untuned"]) > _mean_hota(result["cross_validated"] or result["in_sample"]):
        yield "The untuned tracker scores higher: this search found no reason to change it."
    yield "In-sample scores are on the frames that chose the settings; expect less on new ones."


def _mean_hota(scores: Scores) -> float:
    return sum(each["HOTA"] for each in scores.values()) / len(scores)


def _purpose(plan: Plan) -> str:
    data = sorted(
        (
            each.name,
            each.rules,
            [(s.hashes["truth"], s.hashes["detections"]) for s in each.sequences],
        )
        for each in plan.datasets
    )
    return f"tune {FORMAT} {plan.request.file.stem} {xxhash.xxh3_64_hexdigest(repr(data).encode())}"


def _described(plan: Plan) -> dict[str, dict[str, Any]]:
    return {
        dataset.name: {
            "split": dataset.split,
            "det": dataset.det,
            "rules": dataset.rules,
            "view": plan.request.view,
            "sequences": [sequence.name for sequence in dataset.sequences],
        }
        for dataset in plan.datasets
    }


def _counts(plan: Plan, runner: Runner, point: Point, full: bool) -> dict[str, tuple[Counts, ...]]:
    outcomes = runner.run(target.trial(point, full) for target in plan.targets)
    for outcome in outcomes:
        if outcome.error:
            raise InputError(
                f"the tracker failed at {point or 'its own settings'}: {outcome.error}"
            )
    return {t.dataset.name: o.counts for t, o in zip(plan.targets, outcomes, strict=True)}


def _scores(plan: Plan, runner: Runner, point: Point) -> Scores:
    counts = _counts(plan, runner, point, full=True)
    return {name: pool(each).metrics() for name, each in counts.items()}


def _notes(plan: Plan, runner: Runner, best: Point) -> Iterator[str]:
    yield from settings.tuning_overlap(plan.request.file, plan.datasets)
    if plan.request.view == "all":  # One class's counts leave out the other classes' boxes.
        counts = _counts(plan, runner, best, full=True)
        for target in plan.targets:
            metrics = [each.metrics() for each in counts[target.dataset.name]]
            boxes = [round(each["CLR_TP"] + each["CLR_FP"]) for each in metrics]
            yield from why_thin(target.dataset, target.base.replace(best), boxes)


def _held_out(plan: Plan, runner: Runner, winners: list[Point]) -> Scores:
    """Each sequence as tracked by the winner of the search that did not see it, pooled."""
    counts = [_counts(plan, runner, winner, full=False) for winner in winners]
    return {
        dataset.name: pool(
            of_fold[dataset.name][number]
            for number, sequence in enumerate(dataset.sequences)
            for fold, of_fold in zip(plan.folds, counts, strict=True)
            if (dataset.name, sequence.name) in fold
        ).metrics()
        for dataset in plan.datasets
    }


def _write_trials(plan: Plan, search: Search, out: Path) -> None:
    """A setting that does not act in a trial has an empty cell."""
    names = [f"HOTA {dataset.name}" for dataset in plan.datasets] * (len(plan.targets) > 1)

    def row(number: int, point: Point) -> list[object]:
        values = (point.get(key, "") for key in plan.space.axes)
        cells = [spelled(each) if isinstance(each, bool | None) else each for each in values]
        error, scores = search.errors[number], [search.scores[number], *search.by_dataset[number]]
        return [number, *cells, *("" if error else s for s in scores[: 1 + len(names)]), error]

    header = ["trial", *plan.space.axes, "HOTA", *names, "error"]
    write_listing(out, header, itertools.starmap(row, enumerate(search.points)))


def _write_best(plan: Plan, result: Result, folder: Path) -> None:
    about = {"simulated": result["simulated"], "tuned_on": settings.frames_of(plan.datasets)}
    bases = {target.dataset.name: target.base for target in plan.targets}
    if len(bases) > 1:  # The same tracker without any dataset's own filters.
        bases[SHARED] = settings.load_config(plan.request.file).replace(plan.request.fixed)
    for name, base in bases.items():
        text = settings.config_text(base.replace(result["params"]), about)
        write_file(folder / f"{name}.yaml", text)


def _write_journal(plan: Plan, searches: list[Search], path: Path) -> None:
    named = {f"fold {n}" if n else "all": searches[n].history() for n in range(plan.searches)}
    intervals = {key: axis for key, axis in plan.space.axes.items() if isinstance(axis, Interval)}
    write_journal(path, named, {key: axis.distribution() for key, axis in intervals.items()})
