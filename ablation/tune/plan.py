"""Everything that a tuning run will do, checked before any of it starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ablation import settings
from ablation.data.sequence import Dataset
from ablation.data.usable import require_usable
from ablation.scoring.rules import View, view_of
from ablation.trials.evaluator import SCORERS
from ablation.trials.trial import Trial
from ablation.tune.axis import Axis, Choice
from ablation.tune.folds import Fold, make_folds
from ablation.tune.space import Point, Space
from ablation.tune.space_reader import axis_of_sweep, build_space, read_space
from tracker.components import PARAMETERS
from tracker.config import Config, dotted
from tracker.errors import InputError, unknown

SAMPLERS = ("tpe", "random", "grid")
DEFAULT_SPACE = "thresholds"
DEFAULT_TRIALS = 100
MOST_TRIALS = 1_000_000
OWN_KEYS = ("space", "folds", "groups", "seed", "view", "scorer")


@dataclass
class Request:
    """What the command line asks for. It needs no data, so a mistake in it is found at once."""

    file: Path
    sampler: str
    trials: int | None
    config_dir: Path | None = None
    fixed: dict[str, Any] = field(default_factory=dict)
    axes: dict[str, Axis | None] = field(default_factory=dict)
    folds: int = 5
    groups: list[list[str]] = field(default_factory=list)
    seed: int = 0
    view: str = "all"
    scorer: str = "compiled"

    def read(self, overrides: Iterable[str]) -> "Request":
        if self.sampler not in SAMPLERS:
            raise unknown("sampler", self.sampler, SAMPLERS)
        spaces, sweeps = [], {}
        for text in overrides:
            if text.startswith("space="):  # It may hold paths, which Hydra's grammar would not.
                spaces += text.removeprefix("space=").strip("[]").split(",")
            elif not (override := settings.parse_override(text)).is_sweep_override():
                self._set(override.key_or_group, override.value())
            elif override.key_or_group in OWN_KEYS:
                raise InputError(f"{override.key_or_group} takes one value; write a list as [a,b]")
            else:
                sweeps[override.key_or_group] = override
        base = settings.load_config(self.file).replace(self.fixed)
        names = [name.strip() for name in spaces] or ([] if sweeps else [DEFAULT_SPACE])
        named = read_space(names, base, self.config_dir)
        self.axes = {key: axis for key, axis in named.items() if key not in self.fixed}
        self.axes |= {key: axis_of_sweep(key, base, sweep) for key, sweep in sweeps.items()}
        return self

    def _set(self, key: str, value: Any) -> None:
        if key in ("folds", "seed") and not (type(value) is int and 0 <= value < 2**32):
            raise InputError(f"{key} is {value!r}; expected a whole number, 0 or more")
        if key == "scorer" and value not in SCORERS:
            raise unknown("scorer", value, SCORERS)
        if key == "groups":
            self.groups = [[str(name) for name in _listed(group)] for group in _listed(value)]
        elif key in OWN_KEYS:
            setattr(self, key, value)
        elif "." in key or isinstance(value, dict):
            self.fixed |= dotted({key: value})
        else:
            raise unknown("setting", key, [*OWN_KEYS, *PARAMETERS])


@dataclass(frozen=True)
class Target:
    """A dataset, with the untuned tracker as it runs there."""

    dataset: Dataset
    base: Config
    view: View

    def trial(self, point: Point, full: bool = False) -> Trial:
        return Trial(self.base.replace(point), self.dataset, full=full, view=self.view)


@dataclass(frozen=True)
class Plan:
    request: Request
    targets: list[Target]
    space: Space
    folds: list[Fold]
    trials: int  # Of each search.
    grid: list[Point]  # Empty for the other samplers.

    @property
    def datasets(self) -> list[Dataset]:
        return [target.dataset for target in self.targets]

    @property
    def searches(self) -> int:
        """Random and grid points depend on no score, so there all folds share one search."""
        return 1 + len(self.folds) if self.request.sampler == "tpe" else 1

    @property
    def total(self) -> int:
        """The trials of all searches on all datasets."""
        return self.trials * self.searches * len(self.targets)


def make_plan(request: Request, datasets: Sequence[Dataset]) -> Plan:
    targets = []
    for dataset in datasets:
        require_usable(dataset)
        base = settings.configure(dataset, request.file, request.fixed, request.config_dir)
        settings.require_inputs(base, dataset)
        if "aflink" in (request.axes.get("post.link") or ()):
            settings.require_inputs(base.replace({"post.link": "aflink"}), dataset)
        targets.append(Target(dataset, base, view_of(dataset, request.view)))
    provided = set.intersection(*map(settings.provided_inputs, datasets))
    provided = provided.difference(*map(settings.leaked_inputs, datasets))
    space = build_space(targets[0].base, request.axes, provided)
    settings.warn_of_idle(request.fixed, space.probes())
    trials, grid = request.trials or DEFAULT_TRIALS, []
    if request.sampler == "grid":
        listed = all(isinstance(axis, Choice) for axis in space.axes.values())
        grid = space.grid(MOST_TRIALS if listed and not request.trials else trials)
        trials = len(grid)
    folds = make_folds(datasets, request.folds, request.groups)
    return Plan(request, targets, space, folds, trials, grid)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
