"""The searches: one on all sequences, and one for each fold without that fold's."""

import itertools
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ablation.scoring.counts import hota_of
from ablation.trials.outcome import Outcome
from ablation.trials.runner import WINDOW, Runner
from ablation.trials.trial import Trial
from ablation.tune.plan import Plan
from ablation.tune.space import Point
from tracker.boxes import Array

TPE_BATCH = 8
"""TPE is asked for this many points at once, whatever the workers, and told of them in order."""


@dataclass
class Search:
    """Its trials in order. A score is HOTA on the sequences that it may see; NaN if it failed."""

    points: list[Point] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)  # The mean over datasets.
    by_dataset: list[list[float]] = field(default_factory=list)
    errors: list[str | None] = field(default_factory=list)

    def best(self) -> int:
        """The first of the highest. At least one trial must have a score."""
        return int(np.nanargmax(self.scores))

    def history(self) -> list[tuple[Point, float | None]]:
        pairs = zip(self.points, self.scores, strict=True)
        return [(point, None if math.isnan(score) else score) for point, score in pairs]


@dataclass(frozen=True)
class Round:
    """Some points, each scored as every search would see it."""

    points: list[Point]
    errors: list[str | None]
    by_dataset: Array  # (points, searches, datasets); NaN where a search sees none of a dataset
    scores: Array  # (points, searches)

    def add_to(self, search: Search, number: int, rows: slice = slice(None)) -> None:
        search.points += self.points[rows]
        search.errors += self.errors[rows]
        search.scores += self.scores[rows, number].tolist()
        if number == 0:
            search.by_dataset += self.by_dataset[rows, number].tolist()


def run_searches(plan: Plan, runner: Runner) -> list[Search]:
    """The search on all sequences first, then each fold's."""
    searches = [Search() for _ in range(1 + len(plan.folds))]
    if plan.request.sampler == "tpe":
        _run_tpe(plan, runner, searches)
        return searches
    points = listed_points(plan)
    while some := list(itertools.islice(points, WINDOW // len(plan.targets))):
        scored = _score(plan, runner, some)
        for number, search in enumerate(searches):
            scored.add_to(search, number)
    return searches


def listed_points(plan: Plan) -> Iterator[Point]:
    """The grid, or else random points after the untuned tracker."""
    drawn = itertools.chain(plan.space.start(), plan.space.random(plan.request.seed))
    return itertools.islice(plan.grid or drawn, plan.trials)


def listed_trials(plan: Plan) -> Iterator[Trial]:
    return (target.trial(point) for point in listed_points(plan) for target in plan.targets)


def _run_tpe(plan: Plan, runner: Runner, searches: list[Search]) -> None:
    """The searches advance together. Resuming asks again, and finds the answers in the store."""
    import optuna

    studies = [_tpe_study(plan) for _ in searches]
    for done in range(0, plan.trials, TPE_BATCH):
        size = min(TPE_BATCH, plan.trials - done)
        asked = [[study.ask() for _ in range(size)] for study in studies]
        scored = _score(plan, runner, [plan.space.suggest(t) for some in asked for t in some])
        for number, (study, search) in enumerate(zip(studies, searches, strict=True)):
            scored.add_to(search, number, slice(number * size, (number + 1) * size))
            for trial, score in zip(asked[number], search.scores[done:], strict=True):
                if math.isnan(score):
                    study.tell(trial, state=optuna.trial.TrialState.FAIL)
                else:
                    study.tell(trial, score)


def _tpe_study(plan: Plan) -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=plan.request.seed, multivariate=True, group=True, constant_liar=True
        )
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point in plan.space.start():
        study.enqueue_trial(point)
    return study


def _score(plan: Plan, runner: Runner, points: list[Point]) -> Round:
    """Run each point once on every sequence; a fold then pools only those that it may see."""
    trials = [[target.trial(point) for point in points] for target in plan.targets]
    flat = runner.run(itertools.chain(*trials))
    outcomes = [flat[start : start + len(points)] for start in range(0, len(flat), len(points))]
    errors = [next((o.error for o in row if o.error), None) for row in zip(*outcomes, strict=True)]
    visible = [_visible(plan, number) for number in range(len(plan.targets))]
    by_dataset = np.stack([_hota(*pair) for pair in zip(outcomes, visible, strict=True)], axis=-1)
    has_some = np.array([each.any(axis=1) for each in visible]).T
    scores = by_dataset.mean(axis=-1, where=has_some)
    acting = [plan.space.acting(p, t.config) for p, t in zip(points, trials[0], strict=True)]
    return Round(acting, errors, by_dataset, scores)


def _visible(plan: Plan, target: int) -> Array:
    """(searches, sequences): whether that search may see that sequence of this dataset."""
    dataset = plan.targets[target].dataset
    names = [(dataset.name, sequence.name) for sequence in dataset.sequences]
    return np.array([[name not in fold for name in names] for fold in (frozenset(), *plan.folds)])


def _hota(outcomes: list[Outcome], visible: Array) -> Array:
    """(outcomes, searches)"""
    scores = np.full((len(outcomes), len(visible)), np.nan)
    if good := [i for i, outcome in enumerate(outcomes) if not outcome.error]:
        vectors = np.array([outcomes[i].vectors for i in good])
        pooled = [vectors[:, mask].sum(axis=1) for mask in visible]
        scores[good] = hota_of(np.stack(pooled, axis=1))
    return scores
