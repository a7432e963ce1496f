"""Gives an import's classes the numbers that their names have in the dataset."""

import warnings
from collections import Counter
from dataclasses import replace

import numpy as np

from ablation.data.description import class_key
from ablation.data.importers.clip import CLASS, Clip
from tracker.errors import InputError, InputWarning, unknown


def match_classes(
    clips: list[Clip], labels: dict[int, str], renames: dict[str, str], extend: bool
) -> tuple[list[Clip], dict[int, str]]:
    """The clips renumbered, and the dataset's labels, to which only `extend` adds new names."""
    counts = _count(clips)
    known = {class_key(name): name for clip in clips for name in clip.classes.values()}
    if wrong := [name for name in renames if class_key(name) not in known]:
        raise InputError(f"--map: {unknown('class', wrong[0], known.values())}")
    targets = {class_key(name): target for name, target in renames.items()}
    labels = dict(labels)
    # A detector with one class needs no name for it, on data with one class.
    lone = len(counts) == 1 and len(labels) <= 1 and not extend and not renames
    lone = lone and (not labels or next(iter(counts)).isdigit())
    numbers: dict[str, int | None] = {}
    for key, name in known.items():
        target = targets.get(key, name)
        found = [n for n, label in labels.items() if class_key(label) == class_key(target)]
        if found or not target:
            numbers[key] = found[0] if found else None
        elif lone or (key in targets and target == "1" and not extend):
            numbers[key] = min(labels, default=1)
        elif extend:
            labels[number := max(labels, default=0) + 1] = " ".join(target.split())
            numbers[key] = number
    if strangers := {name: n for name, n in counts.items() if class_key(name) not in numbers}:
        _report(strangers, labels, fatal=len(strangers) == len(counts))
    return [_renumber(clip, numbers) for clip in clips], labels


def _count(clips: list[Clip]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for clip in (each for each in clips if each.classes):
        for number, count in zip(*np.unique(clip.rows[:, CLASS], return_counts=True), strict=True):
            if number not in clip.classes:
                raise InputError(f"{clip.origin}: class {number:g} has no name; see --names")
            counts[clip.classes[number]] += count
    return counts


def _report(strangers: dict[str, int], labels: dict[int, str], fatal: bool) -> None:
    commonest = Counter(strangers).most_common(8)
    listed = ", ".join(f"{name} ({count:,})" for name, count in commonest)
    ours = ", ".join(labels.values()) or "one class, without a name"
    advice = (
        f"pair them with, for example, --map '{commonest[0][0]}={next(iter(labels.values()), 1)}'"
    )
    if fatal:
        raise InputError(f"the detections are of {listed}, but the dataset has {ours}; {advice}")
    message = f"left out detections of {listed}: the dataset has {ours}; {advice}"
    warnings.warn(message, InputWarning, stacklevel=2)


def _renumber(clip: Clip, numbers: dict[str, int | None]) -> Clip:
    if not clip.classes:
        return clip
    rows, keep = clip.rows.copy(), np.zeros(len(clip.rows), bool)
    for old, name in clip.classes.items():
        if (new := numbers.get(class_key(name))) is not None:
            members = clip.rows[:, CLASS] == old
            rows[members, CLASS], keep[members] = new, True
    return replace(clip, rows=rows).where(keep)
