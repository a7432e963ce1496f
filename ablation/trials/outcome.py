"""What a trial leaves behind."""

import math
from dataclasses import dataclass

import numpy as np

from ablation.scoring.counts import Counts
from tracker.boxes import Array


@dataclass(frozen=True, eq=False, slots=True)
class Outcome:
    """A trial that failed has an `error`, no counts, and NaN for its HOTA."""

    key: str
    vectors: Array  # float64 (sequences, n): each sequence's `Counts.vector`
    tracks_hash: str  # Equal for two trials exactly when they give the same tracks.
    seconds: float  # Tracking, post-processing and scoring, on the machine that ran it.
    error: str | None = None
    hota: float = math.nan  # Of the sequences pooled; the store saves working it out again.

    def __post_init__(self) -> None:
        if math.isnan(self.hota) and not self.error:
            object.__setattr__(self, "hota", self.pooled.hota)

    @classmethod
    def failure(cls, key: str, error: BaseException) -> "Outcome":
        return cls(key, np.empty((0, 0)), "", 0.0, f"{type(error).__name__}: {error}")

    @property
    def counts(self) -> tuple[Counts, ...]:
        """One for each sequence, in the dataset's order."""
        return tuple(Counts(vector) for vector in self.vectors)

    @property
    def pooled(self) -> Counts:
        return Counts(self.vectors.sum(axis=0))
