"""A search space: which settings vary around a tracker, and its random and grid points."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ablation.tune.axis import Axis, Choice, Interval
from tracker.config import Config
from tracker.errors import InputError

Point = dict[str, Any]

DRAWN_AT_ONCE = 256


@dataclass(frozen=True)
class Space:
    """It is conditional: an axis counts at a point only if its setting can act there."""

    base: Config
    axes: Mapping[str, Axis]

    def acting(self, point: Point, config: Config | None = None) -> Point:
        """The part of a point that acts. `config` is the point's tracker, where that is at hand."""
        parts = (self.base.replace(point) if config is None else config).nested()
        return {key: value for key, value in point.items() if _is_in(key, parts)}

    def start(self) -> list[Point]:
        """The untuned tracker as a first point, if it lies in the space."""
        point = self.acting({key: self.base[key] for key in self.axes}, self.base)
        return [point] if all(value in self.axes[key] for key, value in point.items()) else []

    def random(self, seed: int) -> Iterator[Point]:
        """Endless, so a longer search begins with the trials of a shorter one."""
        generator = np.random.default_rng(seed)
        while True:
            quantiles = generator.random((len(self.axes), DRAWN_AT_ONCE))
            columns = [axis.at(quantiles[i]) for i, axis in enumerate(self.axes.values())]
            yield from (
                dict(zip(self.axes, row, strict=True)) for row in zip(*columns, strict=True)
            )

    def probes(self) -> Iterator[Config]:
        """Enough random trackers for every setting that can act to do so in one."""
        return map(self.base.replace, itertools.islice(self.random(seed=0), DRAWN_AT_ONCE))

    def grid(self, most: int) -> list[Point]:
        """Each distinct point once: every choice, and as many levels of each interval as fit."""
        counts = {k: len(a.values) if isinstance(a, Choice) else 1 for k, a in self.axes.items()}
        if (least := math.prod(counts.values())) > most:
            raise InputError(
                f"this grid has {least:,} points or more, and --trials is {most:,}; "
                "raise that, or use another --sampler"
            )
        while fitting := [
            key
            for key, count in counts.items()
            if count < self.axes[key].size
            and math.prod(counts.values()) // count * (count + 1) <= most
        ]:
            counts[min(fitting, key=counts.__getitem__)] += 1
        levels = [
            axis.spaced(counts[key]) if isinstance(axis, Interval) else axis.values
            for key, axis in self.axes.items()
        ]
        rows = itertools.product(*levels)
        points = (self.acting(dict(zip(self.axes, row, strict=True))) for row in rows)
        return list({repr(point): point for point in points}.values())

    def suggest(self, trial: Any) -> Point:
        """Ask an Optuna trial only for what can act, given its answers so far.

        Choices come first and one by one, because they decide what else there is to ask.
        """
        point: Point = {}
        while True:
            parts = self.base.replace(point).nested()
            unasked = [key for key in self.axes if key not in point and _is_in(key, parts)]
            if not unasked:
                return point
            choices = [key for key in unasked if isinstance(self.axes[key], Choice)]
            point |= {key: self.axes[key].suggest(trial, key) for key in choices[:1] or unasked}


def _is_in(key: str, parts: Mapping[str, Mapping[str, Any]]) -> bool:
    component, _, name = key.rpartition(".")
    return name in parts.get(component, ())
