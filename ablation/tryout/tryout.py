"""Tunes each baseline with and without the plug-in, and weighs the difference."""

import os
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ablation.compare.entrants import probe, require_success, tune_all
from ablation.data.sequence import Dataset
from ablation.files import write_json
from ablation.report.writers import replace_files
from ablation.settings import config_text
from ablation.study.comparison import results_of
from ablation.study.evidence import overall_verdict
from ablation.study.folder import TrialLog, dataset_info
from ablation.study.search import Arm, Entry, Runs, Search
from ablation.trials.trial import Trial, final_tracks
from ablation.tryout.plan import Pair, Tryout
from tracker.config import Config

RECORD = "try.json"
TIMINGS = 3
ENOUGH_SECONDS = 0.3

Record = dict[str, Any]
"""What try.json holds; docs/your-own-component.md describes it."""


def run_tryout(
    tryout: Tryout, out: Path, runner: Runs, announce: Callable[[str], None] = lambda label: None
) -> Record:
    """Writes the record, the trials and the tuned configurations."""
    search, pairs = tryout.study.search(runner), tryout.pairs
    announce(f"A first trial of {tryout.name}")
    probe(search, [Entry(pairs[0].with_it)])
    announce("Baselines")
    before = tune_all(search, [Entry(pair.without) for pair in pairs])
    announce(f"With {tryout.name}")
    related = tryout.file.plugin.kind != "command"
    entries = [
        Entry(pair.with_it, tryout.own, found.tuned if related else {})
        for pair, found in zip(pairs, before, strict=True)
    ]
    after = tune_all(search, entries)
    announce("Sensitivity and time")
    log, rows, best = TrialLog(), [], dict[str, str]()
    for pair, without, with_it in zip(pairs, before, after, strict=True):
        name = pair.baseline.name
        log.add(name, "without", without)
        log.add(name, "with", with_it)
        rows.append(_compared(tryout, search, pair, without.tuned, with_it.tuned))
        best |= {f"{name}-{on}.yaml": config_text(t.config) for on, t in with_it.tuned.items()}
    record = _record(tryout, before[0].tuned, rows)
    log.write(out, record["simulated"])
    replace_files(out / "best", best)
    write_json(out / RECORD, record)
    return record


def _record(tryout: Tryout, any_arm: Arm, rows: list[Record]) -> Record:
    datasets, plugin = tryout.study.datasets, tryout.file.plugin
    settings = asdict(tryout.study.protocol.settings)
    return {
        "format": 1,
        "simulated": any(each.simulated for each in datasets.values()),
        "component": {
            "name": tryout.name,
            "kind": plugin.kind,
            "compiled": plugin.compiled,
            "tried": tryout.own,
        },
        "verdict": overall_verdict([each for row in rows for each in row["with"].values()]),
        "datasets": list(datasets),
        "baselines": rows,
        "data": {name: dataset_info(each, any_arm[name]) for name, each in datasets.items()},
        "settings": {k: settings[k] for k in ("tuning", "tune_on", "view", "scorer", "reruns")}
        | {"tracker": tryout.study.protocol.overrides},
        "notes": tryout.study.notes,
        "command": tryout.command,
    }


def _compared(tryout: Tryout, search: Search, pair: Pair, without: Arm, with_it: Arm) -> Record:
    def timed(arm: Arm, reference: Arm | None) -> Record:
        results = results_of(arm, search.datasets, reference, len(tryout.pairs) * len(arm))
        return {
            name: {**result, "ms_per_frame": ms_per_frame(search.datasets[name], arm[name].config)}
            for name, result in results.items()
        }

    results = timed(with_it, without)
    return {
        "name": pair.baseline.name,
        "label": pair.baseline.label,
        "verdict": overall_verdict(results.values()),
        "without": timed(without, None),
        "with": results,
        "sensitivity": {
            key: {name: _curve(search, name, with_it[name].config, key, values) for name in with_it}
            for key, values in tryout.curves.items()
        },
    }


def _curve(
    search: Search, dataset: str, config: Config, key: str, values: list[Any]
) -> list[tuple[float, float]]:
    """HOTA along one parameter, with everything else as it was tuned."""
    values = sorted({*values, config[key]})
    on, view = search.datasets[dataset], search.views[dataset]
    outcomes = search.runner.run(Trial(config.replace({key: v}), on, view=view) for v in values)
    for outcome in outcomes:
        require_success(outcome.error)
    return [(value, outcome.hota) for value, outcome in zip(values, outcomes, strict=True)]


def ms_per_frame(dataset: Dataset, config: Config) -> float:
    """CPU time of tracking and post-processing, while no trial runs: the least of a few passes."""
    final_tracks(dataset.sequences[0], config)  # It may have to compile.
    times: list[float] = []
    while len(times) < TIMINGS and sum(times) < ENOUGH_SECONDS:
        start = _cpu_seconds()
        for sequence in dataset.sequences:
            final_tracks(sequence, config)
        times.append(_cpu_seconds() - start)
    return 1000 * min(times) / sum(each.video.detections.n_frames for each in dataset.sequences)


def _cpu_seconds() -> float:
    """With that of the programs which this one has run."""
    return time.process_time() + os.times().children_user + os.times().children_system
