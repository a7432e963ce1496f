"""A trial's key: a hash of all that can change its outcome, and of nothing else."""

import functools
from pathlib import Path
from weakref import WeakKeyDictionary

import numba
import numpy as np
import xxhash

from ablation.data.sequence import Dataset
from ablation.trials import evaluator
from ablation.trials.trial import Trial
from tracker.jit import source_hash


@functools.cache
def code_version() -> str:
    """Of the engine, the post-processing and the scorers, and of what compiles them."""
    return f"{source_hash(Path(evaluator.__file__).resolve())}-{numba.__version__}-{np.__version__}"


class Keys:
    """Names, paths and inputs that a configuration does not use are not in its key."""

    def __init__(self, scorer: str) -> None:
        self._code = code_version(), scorer
        self._data: WeakKeyDictionary[Dataset, dict[frozenset[str], str]] = WeakKeyDictionary()

    def of(self, trial: Trial) -> str:
        data = self._data_key(trial.dataset, frozenset(trial.config.reads()))
        return _digest(data, trial.config.key, int(trial.jitter), trial.full, trial.view)

    def _data_key(self, dataset: Dataset, needs: frozenset[str]) -> str:
        known = self._data.setdefault(dataset, {})
        if needs not in known:
            inputs = ["truth", "detections", *sorted(needs)]
            hashes = [[each.hashes.get(name) for name in inputs] for each in dataset.sequences]
            known[needs] = _digest(self._code, dataset.rules, inputs, hashes)
        return known[needs]


def _digest(*parts: object) -> str:
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())
