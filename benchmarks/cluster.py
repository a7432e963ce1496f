"""Throughput of one and of two Dask workers on this machine, beside threads.

    python -m benchmarks.cluster [--trials 1000]

It also prints the coordinator's CPU time for each trial, and so the cores that it can keep busy.
"""

import argparse
import os
import tempfile
import time
import warnings
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ablation.data.sequence import Dataset
from ablation.data.simulate import simulate_dataset
from ablation.trials.runner import Runner
from ablation.trials.trial import Trial
from tests.trials.local_cluster import LocalCluster
from tracker.config import Config
from tracker.jit import cache_root

WARM_UP = 100


def trials(dataset: Dataset, count: int, start: float) -> list[Trial]:
    limits = np.linspace(0.5, 0.9, count)
    return [Trial(Config({"main.limit": x, "start.score": start}), dataset) for x in limits]


def throughput(label: str, dataset: Dataset, count: int, home: Path, **options: Any) -> float:
    with Runner(home / label, fresh=True, **options) as runner:
        runner.run(trials(dataset, WARM_UP, 0.6))
        wall, cpu = time.perf_counter(), time.process_time()
        outcomes = runner.run(trials(dataset, count, 0.7))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    each = fmean(outcome.seconds for outcome in outcomes)
    line = f"{label}: {count / wall:.1f} trials a second, {1000 * each:.1f} ms each"
    if "scheduler" in options:
        line += (
            f"; coordinator {1000 * cpu / count:.2f} ms, enough for {each * count / cpu:.0f} cores"
        )
    print(line)
    return count / wall


def main() -> None:
    import distributed

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    count = parser.parse_args().trials
    dataset = simulate_dataset("sim-crowd", embedding_width=0)
    print("Three simulated crowds of 300 frames.")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        home = Path(folder)
        (home / "compiled").symlink_to(cache_root() / "compiled")
        os.environ["MOTABLATE_CACHE"] = folder
        one, two = (throughput(f"threads, {n}", dataset, count, home, workers=n) for n in (1, 2))
        print(f"threads: two give {two / one:.2f} times one")
        rates = []
        with LocalCluster(home) as cluster:
            for n in (1, 2):
                cluster.add_worker()
                with distributed.Client(cluster.address) as client:
                    client.wait_for_workers(n, timeout=120)
                rates += [throughput(f"Dask, {n}", dataset, count, home, scheduler=cluster.address)]
        print(f"Dask: two give {rates[1] / rates[0]:.2f} times one")


if __name__ == "__main__":
    main()
