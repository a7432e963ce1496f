"""A plug-in, the trackers to try it on and the data: all checked before any trial runs."""

import hashlib
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ablation.compare.entrants import Entrant, component_of, entrants, key_of, without_steps
from ablation.settings import parse_overrides, provided_inputs, require_inputs, tuning_overlap
from ablation.study.plan import Plan, make_plan
from ablation.study.source import Source
from tracker.components import COMPONENTS
from tracker.config import Config
from tracker.errors import InputError, unknown
from tracker.parameters import Parameter
from tracker.plugins.source import PluginFile, read_plugin

SETTINGS = ("grid", "tuning", "tune_on", "view", "scorer", "reruns", "seed")
MOST_COMBINATIONS = 256
CURVE_POINTS = 7


@dataclass(frozen=True)
class Pair:
    """One baseline's configurations by dataset, without and with the plug-in."""

    baseline: Entrant
    without: dict[str, Config]
    with_it: dict[str, Config]


@dataclass(frozen=True)
class Tryout:
    file: PluginFile
    study: Plan  # It has the data, the grid and the settings, and no steps.
    pairs: list[Pair]
    own: dict[str, list[Any]]  # The values that are tried for the plug-in's parameters,
    curves: dict[str, list[Any]]  # and those that are plotted.
    arguments: list[str]

    @property
    def name(self) -> str:
        return Path(self.file).stem

    @property
    def command(self) -> str:
        return shlex.join(["motablate", "try", *self.arguments])

    @property
    def default_folder(self) -> Path:
        digest = hashlib.sha256(repr((self.command, self.study.data_hash)).encode()).hexdigest()
        return Path("runs", f"try-{self.name}-{digest[:6]}")

    @property
    def purpose(self) -> str:
        """A folder takes newer results of this plug-in on this data, and nothing else."""
        return f"try {self.name} {self.study.data_hash}"

    @property
    def trials(self) -> int:
        """About so many."""
        protocol = self.study.protocol
        scans = sum(len(axis.scan()) for axis in protocol.axes.values())
        row = scans + protocol.points + 1 + protocol.settings.reruns
        own = 3 * math.prod(map(len, self.own.values())) + sum(map(len, self.curves.values()))
        return (2 * row + own) * len(self.pairs) * len(self.study.datasets)


def plan_tryout(
    path: Path,
    source: Source,
    on: Sequence[str] | None,
    overrides: Sequence[str],
    config_dir: Path | None = None,
) -> Tryout:
    file, baselines = read_plugin(path), entrants(on, config_dir)
    component, declared = component_of(file), file.plugin.parameters
    mine = [text for text in overrides if key_of(text).removeprefix(f"{component}.") in declared]
    rest = [text for text in overrides if text not in mine]
    of_study = without_steps(rest)
    for key in map(key_of, rest):
        name = key.removeprefix(f"{component}.")
        if "." not in name and name not in (*SETTINGS, *COMPONENTS):
            raise unknown("setting", name, [*declared, *SETTINGS])
    given = {key.rpartition(".")[2]: value for key, value in parse_overrides(mine).items()}
    fixed, own, curves = _values(declared, given)

    def prefixed(values: Mapping[str, Any]) -> dict[str, Any]:
        return {f"{component}.{name}": value for name, value in values.items()}

    study = _moving_with(component, make_plan(_on_unseen_frames(source), of_study, config_dir))
    pairs = [_pair(each, file, prefixed({"file": file} | fixed), study) for each in baselines]
    for each in (each for each in baselines if isinstance(each.file, Path)):
        study.notes.extend(tuning_overlap(Path(each.file), study.datasets.values()))
    options = ["--on", ",".join(on)] if on else []
    options += ["--config-dir", str(config_dir)] if config_dir else []
    arguments = [str(path), *study.source.options(), *options, *overrides]
    return Tryout(file, study, pairs, prefixed(own), prefixed(curves), arguments)


def _on_unseen_frames(source: Source) -> Source:
    """The benchmarks' usual detector was trained on the first half of each MOT17 sequence."""
    resolved = source.resolved()
    return resolved if source.split or resolved.split != "survey" else replace(source, split="half")


def _moving_with(component: str, study: Plan) -> Plan:
    """On any grid, a window that follows the main cost follows the plug-in too."""
    axes = {
        key: replace(axis, moves_with=(*axis.moves_with, component))
        for key, axis in study.protocol.axes.items()
        if "main." in axis.moves_with
    }
    return replace(study, protocol=replace(study.protocol, axes=study.protocol.axes | axes))


def _pair(baseline: Entrant, file: PluginFile, settings: Mapping[str, Any], study: Plan) -> Pair:
    pair, protocol = Pair(baseline, {}, {}), study.protocol
    for name, dataset in study.datasets.items():
        without = pair.without[name] = baseline.on(dataset, protocol.overrides, protocol.config_dir)
        if file.plugin.kind == "command":  # It replaces the baseline.
            without = Entrant("", "", file).on(dataset, protocol.overrides, protocol.config_dir)
        pair.with_it[name] = without.replace(settings)
        for part in (dataset, *([study.training[name]] if study.training else [])):
            require_inputs(pair.without[name], part, scored=part is dataset)
            if file.plugin.embeddings and "embeddings" not in provided_inputs(part):
                remedy = study.source.provide("embeddings", part)
                raise InputError(f"{file} needs embeddings, which {part.name} lacks: {remedy}")
    return pair


def _values(
    declared: Mapping[str, Parameter], given: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, list[Any]], dict[str, list[Any]]]:
    """The fixed parameters, the values to try for the others, and the values to plot."""
    fixed, listed = {}, {}
    for name, value in given.items():
        values = value if isinstance(value, list) and value else [value]
        checked = sorted({declared[name].check(name, each) for each in values})
        fixed[name] = checked[0]
        if len(checked) > 1:
            listed[name] = checked
    free = {name: each for name, each in declared.items() if each.search and name not in given}
    count = 5 if len(free) == 1 else 3 if len(free) <= 3 else 2
    own = {name: _spread(each, count) for name, each in free.items()} | listed
    if (total := math.prod(map(len, own.values()))) > MOST_COMBINATIONS:
        raise InputError(
            f"the parameters have {total:,} combinations, and the limit is {MOST_COMBINATIONS}; "
            f"fix some, as in {next(iter(own))}=VALUE, or search them with `motablate tune`"
        )
    return fixed, own, {name: _spread(each, CURVE_POINTS) for name, each in free.items()} | listed


def _spread(parameter: Parameter, count: int) -> list[Any]:
    """Evenly over its range, ends included; by ratio where it spans two orders of magnitude."""
    low, high = parameter.search
    values = (np.geomspace if 0 < 100 * low <= high else np.linspace)(low, high, count)
    return sorted({round(v) if parameter.kind is int else float(f"{v:.6g}") for v in values})
