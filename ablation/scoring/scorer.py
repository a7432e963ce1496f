"""Scores tracks against one sequence's truth, with the same result as TrackEval."""

from dataclasses import dataclass

import numpy as np

from ablation.scoring import clear, hota
from ablation.scoring.counts import HOTA_SIZE, TOTALS, Counts, N
from ablation.scoring.matching import MAX_BOXES, TIED, Matcher
from ablation.scoring.rules import ALL, View
from ablation.scoring.truth import lay_out
from ablation.scoring.workspace import NO_EDGES, NO_ROOM, Scratch, Work
from tracker.boxes import Array, Boxes
from tracker.errors import InputError

_scratch = Scratch()


class Scorer:
    """Prepares the truth once. Any number of threads may then score at the same time."""

    def __init__(self, truth: Boxes, rules: str, view: View = ALL) -> None:
        self._view = view
        self._parts = [_ClassScorer(truth, rules, each) for each in view or (None,)]

    def score(self, tracks: Boxes, full: bool = False) -> Counts:
        """HOTA's counts; `full` adds AssRe, AssPr, LocA, CLEAR and Identity."""
        if self._view == ALL:
            return self._parts[0].score(tracks, full)
        return Counts.of_classes(
            part.score(tracks.where(tracks.classes == number), full)
            for number, part in zip(self._view, self._parts, strict=True)
        )


@dataclass(frozen=True, eq=False)
class Matches:
    """CLEAR's matches in frame order, as rows of the truth and of the tracks."""

    truth_rows: Array
    track_rows: Array
    previous: Array  # The same object's match before this one, or -1.
    switched: Array  # Whether that was with another track.
    forgiven: Array  # For each track row: whether it lies on a distractor.


def find_matches(truth: Boxes, tracks: Boxes, rules: str) -> Matches:
    """Class-blind."""
    scorer = _ClassScorer(truth, rules, None)
    _, work, matcher = scorer.add_up(tracks)
    rows = clear.clear_matches(scorer.truth, work, matcher)
    forgiven = work.forgiven[: len(tracks)].copy()
    track_rows = np.flatnonzero(~forgiven)[rows["track_row"]]
    return Matches(rows["truth_row"], track_rows, rows["previous"], clear.is_switch(rows), forgiven)


class _ClassScorer:
    def __init__(self, truth: Boxes, rules: str, only_class: int | None) -> None:
        _check_crowd(truth)
        self.truth = lay_out(truth, rules, only_class)
        self._n_boxes = float(self.truth.lengths.sum())
        # First guesses, which grow to what this sequence's trials turn out to need.
        self._room = 1 << max(32 * len(self.truth.lengths), 1024).bit_length()
        self._n_edges = 8 * int(self._n_boxes) + 1024

    def score(self, tracks: Boxes, full: bool) -> Counts:
        vector, work, matcher = self.add_up(tracks)
        if not full:
            return Counts(vector[:HOTA_SIZE].copy())
        totals = clear.totals(self.truth, work, matcher)
        return Counts(np.concatenate([vector, [totals[name] for name in TOTALS], [1]]))

    def add_up(self, tracks: Boxes) -> tuple[Array, Work, Matcher]:
        """A full vector as far as `TOTALS`, and this thread's arrays, which now hold the edges."""
        truth, n_frames, exact = self.truth, len(self.truth.frames), False
        if tracks.n_frames != n_frames:
            raise ValueError(f"the tracks span {tracks.n_frames} frames, and the truth {n_frames}")
        while True:
            room, vector = self._room, np.zeros(2 + 5 * N)
            if room > MAX_BOXES:
                _check_crowd(tracks)
            work, matcher = _scratch.of_at_least(room, self._n_edges, n_frames, len(tracks))
            sums = vector[2:].reshape(5, N)
            boxes = (tracks.offsets, tracks.xywh, tracks.ids)
            n_kept = hota.add_up(truth, *boxes, sums, room, exact, work, matcher)
            if n_kept == NO_ROOM:
                self._room = 2 * room
            elif n_kept == NO_EDGES:
                self._n_edges = 2 * len(work.edges)
            elif n_kept == TIED:
                exact = True
            else:
                vector[0], vector[1] = self._n_boxes, n_kept
                return vector, work, matcher


def _check_crowd(boxes: Boxes) -> None:
    if (most := np.diff(boxes.offsets).max(initial=0)) > MAX_BOXES:
        raise InputError(f"a frame has {most:,} boxes; at most {MAX_BOXES:,} can be scored")
