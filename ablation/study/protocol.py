"""What a study is to do: its settings, composed by Hydra and then checked."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from importlib import resources
from pathlib import Path
from typing import Any, cast

from ablation.data.sequence import Dataset
from ablation.settings import (
    blamed_on,
    configure,
    dataset_overrides,
    find,
    parse_overrides,
    read_settings,
    read_yaml,
)
from ablation.study.grid import Axis
from ablation.study.promotion import RULES
from ablation.study.steps import Step, checked, read_step
from ablation.trials.evaluator import SCORERS
from tracker.components import PARAMETERS
from tracker.config import Config
from tracker.errors import InputError, unknown
from tracker.parameters import choice, number, switch

SWEEPS = Path(str(resources.files("sweeps")))
GROUPS = ("study", "grid")
MOST_POINTS = 10**6
AXIS_FIELDS = {"key": str, "ladder": list, "points": int, "moves_with": list, "scores": bool}
CHECKS = {
    "path": choice(("greedy", "paper"), "Whose decisions are followed."),
    "rule": choice(("auto", *RULES), "What is promoted."),
    "tuning": choice(("per_dataset", "shared"), "Whether datasets share one point of the grid."),
    "tune_on": choice(("val", "train"), "The sequences that pick the point."),
    "scorer": choice(tuple(SCORERS), "What scores each trial."),
    "reruns": number(0, (0, 1000), "Reruns on jittered detections."),
    "removals": switch("Whether each promotion is removed from the final tracker in turn."),
    "seed": number(0, (0, 2**31), "Of the simulator and of the other orders."),
}


@dataclass(frozen=True)
class Settings:
    steps: list[str]
    start: str | None
    path: str
    rule: str
    tuning: str
    tune_on: str
    view: str
    scorer: str
    reruns: int
    removals: bool
    orders: int | list[list[str]]
    seed: int


@dataclass(frozen=True)
class Protocol:
    settings: Settings
    steps: tuple[Step, ...]
    axes: dict[str, Axis]
    overrides: dict[str, Any]  # Of the first tracker.
    config_dir: Path | None = None

    @property
    def points(self) -> int:
        return math.prod(min(axis.points, len(axis.ladder)) for axis in self.axes.values())

    @property
    def start_file(self) -> Path | None:
        start = self.settings.start
        if start is None:
            return None
        is_path = start.endswith((".yaml", ".yml"))
        return Path(start) if is_path else find("preset", start, self.config_dir)

    @property
    def may_link(self) -> bool:
        """Whether some tracker of the study can need AFLink's model."""
        changes = [variant.overrides for step in self.steps for variant in step.variants]
        changes += [self.overrides, read_settings(file) if (file := self.start_file) else {}]
        return any("aflink" in Config(each).needs() for each in changes)

    def first_tracker(self, dataset: Dataset) -> Config:
        if file := self.start_file:
            return configure(dataset, file, self.overrides, self.config_dir)
        return Config(dataset_overrides(dataset, self.config_dir)).replace(self.overrides)


def load_protocol(overrides: Iterable[str] = (), config_dir: Path | None = None) -> Protocol:
    """Overrides name either a setting of the study or one of its first tracker."""
    ours, tracker = _split(overrides)
    for group in GROUPS:
        if group in ours:
            find(group, str(ours[group]), config_dir)
    composed = _compose([text for text in overrides if _keys(text) <= ours.keys()], config_dir)
    # A study's file may leave out Hydra's `# @package _global_`.
    composed |= {key: value for key, value in composed.pop("study", {}).items() if key not in ours}
    axes = _axes(composed.pop("grid"))
    for key in tracker.keys() & axes.keys():
        raise InputError(f"{key} is tuned on the grid; change its ladder there instead")
    settings = _settings(composed)
    steps = tuple(read_step(find("step", name, config_dir), axes) for name in settings.steps)
    protocol = Protocol(settings, steps, axes, tracker, config_dir)
    if file := protocol.start_file:
        read_settings(file)  # A fault in it is found before the data is read.
    if protocol.points > MOST_POINTS:
        raise InputError(f"the grid has {protocol.points:,} points; the limit is {MOST_POINTS:,}")
    return protocol


def _keys(text: str) -> set[str]:
    return set(parse_overrides([text]))


def _split(overrides: Iterable[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    known = [*GROUPS, *(each.name for each in fields(Settings))]
    values = parse_overrides(overrides)
    ours = {key: values[key] for key in values if key in known or key.startswith("grid.")}
    tracker = {key: values[key] for key in values if key not in ours}
    for key in (key for key in tracker if "." not in key):
        raise unknown("setting", key, known)
    Config(tracker)
    return ours, tracker


def _compose(overrides: list[str], config_dir: Path | None) -> dict[str, Any]:
    import yaml
    from hydra import compose, initialize_config_dir
    from hydra.core.config_store import ConfigStore
    from hydra.errors import HydraException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    # The user's folder comes first, so that their files win; the primary file must be in no other.
    primary = read_yaml(SWEEPS / "run.yaml") | {"hydra": {"searchpath": ["pkg://sweeps"]}}
    ConfigStore.instance().store(name="motablate", node=primary)
    try:
        with initialize_config_dir(str((config_dir or SWEEPS).resolve()), version_base="1.3"):
            composed = OmegaConf.to_container(compose("motablate", overrides), resolve=True)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        cause = " ".join(str(error).split("\n\n")[0].split())
        raise InputError(f"cannot compose the settings: {cause}") from None
    return cast(dict[str, Any], composed)


def _axes(grid: object) -> dict[str, Axis]:
    if not (isinstance(grid, dict) and grid):
        raise InputError("the grid has no axes")
    axes = {}
    for name, content in grid.items():
        with blamed_on(f"grid.{name}"):
            given = checked(content, AXIS_FIELDS)
            if "key" not in given or not given.get("ladder"):
                raise InputError("an axis needs a key and a ladder of values")
            key = given["key"]
            values = {Config({key: value})[key] for value in given["ladder"]}
            if not PARAMETERS[key].bounds or None in values:
                raise InputError(f"{key} is not a number; compare its values as variants of a step")
            points = number(0, (1, MOST_POINTS), "").check(
                "points", given.get("points", len(values))
            )
            moves_with = tuple(map(str, given.get("moves_with", ())))
            axes[key] = Axis(tuple(sorted(values)), points, moves_with, given.get("scores", False))
    return axes


def _settings(given: Mapping[str, Any]) -> Settings:
    known = [each.name for each in fields(Settings)]
    for key in given.keys() - known:
        raise unknown("setting", key, known)
    values = {**given, **{key: check.check(key, given[key]) for key, check in CHECKS.items()}}
    values["steps"] = _names("steps", given["steps"])
    values["view"] = str(given["view"])
    values["start"] = None if given["start"] is None else str(given["start"])
    if isinstance(given["orders"], list):
        values["orders"] = [_names("an order", each) for each in given["orders"]]
        if any(sorted(order) != sorted(values["steps"]) for order in values["orders"]):
            raise InputError("orders: each must list all of the study's steps, as [[b,a]] does")
    else:
        values["orders"] = number(0, (0, 100), "").check("orders", given["orders"])
    if values["reruns"] == 1:
        raise InputError("reruns is 1; a standard deviation needs 2 or more, and 0 does without")
    return Settings(**values)


def _names(what: str, given: object) -> list[str]:
    names = [str(each) for each in (given if isinstance(given, list) else [given])]
    if len(set(names)) < len(names):
        raise InputError(f"{what}: {max(names, key=names.count)} is listed twice")
    return names
