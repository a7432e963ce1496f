"""What a dataset says of itself: `dataset.yaml`, and class names from `gt/labels.txt`."""

import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.documents import (
    as_mapping,
    as_names,
    as_number,
    as_numbered_names,
    as_range,
    read_document,
)
from ablation.data.layout import BENCHMARKS, DESCRIPTION, Place, benchmark_of
from ablation.data.limits import MAX_SETTINGS_BYTES, within_size
from ablation.files import read_text
from tracker.boxes import Array
from tracker.errors import InputError, InputWarning, unknown

KEYS = (
    "frame_rate",
    "rules",
    "classes",
    "merge",
    "drop",
    "rescale",
    "trained_on",
    "simulated",
    "same_identity",
)
RULES = (*BENCHMARKS, "plain")
ONE_CLASS_RULES = ("MOT16", "MOT17", "MOT20", "DanceTrack")  # They score class 1 alone.


@dataclass(frozen=True)
class Description:
    path: Path
    rules: str
    frame_rate: float | None = None
    labels: dict[int, str] = field(default_factory=dict)  # As the files number them.
    class_names: dict[int, str] = field(default_factory=dict)  # After merging and dropping.
    class_map: dict[int, int | None] = field(default_factory=dict)  # None drops a class.
    rescale: dict[str, tuple[float, float] | None] = field(default_factory=dict)  # None: sigmoid
    trained_on: dict[str, Any] = field(default_factory=dict)  # By detector.
    simulated: bool = False
    same_identity: dict[str, dict[int, int]] = field(default_factory=dict)  # By sequence.

    def probabilities(self, scores: Array, det: str, file: Path) -> Array:
        """The scores in 0..1, rescaled as the dataset asks."""
        low, high = self.rescale.get(det) or (0, 1)
        if det in self.rescale and self.rescale[det] is None:
            return 0.5 + 0.5 * np.tanh(scores / 2)
        if len(scores) and not low <= scores.min() <= scores.max() <= high:
            raise InputError(
                f"{file}: scores run from {scores.min():g} to {scores.max():g}; expected {low:g} "
                f"to {high:g}. To rescale them, write `rescale: {{{det}: [LOWEST, HIGHEST]}}` or "
                f"`rescale: {{{det}: sigmoid}}` in {self.path}"
            )
        return (scores - low) / (high - low)


def class_key(name: str) -> str:
    """Classes match by name, whatever the case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]", "", name).casefold()


def read_labels(path: Path) -> dict[int, str]:
    """The class on line n has the number n."""
    lines = read_text(within_size(path, MAX_SETTINGS_BYTES)).splitlines()
    names = [line.strip() for line in lines if line.strip()]
    return dict(enumerate(names, 1))


def describe(place: Place, rules: str | None = None) -> Description:
    path = place.folder / DESCRIPTION
    document = read_document(path, KEYS) if path.exists() else {}
    labels = _labels(place, document.get("classes"), f"{path}: classes")
    rate = document.get("frame_rate")
    rate = None if rate is None else as_number(rate, f"{path}: frame_rate")
    if rate is not None and rate <= 0:
        raise InputError(f"{path}: frame_rate is {rate:g}; expected a positive number")
    simulated = str(document.get("simulated") or "false").lower()
    if simulated not in ("true", "false"):
        raise InputError(f"{path}: simulated: expected true or false")
    rescale = as_mapping(document.get("rescale"), f"{path}: rescale")
    asked = rules or document.get("rules") or benchmark_of(place.name) or "plain"
    return Description(
        path,
        _rules(asked, labels, "--rules" if rules else str(path)),
        rate,
        labels,
        *_groups(document, labels, path),
        {det: _rescaling(how, f"{path}: rescale.{det}") for det, how in rescale.items()},
        as_mapping(document.get("trained_on"), f"{path}: trained_on"),
        simulated == "true",
        _same_identity(document.get("same_identity"), place, f"{path}: same_identity"),
    )


def _same_identity(value: object, place: Place, where: str) -> dict[str, dict[int, int]]:
    merges: dict[str, dict[int, int]] = {}
    for name, groups in as_mapping(value, where, place.sequences).items():
        if not isinstance(groups, list) or not all(isinstance(each, list) for each in groups):
            raise InputError(f"{where}.{name}: expected lists of ids, such as [[3, 7], [4, 9]]")
        lists = [[int(as_number(each, where)) for each in as_names(ids, where)] for ids in groups]
        merges[name] = {each: ids[0] for ids in lists for each in ids}
        if len(merges[name]) < sum(map(len, lists)):
            raise InputError(f"{where}.{name}: an id is listed twice; join those lists")
    return merges


def _rescaling(how: object, where: str) -> tuple[float, float] | None:
    if how == "sigmoid":
        return None
    low, high = as_range(how, where)
    if low == high:
        raise InputError(f"{where}: the two ends must differ")
    return low, high


def _rules(asked: object, labels: dict[int, str], where: str) -> str:
    rules = next((each for each in RULES if each.lower() == str(asked).lower()), None)
    if rules is None:
        raise InputError(f"{where}: {unknown('rules', asked, RULES)}")
    # MOTChallenge's own list goes on with "person on vehicle".
    own = len(labels) > 1 and not class_key(labels.get(2, "")).startswith("personon")
    if own and rules in ONE_CLASS_RULES:
        warnings.warn(
            f"the classes are {', '.join(labels.values())[:80]}, not {rules}'s; using plain rules, "
            "with no distractor classes",
            InputWarning,
            stacklevel=2,
        )
        return "plain"
    return rules


def _labels(place: Place, stated: object, where: str) -> dict[int, str]:
    """The one list of classes that dataset.yaml and each sequence's labels.txt agree on."""
    labels = as_numbered_names(stated or [], where, start=1)
    origin = dict.fromkeys(labels, where)
    for path in filter(None, (each.file("gt/labels.txt") for each in place.sequences.values())):
        for number, name in read_labels(path).items():
            origin.setdefault(number, str(path))
            if class_key(labels.setdefault(number, name)) != class_key(name):
                raise InputError(
                    f"{path}: class {number} is {name!r}, but {labels[number]!r} in "
                    f"{origin[number]}; `motablate data import mot` renumbers classes by name"
                )
    return labels


def _groups(
    document: dict[str, Any], labels: dict[int, str], path: Path
) -> tuple[dict[int, str], dict[int, int | None]]:
    """A merged group keeps its lowest number, so that mapping a file twice changes nothing."""
    numbers = {class_key(name): number for number, name in labels.items()}
    names = dict(labels)
    class_map: dict[int, int | None] = {}

    def take(members: object, where: str) -> list[int]:
        if not labels and members:
            raise InputError(f"{where}: the classes have no names yet; list them under `classes`")
        taken = []
        for member in as_names(members, where):
            if (number := numbers.get(class_key(member))) is None:
                raise InputError(f"{where}: {unknown('class', member, labels.values())}")
            if names.pop(number, None) is None or number in class_map:
                raise InputError(f"{where}: {member} is already merged or dropped")
            taken.append(number)
        return taken

    for group, members in as_mapping(document.get("merge"), f"{path}: merge").items():
        if taken := take(members, f"{path}: merge.{group}"):
            class_map |= dict.fromkeys(taken, min(taken))
            names[min(taken)] = group
    class_map |= dict.fromkeys(take(document.get("drop", []), f"{path}: drop"))
    return dict(sorted(names.items())), class_map
