"""Tunes trackers with equal budgets. It knows nothing of steps, so any comparison can use it.

One tracker's search is a generator that yields the trials it needs next and is sent their outcomes.
`Search.tune` advances all searches together, so that each round is one large batch for the workers.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from ablation.data.sequence import Dataset
from ablation.scoring.rules import View
from ablation.study.evidence import held_out_points
from ablation.study.grid import Axes, Axis, Point, points_of
from ablation.trials.outcome import Outcome
from ablation.trials.trial import Trial
from tracker.boxes import Array
from tracker.config import Config

SETTLING_JITTER = 1
FIRST_RERUN_JITTER = 2
BATCH = 2**14  # Trials that exist at once: each holds kilobytes. A round of `grid=fine` about fits.


class Runs(Protocol):
    def run(self, trials: Iterable[Trial]) -> list[Outcome]: ...


class Logged(NamedTuple):
    """One trial, as trials.csv lists it."""

    dataset: str
    purpose: str  # probe, settle, grid, report or rerun
    jitter: int
    point: Point
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Tuned:
    """A tracker at its best point on one dataset."""

    config: Config
    own: Point  # Its own parameters, as they were settled.
    axes: Axes
    grid: list[Outcome]  # On the sequences that it was tuned on.
    best: int
    outcome: Outcome  # With every metric, on the scored sequences.
    reruns: Array  # (reruns, sequences, n)
    held_out: Array | None  # (sequences, n), each at the point that the others picked.

    @property
    def point(self) -> Point:
        return {key: self.config[key] for key in self.axes}


Arm = Mapping[str, Tuned]  # One tracker, tuned on each dataset.


@dataclass(frozen=True)
class Entry:
    """A tracker to be tuned, on the datasets for which it has a configuration."""

    configs: Mapping[str, Config]
    own: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values to try for its own parameters. An axis's key stands for that axis's window."""
    near: Arm = field(default_factory=dict)
    """The tracker that it was derived from. It takes over that grid where the scale is the same."""


@dataclass
class Found:
    """What came of an entry. After an error it has no results: a partial grid decides nothing."""

    tuned: dict[str, Tuned] = field(default_factory=dict)
    log: list[Logged] = field(default_factory=list)
    error: str | None = None

    @classmethod
    def carried(cls, arm: Arm) -> "Found":
        """A tracker that is tuned already."""
        log = [
            Logged(name, "grid", 0, tuned.own | point, outcome)
            for name, tuned in arm.items()
            for point, outcome in zip(points_of(tuned.axes), tuned.grid, strict=True)
        ]
        return cls(dict(arm), log)


MakeTrial = Callable[[], Trial]
Rounds = Generator[list[MakeTrial], list[Outcome], Any]


@dataclass
class Search:
    runner: Runs
    datasets: Mapping[str, Dataset]
    axes: Mapping[str, Axis]
    views: Mapping[str, View]
    reruns: int
    shared: bool = False  # One point for all datasets.
    training: Mapping[str, Dataset] | None = None  # Tune on these instead.
    _suited: dict[tuple[str, ...], dict[str, Axis]] = field(default_factory=dict, init=False)

    def tune(self, entries: Sequence[Entry]) -> list[Found]:
        results = [Found() for _ in entries]
        searches = {
            Tuning(self, entry, group, found).rounds(): found
            for entry, found in zip(entries, results, strict=True)
            for group in self.groups(entry.configs)
        }
        asked = {search: next(search) for search in searches}
        while asked:
            outcomes = self._run([each for ask in asked.values() for each in ask])
            answered = {search: [next(outcomes) for _ in ask] for search, ask in asked.items()}
            asked = {}
            for search, answers in answered.items():
                try:
                    asked[search] = search.send(answers)
                except StopIteration:
                    pass
                except TrialFailed as failure:
                    searches[search].error = str(failure)
        for entry, found in zip(entries, results, strict=True):
            found.tuned = {} if found.error else {name: found.tuned[name] for name in entry.configs}
        return results

    def _run(self, wanted: list[MakeTrial]) -> Iterator[Outcome]:
        for start in range(0, len(wanted), BATCH):
            yield from self.runner.run([make() for make in wanted[start : start + BATCH]])

    def groups(self, names: Iterable[str]) -> list[tuple[str, ...]]:
        """The datasets that must agree on one point."""
        return [tuple(names)] if self.shared else [(name,) for name in names]

    def axes_for(self, group: tuple[str, ...]) -> dict[str, Axis]:
        if group not in self._suited:
            datasets = [(self.training or self.datasets)[name] for name in group]
            self._suited[group] = {key: axis.suited_to(datasets) for key, axis in self.axes.items()}
        return self._suited[group]


class TrialFailed(Exception):
    pass


class Tuning:
    """The search for one entry on one group of datasets."""

    def __init__(self, search: Search, entry: Entry, group: tuple[str, ...], found: Found) -> None:
        self.search, self.entry, self.group, self.found = search, entry, group, found
        self.axes = search.axes_for(group)
        self.near = entry.near.get(group[0])

    def rounds(self) -> Rounds:
        moved = yield from self._moved_axes()
        own, centres = yield from self._settle(moved)
        axes = {key: self._window(key, centres.get(key)) for key in self.axes}
        points = [own | point for point in points_of(axes)]
        grids = yield from self._ask([("grid", 0, point) for point in points])
        best = int(_total(grids).argmax())
        seeds = range(FIRST_RERUN_JITTER, FIRST_RERUN_JITTER + self.search.reruns)
        last = yield from self._ask(
            [("report", 0, points[best]), *(("rerun", seed, points[best]) for seed in seeds)]
        )
        for name, (outcome, *reruns) in last.items():
            self.found.tuned[name] = Tuned(
                config=self.entry.configs[name].replace(points[best]),
                own=own,
                axes=axes,
                grid=grids[name],
                best=best,
                outcome=outcome,
                reruns=np.array([each.vectors for each in reruns]),
                held_out=None if self.search.training else _held_out(grids, name),
            )

    def _moved_axes(self) -> Rounds:
        """The axes whose window has to be placed anew."""
        if self.near is None:
            return [key for key, axis in self.axes.items() if axis.points < len(axis.ladder)]
        config = self.entry.configs[self.group[0]]
        moved = [key for key, axis in self.axes.items() if axis.moves(self.near.config, config)]
        if not moved:
            return []
        # What changes no track keeps the grid, or it could gain from the other window alone.
        probes = yield from self._ask([("probe", 0, {})])
        near = self.entry.near
        same = all(
            probe.tracks_hash == near[name].grid[near[name].best].tracks_hash
            for name, (probe,) in probes.items()
        )
        return [] if same else moved

    def _settle(self, moved: list[str]) -> Rounds:
        """The own parameters, and each moved axis's centre, all from one jittered copy."""
        # Later axes wait at mid-ladder. A low start threshold with too strict a match starts a
        # track from every detection, and one such trial can cost a hundred ordinary ones.
        ladders = {key: self.axes[key].ladder for key in moved[1:]}
        best: Point = {key: ladder[len(ladder) // 2] for key, ladder in ladders.items()}
        centres: dict[str, float] = {}
        # A first tracker's later axes can wait far from their best, so its first is scanned again.
        order = moved + moved[:1] if self.near is None and len(moved) > 1 else moved
        scans = [{key: self.axes[key].scan()} for key in order]
        for scan in [*scans, *filter(None, [self._own_axes()])]:
            if scan.keys() - moved:  # Own parameters can shift the scale too, as a weight does.
                scan |= {key: self.axes[key].around(best[key]) for key in moved[:1]}
            points = [best | point for point in points_of(scan)]
            scores = _total(
                (yield from self._ask([("settle", SETTLING_JITTER, p) for p in points]))
            )
            equals = np.flatnonzero(scores == scores.max())
            best = points[equals[len(equals) // 2]]
            for key in scan.keys() & moved:
                centres[key] = self.axes[key].centre([point[key] for point in points], scores)
        return {key: best[key] for key in self.entry.own}, centres

    def _window(self, key: str, centre: float | None) -> list[float]:
        axis, before = self.axes[key], self.near.axes[key] if self.near else []
        return (before or list(axis.ladder)) if centre is None else axis.placed(centre, before)

    def _own_axes(self) -> Axes:
        config = self.entry.configs[self.group[0]]
        return {
            key: self.axes[values].window(config[values]) if isinstance(values, str) else [*values]
            for key, values in self.entry.own.items()
        }

    def _ask(self, wanted: list[tuple[str, int, Point]]) -> Rounds:
        """Run each (purpose, jitter, point) on the group; returns the outcomes by dataset."""
        asked = [(name, *each) for name in self.group for each in wanted]
        outcomes = yield [partial(self._trial, *each) for each in asked]
        log = [Logged(*each, outcome) for each, outcome in zip(asked, outcomes, strict=True)]
        self.found.log += log
        for each in log:
            if each.outcome.error:
                raise TrialFailed(f"a trial on {each.dataset} failed: {each.outcome.error}")
        return {name: [each.outcome for each in log if each.dataset == name] for name in self.group}

    def _trial(self, name: str, purpose: str, jitter: int, point: Point) -> Trial:
        search = self.search
        scored = purpose in ("report", "rerun") or search.training is None
        return Trial(
            self.entry.configs[name].replace(point),
            (search.datasets if scored else search.training or {})[name],
            jitter=jitter,
            full=purpose == "report",
            view=search.views[name],
        )


def _surface(outcomes: list[Outcome]) -> Array:
    return np.array([outcome.hota for outcome in outcomes])


def _total(outcomes: Mapping[str, list[Outcome]]) -> Array:
    """Each point's HOTA, summed over the datasets."""
    return np.asarray(np.sum([_surface(each) for each in outcomes.values()], axis=0))


def _held_out(grids: Mapping[str, list[Outcome]], name: str) -> Array:
    vectors = np.array([outcome.vectors for outcome in grids[name]])
    elsewhere = sum(_surface(each) for other, each in grids.items() if other != name)
    return np.asarray(vectors[held_out_points(vectors, elsewhere), np.arange(vectors.shape[1])])
