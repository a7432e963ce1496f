"""A stand-in for the Runner whose true scores are known, and a study on top of it.

`python -m tests.study.synthetic` prints the calibration table of docs/evidence.md.
"""

import zlib
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace

import numpy as np

from ablation.data.sequence import Dataset
from ablation.scoring import counts
from ablation.study.evidence import effective_sequences
from ablation.study.grid import Axis
from ablation.study.search import Entry, Search
from ablation.study.steps import Step, Variant
from ablation.study.walk import Walk
from ablation.trials.outcome import Outcome
from tracker.config import Config

KNOB = "kalman.centre_noise"  # Tells the variants apart: 1 is the incumbent.
IDLE = "kalman.size_noise"  # Changes nothing but the luck.
AXES = {
    "main.limit": Axis((0.65, 0.7, 0.75, 0.8, 0.85, 0.9), 6),
    "start.score": Axis((0.5, 0.6, 0.7, 0.8, 0.9), 5),
}
WEIGHTS = {
    2: (13000, 7000),
    3: (9000, 6000, 4000),
    7: (18581, 47557, 6917, 5325, 12839, 9436, 11642),  # MOT17's boxes
    25: tuple(int(each) for each in np.geomspace(1500, 25000, 25)),
}
NOISE = 0.25  # Of a paired gain, as on the real data.


def vectors_of(boxes, hota, full=False):
    """Counts in which every box is found, so that the association alone sets HOTA."""
    boxes = np.asarray(boxes, float)[:, None]
    vectors = np.zeros((len(boxes), counts.HOTA_SIZE + full * (counts.EXTRA_SIZE + 1)))
    vectors[:, : counts.TP.stop] = boxes
    vectors[:, counts.ASS_A] = boxes * (np.asarray(hota)[:, None] / 100) ** 2
    return vectors


@dataclass
class World:
    """HOTA is a shallow bowl over the grid, plus a variant's effect, plus luck."""

    seed: int
    boxes: tuple
    gain: float = 0.0  # Of every variant, on average over all sequences that there could be.
    spread: float = 0.0  # Of that gain from one sequence to the next.
    lasting: float = 0.0  # Luck that jitter does not redraw, as a share of the rest.
    breaks: object = lambda trial: False
    asked: list = field(default_factory=list)

    def draw(self, *what):
        seed = [self.seed, zlib.crc32(repr(what).encode())]
        return np.random.default_rng(seed).normal(size=len(self.boxes))

    def scores(self, trial):
        config, name = trial.config, trial.dataset.name
        steps = (config["main.limit"] - 0.8) / 0.05, (config["start.score"] - 0.7) / 0.1
        hota = 60 - 0.3 * NOISE * (steps[0] ** 2 + steps[1] ** 2)
        if config[KNOB] != 1:
            hota = hota + self.gain + self.spread * self.draw(name, config[KNOB])
        luck = self.draw(name, config.key, trial.jitter)
        if self.lasting:
            luck = luck + self.lasting * self.draw(name, config.key)
        return hota + luck * NOISE * (effective_sequences(self.boxes) / 2) ** 0.5

    def run(self, trials):
        trials = list(trials)
        self.asked += trials
        return [self.outcome(trial) for trial in trials]

    def outcome(self, trial):
        if self.breaks(trial):
            return Outcome.failure("", RuntimeError("broken"))
        vectors = vectors_of(self.boxes, self.scores(trial), trial.full)
        return Outcome("", vectors, f"{trial.config.key}/{trial.jitter}", 0.0)


@cache
def dataset_of(name, count):
    video = SimpleNamespace(provides=set)
    return Dataset(name, tuple(SimpleNamespace(name=f"s{i}", video=video) for i in range(count)))


def search_in(world, names=("A",), axes=AXES, **options):
    datasets = {name: dataset_of(name, len(world.boxes)) for name in names}
    return Search(world, datasets, axes, dict.fromkeys(names, ()), reruns=6, **options)


def step_of(variants=1, own=None):
    rows = [Variant(f"v{i}", "", {KNOB: 2.0 + i}, own or {}) for i in range(variants)]
    return Step("step", "", (Variant("off", "", {KNOB: 1.0}), *rows))


def walk_in(search, rule="significant", **options):
    [baseline] = search.tune([Entry(dict.fromkeys(search.datasets, Config()))])
    return Walk(search, baseline.tuned, rule, **options)


def taken(world, step, rule="significant", names=("A",)):
    return walk_in(search_in(world, names), rule).take(step).record


def share_promoted(runs, sequences, variants=1, rule="significant", own=None, **world):
    worlds = (World(seed, WEIGHTS[sequences], **world) for seed in range(runs))
    return np.mean([bool(taken(w, step_of(variants, own), rule)["promoted"]) for w in worlds])


def coverage(runs, sequences, spread):
    covered = []
    for seed in range(runs):
        record = taken(World(seed, WEIGHTS[sequences], gain=1.0, spread=spread), step_of())
        if (interval := record["variants"][1]["results"]["A"]["interval"]) is None:
            return float("nan")
        covered.append(interval[0] <= 1.0 <= interval[1])
    return np.mean(covered)


if __name__ == "__main__":
    experiments = {
        "noise is called helpful": lambda n: share_promoted(400, n),
        "the same with lasting luck": lambda n: share_promoted(400, n, lasting=0.5),
        "any of 8 noise variants is": lambda n: share_promoted(200, n, 8),
        "5 × noise is found": lambda n: share_promoted(400, n, gain=5 * NOISE),
        "the interval covers, equal gains": lambda n: coverage(400, n, 0.0),
        "the interval covers, spread gains": lambda n: coverage(400, n, 1.5),
    }
    for name, experiment in experiments.items():
        print(f"{name:36}", *(f"{experiment(n):7.1%}" for n in WEIGHTS), flush=True)
