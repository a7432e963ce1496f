"""Which truth is scored: each benchmark's rules, and the class views."""

import numpy as np

from ablation.data.sequence import Dataset
from tracker.boxes import Array, Boxes
from tracker.errors import InputError, unknown

PEDESTRIAN = 1
_MOT16 = (2, 7, 8, 12)  # person on vehicle, static person, distractor, reflection
DISTRACTORS: dict[str, tuple[int, ...]] = {
    "MOT15": (),
    "MOT16": _MOT16,
    "MOT17": _MOT16,
    "MOT20": (*_MOT16, 6),  # and non-motorised vehicle
    "DanceTrack": _MOT16,  # Its authors run TrackEval with MOT17's rules.
    "plain": (),
}
"""The classes on which a track box is forgiven. Rules that have any score pedestrians only."""

View = tuple[int, ...]
"""The classes that are scored each by itself; the score is the mean of those that have truth."""
ALL: View = ()
"""Class-blind: labels are ignored."""


def distractor_classes(rules: str) -> tuple[int, ...]:
    if rules not in DISTRACTORS:
        raise unknown("rules", rules, DISTRACTORS)
    return DISTRACTORS[rules]


def scored_rows(truth: Boxes, rules: str) -> Array:
    """Which rows of truth count. As in TrackEval the flag is truncated, so 0.9 is 0."""
    flagged: Array = np.abs(truth.scores) >= 1
    return flagged & (truth.classes == PEDESTRIAN) if distractor_classes(rules) else flagged


def scored_classes(dataset: Dataset) -> View:
    """The classes that have scored truth."""
    truths = [each.truth for each in dataset.sequences if each.truth is not None]
    found = [np.unique(truth.classes[scored_rows(truth, dataset.rules)]) for truth in truths]
    return tuple(sorted({int(number) for numbers in found for number in numbers}))


def class_name(dataset: Dataset, number: int) -> str:
    return dataset.class_names.get(number, str(number))


def view_of(dataset: Dataset, name: str | int) -> View:
    """The view that a user names: `all`, `mean`, or one class by its name or number."""
    if name == "all":
        return ALL
    classes = scored_classes(dataset)
    if name == "mean":
        return classes
    for number in (*classes, *dataset.class_names):
        if str(name).casefold() in (str(number), class_name(dataset, number).casefold()):
            if number not in classes:
                raise InputError(f"class {name!r} has no scored ground truth in {dataset.name}")
            return (number,)
    raise unknown("class", name, ["all", "mean", *(class_name(dataset, each) for each in classes)])
