"""A very large study on a tiny sequence, so that the harness is what is measured.

    python -m benchmarks.scale [--trials 100000]

It prints the peak memory, the cost of a trial at a tenth of the size and at the whole, the time
to resume from the folder alone, and how many trials a second the coordinator can take.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from ablation.data.simulate import simulate_dataset, write_simulated
from ablation.trials.folder import stored_trials
from ablation.trials.runner import Runner
from ablation.trials.trial import Trial
from tracker.config import Config
from tracker.jit import cache_root

ROWS = 3  # Of the step kalman_state.


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(*args: object) -> Cost:
    """One whole process."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "cli", *map(str, args)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def arguments(command: str, trials: int, home: Path) -> list[object]:
    if command == "tune":
        return ["tune", "--preset", "bytetrack", "--sampler", "random", "--trials", trials]
    side = math.ceil(math.sqrt(trials / ROWS))
    grid = {
        "match": {"key": "main.limit", "ladder": np.linspace(0.3, 0.95, side).tolist()},
        "start": {"key": "start.score", "ladder": np.linspace(0.3, 0.8, side).tolist()},
    }
    (home / "grid").mkdir(exist_ok=True)
    (home / "grid" / "wide.yaml").write_text(yaml.safe_dump(grid))
    return ["run", "--config-dir", home, "grid=wide", "steps=[kalman_state]"]


def report(command: str, trials: int, home: Path) -> None:
    out = home / "out"
    costs = []
    for size in (60, 60, trials // 10, trials):  # The first compiles; the second is the start-up.
        shutil.rmtree(out, ignore_errors=True)
        call = [*arguments(command, size, home), "--data", home / "tiny", "--out", out]
        costs.append((measure(*call), stored_trials(out)))
        shutil.rmtree(cache_root() / "trials")
    (out / "trials.csv").unlink()  # So that it is not simply found finished.
    resumed = measure(*call)
    _, (start_up, few), *large = costs
    for cost, count in large:
        each = 1000 * (cost.cpu - start_up.cpu) / (count - few)
        print(f"{command}: {count:,} trials, {each:.2f} ms of CPU each, {cost.megabytes:.0f} MB")
    print(f"{command}: resumed in {resumed.wall:.1f} s, {resumed.cpu:.1f} s of CPU")


def report_coordinator(trials: int, home: Path) -> None:
    """The main thread makes, keys, sends and stores the trials; no worker can do that for it."""
    dataset = simulate_dataset("sim-dance", sequences=1, frames=20, embedding_width=0)
    made = (Trial(Config({"main.limit": x}), dataset) for x in np.linspace(0.3, 0.95, trials))
    began = time.thread_time()
    with Runner(home / "coordinator") as runner:
        count = sum(1 for _ in runner.stream(made))
    print(f"coordinator: {count / (time.thread_time() - began):,.0f} trials a second of its CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as folder:
        home, compiled = Path(folder), cache_root() / "compiled"
        (home / "compiled").symlink_to(compiled)
        os.environ["MOTABLATE_CACHE"] = folder
        tiny = simulate_dataset("sim-dance", sequences=1, frames=20, embedding_width=0)
        write_simulated(tiny, home / "tiny")
        print("One simulated sequence of 20 frames.")
        for command in ("run", "tune"):
            report(command, trials, home)
        report_coordinator(trials // 10, home)


if __name__ == "__main__":
    main()
