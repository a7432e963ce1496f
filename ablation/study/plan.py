"""A study that is checked and ready to run, and what it will cost."""

import hashlib
import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ablation.data.sequence import Dataset
from ablation.prepare.aflink import with_simulated_model
from ablation.scoring.rules import View, view_of
from ablation.settings import require_inputs, tuning_overlap
from ablation.study.checks import other_orders
from ablation.study.protocol import Protocol, load_protocol
from ablation.study.search import Runs, Search
from ablation.study.source import Source
from ablation.study.steps import Step
from ablation.study.walk import Row, rows_of
from ablation.trials.keys import code_version
from ablation.trials.runner import Runner
from ablation.trials.trial import Trial
from tracker.config import Config
from tracker.errors import InputError
from tracker.jit import source_hash

ENOUGH_DATASETS = 3
SHARE_PROMOTED = 0.4  # Of the steps; only for the estimate.


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    source: Source
    datasets: dict[str, Dataset]
    training: dict[str, Dataset] | None
    first: dict[str, Config]
    views: dict[str, View]
    notes: list[str]
    arguments: list[str]  # Of `motablate run`, without those that cannot change the result.

    def search(self, runner: Runs) -> Search:
        settings = self.protocol.settings
        return Search(
            runner,
            self.datasets,
            self.protocol.axes,
            self.views,
            settings.reruns,
            settings.tuning == "shared",
            self.training,
        )

    @property
    def orders(self) -> list[list[Step]]:
        settings = self.protocol.settings
        return other_orders(self.protocol.steps, settings.orders, settings.seed)

    @property
    def command(self) -> str:
        return shlex.join(["motablate", "run", *self.arguments])

    @property
    def default_folder(self) -> Path:
        """One for each command, so that another study does not replace this one's tables."""
        source = self.source
        name = (
            "-".join([*source.names, Path(str(source.split)).stem]) if source.root else "simulated"
        )
        name = re.sub(r"[^\w.-]+", "_", name)[:80]
        plain = not source.root and self.arguments == Source().resolved().options()
        return Path("runs", name if plain else f"{name}-{_digest(self.arguments)[:6]}")

    @property
    def data_hash(self) -> str:
        """Optional inputs are left out: a study goes on after `motablate prepare` adds some."""
        return _digest(
            [
                (name, each.name, dataset.rules, each.hashes["truth"], each.hashes["detections"])
                for name, dataset in sorted(self.datasets.items())
                for each in dataset.sequences
            ]
        )

    @property
    def fingerprint(self) -> str:
        """Of all that decides what is written."""
        data = [
            (d.name, d.split, d.seen_in_training, [(s.name, s.hashes) for s in d.sequences])
            for d in (*self.datasets.values(), *(self.training or {}).values())
        ]
        code = code_version(), source_hash(Path(__file__).resolve().with_name("study.py"))
        steps = self.protocol.steps  # They name their plug-ins; the keys also hold the text.
        keys = [Config(each.overrides).key for step in steps for each in step.variants]
        return _digest([self.data_hash, data, self.protocol, keys, self.first, self.views, code])


def make_plan(source: Source, overrides: Sequence[str], config_dir: Path | None = None) -> Plan:
    """Everything that can be wrong with the input is found here."""
    protocol, source = load_protocol(overrides, config_dir), source.resolved()
    settings, notes = protocol.settings, []
    if settings.rule == "auto":
        few = len(source.names) < ENOUGH_DATASETS
        settings = replace(settings, rule="significant" if few else "survey")
        if few:
            notes.append(
                "The rule is `significant`: on fewer than three datasets the survey's rule would "
                "promote noise most of the time. Pass rule=survey to use that one."
            )
    if settings.rule == "significant" and not settings.reruns:
        raise InputError("rule=significant needs reruns; leave out reruns=0, or pass rule=survey")
    datasets = source.load("val", settings.seed)
    training = source.load("train", settings.seed) if settings.tune_on == "train" else None
    if source.root is None and protocol.may_link:
        datasets = with_simulated_model(datasets, settings.seed)
        training = training and with_simulated_model(training, settings.seed)
    first = {name: protocol.first_tracker(dataset) for name, dataset in datasets.items()}
    views = {name: view_of(dataset, settings.view) for name, dataset in datasets.items()}
    for name, config in first.items():
        require_inputs(config, datasets[name])
        if training:
            require_inputs(config, training[name], scored=False)
    if protocol.start_file:
        notes += tuning_overlap(protocol.start_file, datasets.values())
    if any(dataset.simulated for dataset in datasets.values()):
        notes.insert(0, "The data is simulated: these scores say nothing about real footage.")
    own = ["--config-dir", str(config_dir)] if config_dir else []
    arguments = [*source.options(), *own, *overrides]
    protocol = replace(protocol, settings=settings)
    return Plan(protocol, source, datasets, training, first, views, notes, arguments)


@dataclass(frozen=True)
class Forecast:
    """One step, as if the first tracker came into it."""

    step: Step
    rows: list[Row]
    trials: int


def forecast(plan: Plan, runner: Runs) -> list[Forecast]:
    forecasts = []
    for step in plan.protocol.steps:
        rows = rows_of(step, plan.first, plan.search(runner))
        trials = sum(_trials_of(row, plan) * len(row.configs) for row in rows if row.to_run)
        forecasts.append(Forecast(step, rows, trials))
    return forecasts


def seconds_for(each: Forecast, plan: Plan, runner: Runner) -> float:
    """From a few measured trials. The runner must be fresh, or it would skip the stored ones."""
    trials = [
        Trial(config, (plan.training or plan.datasets)[name], view=plan.views[name])
        for row in each.rows
        if row.to_run
        for name, config in row.configs.items()
    ]
    return runner.estimate(trials) * each.trials / len(trials) if trials else 0.0


def total_trials(plan: Plan, forecasts: Sequence[Forecast]) -> int:
    """With the baseline and the checks. The exact number depends on what is promoted."""
    protocol = plan.protocol
    row = (protocol.points + 1 + protocol.settings.reruns) * len(plan.datasets)
    scans = sum(len(axis.scan()) for axis in protocol.axes.values()) * len(plan.datasets)
    removals = round(SHARE_PROMOTED * len(forecasts)) * protocol.settings.removals
    steps = sum(each.trials for each in forecasts) * (1 + len(plan.orders))
    return scans + row * (1 + removals) + steps


def _trials_of(row: Row, plan: Plan) -> int:
    axes, variant = plan.protocol.axes, row.variant
    name, config = next(iter(row.configs.items()))
    moved = [axis for axis in axes.values() if axis.moves(plan.first[name], config)]
    own = math.prod(axes[v].points if isinstance(v, str) else len(v) for v in variant.own.values())
    settling = sum(len(axis.scan()) for axis in moved) + bool(moved)
    settling += own * (3 if moved else 1) if variant.own else 0
    return settling + plan.protocol.points + 1 + plan.protocol.settings.reruns


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
