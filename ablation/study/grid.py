"""The thresholds that every row is tuned on.

An axis is a long ladder of values, of which a grid takes a window. The window moves with the scale
of the cost and with the detector's scores; its size never does, so all rows get the same budget.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ablation.data.sequence import Dataset
from tracker.boxes import Array
from tracker.config import Config

SCAN_POINTS = 11
PLATEAU_HOTA = 0.25  # About the noise of a score on the benchmarks.

Axes = dict[str, list[Any]]
Point = dict[str, Any]


@dataclass(frozen=True)
class Axis:
    ladder: tuple[float, ...]
    points: int
    moves_with: tuple[str, ...] = ()  # Prefixes of the keys that change its scale.
    scores: bool = False  # Whether its values are detection scores.

    def moves(self, before: Config, after: Config) -> bool:
        """Whether this change of the tracker calls for another window."""
        old, new = before.effective(), after.effective()
        changed = [key for key in {*old, *new} if old.get(key) != new.get(key)]
        return self.points < len(self.ladder) and any(
            k.startswith(self.moves_with) for k in changed
        )

    def scan(self) -> list[float]:
        """Where the ladder is sampled to place the window."""
        return list(self.ladder[:: max(math.ceil(len(self.ladder) / SCAN_POINTS), 2)])

    def around(self, value: float) -> list[float]:
        """The scanned value nearest to this one, and its neighbours."""
        index = _nearest(self.scan(), value)
        return self.scan()[max(index - 1, 0) : index + 2]

    def centre(self, values: Sequence[float], scores: Array) -> float:
        """The middle of the scanned values that score about as well as the best one.

        The best alone is mostly luck, but it is kept inside the window: a gentle slope is not.
        """
        rungs = range(len(self.ladder))
        positions = np.interp(values, self.ladder, rungs)
        middle = np.average(positions, weights=np.exp((scores - scores.max()) / PLATEAU_HOTA))
        best, reach = positions[scores == scores.max()].mean(), max(self.points - 3, 0) / 2
        return float(np.interp(np.clip(middle, best - reach, best + reach), rungs, self.ladder))

    def window(self, centre: float) -> list[float]:
        position = np.interp(centre, self.ladder, range(len(self.ladder)))
        first = math.floor(position + 1 - self.points / 2)
        first = max(min(first, len(self.ladder) - self.points), 0)
        return list(self.ladder[first : first + self.points])

    def placed(self, centre: float, before: list[float]) -> list[float]:
        """The window in use stays while the centre is well inside it, so that rows compare."""
        inside = len(before) > 2 and before[1] < centre < before[-2]
        return before if inside else self.window(centre)

    def suited_to(self, datasets: Iterable[Dataset]) -> "Axis":
        """Swap a ladder of scores for quantiles where too few rungs lie among the real scores."""
        if not self.scores:
            return self
        scores = np.concatenate(
            [each.video.detections.scores for dataset in datasets for each in dataset.sequences]
        )
        if not len(scores):
            return self
        low, high = np.quantile(scores, [0.01, 0.99])
        if sum(low <= value < high for value in self.ladder) >= len(self.ladder) / 2:
            return self
        quantiles = np.quantile(scores, np.linspace(0, 0.8, len(self.ladder)))
        # Rounded down, since a threshold lets only higher scores pass.
        rungs = sorted({math.ceil(value * 1e4 - 1) / 1e4 for value in quantiles})
        return replace(self, ladder=tuple(max(rung, 0.0) for rung in rungs))


def points_of(axes: Mapping[str, Sequence[Any]]) -> list[Point]:
    """Every point, the last axis varying fastest."""
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def edges(axes: Axes, surface: Sequence[float]) -> list[str]:
    """The axes on which an end is better than everything inside."""
    cube = np.reshape(surface, [len(values) for values in axes.values()])
    return [
        key
        for position, (key, values) in enumerate(axes.items())
        if len(values) > 2 and np.moveaxis(cube, position, 0)[1:-1].max() < cube.max()
    ]


def _nearest(values: Sequence[float], value: float) -> int:
    return int(np.abs(np.subtract(values, value)).argmin())
