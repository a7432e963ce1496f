"""Clocks, the inputs that the benchmarks share, and how a figure is reported."""

import functools
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from ablation.data.load import load_dataset
from ablation.data.sequence import Dataset
from benchmarks.peers import SETS

MOTABLATE = str(Path(sys.executable).with_name("motablate"))
CROWD = "simulated crowd"
THREE_SETS = list(SETS)[:3]


class Figure(NamedTuple):
    what: str
    measured: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "×"

    @property
    def missed(self) -> bool:
        return not (self.at_least or -inf) <= self.value <= (self.at_most or inf)

    def __str__(self) -> str:
        sign, bound = ("≥", self.at_least) if self.at_least else ("≤", self.at_most)
        target = f"{sign} {bound:g}{self.unit}{' MISSED' * self.missed}" if bound else ""
        value = f"{self.value:.3g}" if self.value < 1000 else f"{self.value:,.0f}"
        return f"| {self.what} | {self.measured} | {value}{self.unit} | {target} |"


def faster(what: str, ours: float, theirs: float, at_least: float | None = None) -> Figure:
    return Figure(what, f"{shown(ours)} against {shown(theirs)}", theirs / ours, at_least)


def slower(what: str, this: float, base: float, at_most: float | None = None) -> Figure:
    return Figure(what, f"{shown(this)} against {shown(base)}", this / base, at_most=at_most)


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def cpu_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The least of some runs, which leaves out compiling and cold caches."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


# A child's peak memory starts from its parent's, so a small process stands in between.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(done.returncode)
"""


def process(*command: Any, repeats: int = 1, code: int = 0, cache: Path | None = None) -> Usage:
    """What a whole process takes; of several runs, the least."""
    environment = os.environ | ({"MOTABLATE_CACHE": str(cache)} if cache else {})
    runs = []
    for _ in range(repeats):
        meter = [sys.executable, "-S", "-c", _METER, *map(str, command)]
        done = subprocess.run(meter, capture_output=True, text=True, env=environment, check=False)
        if done.returncode != code:
            raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stderr[-2000:]}")
        runs.append([float(word) for word in done.stdout.split()])
    return Usage(*map(min, zip(*runs, strict=True)))


@dataclass(eq=False)
class Bench:
    """The real data, and a scratch folder for simulated data and for outputs."""

    data: Path
    scratch: Path
    folders: int = 0

    def new_folder(self) -> Path:
        self.folders += 1
        return self.scratch / f"out{self.folders}"

    def crowd(self, frames: int = 3315, people: int = 200, area: int = 1, width: int = 0) -> Path:
        """A simulated crowd; by default of the size of MOT20-05."""
        root = self.scratch / f"crowd-{frames}-{people}-{area}-{width}"
        if not root.exists():
            size = ["--frames", frames, "--people", people, "--area", area]
            rest = ["--sequences", 1, "--embedding-width", width, "--no-train"]
            process(
                MOTABLATE, "data", "simulate", "--out", root, "--dataset", "sim-crowd", *size, *rest
            )
        return root

    def source(self, name: str) -> tuple[Path, str, str]:
        """The root, dataset and split of one of `SETS`, or of the crowd."""
        return (self.crowd(), "sim-crowd", "all") if name == CROWD else (self.data, *SETS[name])

    def options(self, name: str) -> list[Any]:
        root, dataset, split = self.source(name)
        return ["--data", root, "--dataset", dataset, "--split", split]

    @functools.cache  # noqa: B019 (there is one bench, for the life of the process)
    def load(self, name: str) -> Dataset:
        root, dataset, split = self.source(name)
        return load_dataset(root, dataset, split=split)
