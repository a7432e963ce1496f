"""Identity switches, and what each one costs."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ablation.data.sequence import Sequence
from ablation.scoring.rules import scored_rows
from ablation.scoring.scorer import find_matches
from tracker.boxes import Boxes


@dataclass(frozen=True)
class Switch:
    """An object passes from one track to another."""

    sequence: str
    frame: int  # As on disk.
    truth_id: int
    old_track: int
    new_track: int
    boxes: int  # Matched from here until the object's next switch.
    cost: float
    """Boxes' worth of association recall lost. Two of an object's n boxes that lie on different
    tracks each lose 1 / n, and the switch before the later of them is charged for it."""


def find_switches(sequence: Sequence, tracks: Boxes, rules: str) -> list[Switch]:
    """CLEAR's switches, class-blind, by object and then by frame."""
    truth = sequence.truth
    assert truth is not None
    matches = find_matches(truth, tracks, rules)
    order = np.argsort(truth.ids[matches.truth_rows], kind="stable")
    rows, track_ids = matches.truth_rows[order], tracks.ids[matches.track_rows[order]]
    switched, frames = matches.switched[order], truth.frames[rows] + sequence.first_frame
    starts = np.flatnonzero(switched | (matches.previous[order] < 0)).tolist()
    lengths = Counter(truth.ids[scored_rows(truth, rules)].tolist())
    switches: list[Switch] = []
    so_far: Counter[int] = Counter()  # This object's matches, by track.
    for start, stop in pairwise([*starts, len(rows)]):
        truth_id, track, n = int(truth.ids[rows[start]]), int(track_ids[start]), stop - start
        if switched[start]:
            cost = 2 * n * (so_far.total() - so_far[track]) / lengths[truth_id]
            old = int(track_ids[start - 1])
            switches.append(
                Switch(sequence.name, int(frames[start]), truth_id, old, track, n, cost)
            )
        else:
            so_far.clear()
        so_far[track] += n
    return switches
