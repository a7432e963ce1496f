"""One frame's matching of greatest total gain, the same as SciPy's even where several are best.

TrackEval calls `linear_sum_assignment` on the whole frame, and a tie falls as that routine's scan
happens to meet it. We solve the sparse problem, prove that its answer is the only one, and hand
the frame to SciPy where it is not.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from tracker.assignment import COLUMN, NONE, solve
from tracker.boxes import Array
from tracker.jit import F, kernel

EDGE = np.dtype([("iou", "f8"), ("pair", "u4"), ("truth", "u2"), ("track", "u2")])
"""Two boxes that overlap: the number of their pair of ids, and their places in the frame."""
MAX_BOXES = 2**16
"""In one frame, on either side."""

RIVALS = np.dtype([("best", "f8"), ("second", "f8")])
TAKEN = -1.0
TIED = -1

calls_python: Callable[[F], F] = numba.njit(_nrt=True, no_cfunc_wrapper=True)
"""For a function with an `objmode` block. Without `_nrt`, Python gets a slice's whole array."""


class Matcher(NamedTuple):
    """Scratch space; each array has room for a frame's edges, and for its boxes."""

    gains: Array  # The input: one for each edge.
    matched: Array  # The output: the edges taken.
    truths: Array  # RIVALS: the two greatest gains at each box
    tracks: Array
    open_edges: Array  # The rest is the solver's problem, whose rows are tracks.
    open_starts: Array
    open_columns: Array
    open_gains: Array
    chosen: Array
    chosen_again: Array
    solver: Array


def new_matcher(room: int) -> Matcher:
    types = ("f8", "u4", RIVALS, RIVALS, "u4", "i4", "i4", "f8", "i4", "i4", COLUMN)
    return Matcher(*(np.empty(room + 1, each) for each in types))


@kernel
def match(edges: Array, n_truth: int, n_tracks: int, matcher: Matcher) -> int:
    """Fill `matcher.matched` and return their number, or TIED. A track's edges must be adjacent."""
    gains, matched, truths, tracks = matcher.gains, matcher.matched, matcher.truths, matcher.tracks
    for k in range(n_truth):
        truths[k]["best"] = truths[k]["second"] = 0.0
    for k in range(n_tracks):
        tracks[k]["best"] = tracks[k]["second"] = 0.0
    for e in range(len(edges)):
        _rank(truths[edges[e]["truth"]], gains[e])
        _rank(tracks[edges[e]["track"]], gains[e])

    # An edge worth more than the two that it could displace is in every best matching.
    n_matched = 0
    for e in range(len(edges)):
        rivals = truths[edges[e]["truth"]]["second"] + tracks[edges[e]["track"]]["second"]
        matched[np.uint64(n_matched)] = e
        n_matched += gains[e] * 0.999999 > rivals
    if n_matched == min(n_truth, n_tracks):
        return n_matched

    for k in range(n_matched):
        edge = edges[matched[k]]
        truths[edge["truth"]]["best"] = tracks[edge["track"]]["best"] = TAKEN
    n_open = 0
    for e in range(len(edges)):
        ends = min(truths[edges[e]["truth"]]["best"], tracks[edges[e]["track"]]["best"])
        matcher.open_edges[np.uint64(n_open)] = e
        n_open += min(ends, gains[e]) > 0.0
    return _solve_open_edges(edges, n_open, n_truth, n_matched, matcher) if n_open else n_matched


@kernel
def _rank(rivals: np.void, gain: float) -> None:
    best = rivals["best"]
    rivals["second"] = max(rivals["second"], min(best, gain))
    rivals["best"] = max(best, gain)


@kernel
def _solve_open_edges(
    edges: Array, n_open: int, n_truth: int, n_matched: int, matcher: Matcher
) -> int:
    """A matching is the only best one if it still wins when its own edges gain a little less."""
    open_edges, starts, gains = matcher.open_edges, matcher.open_starts, matcher.open_gains
    columns, chosen, n_rows, track = matcher.open_columns, matcher.chosen, 0, -1
    for k in range(n_open):
        edge = edges[open_edges[k]]
        starts[n_rows] = k
        n_rows += edge["track"] != track
        track = edge["track"]
        columns[k], gains[k] = edge["truth"], matcher.gains[open_edges[k]]
    starts[n_rows] = n_open

    solve(starts, columns, gains, n_rows, n_truth, matcher.solver, chosen)
    for row in range(n_rows):
        if chosen[row] != NONE:
            matcher.matched[n_matched] = open_edges[chosen[row]]
            n_matched += 1
            gains[chosen[row]] -= min(1e-10, 1e-4 * gains[chosen[row]])  # Far above rounding.
    solve(starts, columns, gains, n_rows, n_truth, matcher.solver, matcher.chosen_again)
    for row in range(n_rows):
        if chosen[row] != matcher.chosen_again[row]:
            return TIED
    return n_matched


@calls_python
def break_tie(edges: Array, gains: Array, n_truth: int, n_tracks: int, matched: Array) -> int:
    """`match` by SciPy, on all of a frame's edges. Only this path takes the GIL."""
    with numba.objmode(n_matched="int64"):
        n_matched = _match_by_scipy(edges, gains, n_truth, n_tracks, matched)
    return n_matched  # noqa: RET504


def _match_by_scipy(edges: Array, gains: Array, n_truth: int, n_tracks: int, matched: Array) -> int:
    from scipy.optimize import linear_sum_assignment

    gains = gains[: len(edges)]
    truths, tracks = linear_sum_assignment(-dense(edges, gains, n_truth, n_tracks))
    partner = np.full(n_truth, NONE)
    partner[truths] = tracks
    taken = np.flatnonzero((partner[edges["truth"]] == edges["track"]) & (gains > 0))
    matched[: len(taken)] = taken
    return len(taken)


def dense(edges: Array, values: Array, n_truth: int, n_tracks: int) -> Array:
    matrix = np.zeros((n_truth, n_tracks))
    matrix[edges["truth"], edges["track"]] = values
    return matrix
