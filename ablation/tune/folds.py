"""Which sequences each fold holds out."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from ablation.data.sequence import Dataset
from tracker.errors import InputError, unknown

Fold = frozenset[tuple[str, str]]
"""The held-out sequences, as (dataset, sequence)."""


def make_folds(datasets: Sequence[Dataset], count: int, groups: list[list[str]]) -> list[Fold]:
    """At most `count` folds, balanced by truth boxes within each dataset; none if under two.

    The sequences that match one group's patterns stay together. It depends on no seed, so two
    trackers are always tuned on the same folds.
    """
    boxes = {(d.name, s.name): len(s.truth or ()) for d in datasets for s in d.sequences}
    units = _units(list(boxes), groups)
    folds: list[set[tuple[str, str]]] = [set() for _ in range(min(count, len(units)))]
    if len(folds) < 2:
        return []
    for unit in sorted(units, key=lambda unit: -sum(boxes[each] for each in unit)):
        dataset = unit[0][0]
        loads = [(sum(boxes[e] for e in fold if e[0] == dataset), len(fold)) for fold in folds]
        folds[loads.index(min(loads))].update(unit)
    return [frozenset(fold) for fold in folds]


def _units(
    sequences: list[tuple[str, str]], groups: Iterable[list[str]]
) -> list[list[tuple[str, str]]]:
    units, alone = [], dict.fromkeys(sequences)
    for patterns in groups:
        for pattern in patterns:
            if not any(fnmatchcase(name, pattern) for _, name in sequences):
                raise unknown("sequence in groups", pattern, [name for _, name in sequences])
        unit = [each for each in sequences if any(fnmatchcase(each[1], p) for p in patterns)]
        for each in unit:
            if alone.pop(each, True):
                raise InputError(f"groups: {each[1]} is in two groups; join them into one")
        units.append(unit)
    return [*filter(None, units), *([each] for each in alone)]
