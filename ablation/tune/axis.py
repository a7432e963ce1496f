"""One searched setting: its values, however they are drawn."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ablation.trials.journal import distribution
from tracker.boxes import Array

DIGITS = 4  # Significant digits of a drawn number, so that a person can read the result.


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]

    @property
    def size(self) -> float:
        return len(self.values)

    def __contains__(self, value: object) -> bool:
        return value in self.values

    def at(self, quantiles: Array) -> list[Any]:
        """The values at these positions in [0, 1)."""
        return [self.values[i] for i in (quantiles * len(self.values)).astype(int).tolist()]

    def suggest(self, trial: Any, key: str) -> Any:
        return trial.suggest_categorical(key, self.values)

    def distribution(self) -> str:
        """In Optuna's JSON."""
        return distribution("Categorical", choices=self.values)


@dataclass(frozen=True)
class Interval:
    """Both ends belong to it."""

    low: float
    high: float
    whole: bool = False
    log: bool = False
    below: float = 0.0
    """Draws reach this far below `low` and then count as `low`. So a term whose weight of 0
    switches it off is really off in a share of the trials."""

    @property
    def size(self) -> float:
        return self.high - self.low + 1 if self.whole else math.inf

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def at(self, quantiles: Array) -> list[Any]:
        """The values at these positions in [0, 1)."""
        margin = 0.5 * self.whole  # Rounding would otherwise halve the chance of both ends.
        return self._between(self.low - self.below - margin, self.high + margin, quantiles)

    def spaced(self, count: int) -> list[Any]:
        """Evenly spaced values with both ends; one value is the middle."""
        quantiles = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
        return list(dict.fromkeys(self._between(self.low, self.high, quantiles)))

    def suggest(self, trial: Any, key: str) -> Any:
        draw = trial.suggest_int if self.whole else trial.suggest_float
        return self._settled(draw(key, self.low - self.below, self.high, log=self.log))

    def distribution(self) -> str:
        """In Optuna's JSON."""
        kind = "Int" if self.whole else "Float"
        return distribution(kind, low=self.low, high=self.high, log=self.log)

    def _between(self, low: float, high: float, quantiles: Array) -> list[Any]:
        values = low * (high / low) ** quantiles if self.log else low + (high - low) * quantiles
        return [self._settled(value) for value in values.tolist()]

    def _settled(self, value: float) -> float:
        rounded = round(value) if self.whole else float(f"{value:.{DIGITS}g}")
        return min(max(rounded, self.low), self.high)


Axis = Choice | Interval
