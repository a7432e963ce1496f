"""HOTA's sums for one sequence (Luiten et al. 2021), in one compiled call.

The first pass finds the overlapping boxes and adds up how well each pair of ids aligns. The second
matches each frame once, by alignment × IoU, and that matching serves every threshold.
"""

import numba
import numpy as np

from ablation.scoring.counts import ALPHAS, N
from ablation.scoring.distractors import forgive
from ablation.scoring.matching import TIED, Matcher, break_tie, calls_python, dense, match
from ablation.scoring.truth import EPS, Truth, corners, corners_of
from ablation.scoring.workspace import NO_EDGES, NO_ROOM, SLOTS, Work, number, pair_key, split_key
from tracker.boxes import Array
from tracker.jit import inlined, kernel, unchecked
from tracker.overlap import area, intersection, touching

TP, ASS_A, ASS_RE, ASS_PR, LOC_A = range(5)
"""The rows of `sums`, which has a column for each threshold."""

LOWEST_IOU = np.concatenate(([0.0], ALPHAS - EPS))
"""That passes k thresholds."""


@unchecked
def add_up(
    truth: Truth,
    offsets: Array,
    xywh: Array,
    ids: Array,
    sums: Array,
    room: int,
    exact: bool,
    work: Work,
    matcher: Matcher,
) -> int:
    """Add to `sums` and return how many track boxes count; or NO_ROOM, NO_EDGES or TIED.

    A tie can turn on the last bit of an alignment. So it is broken only in an `exact` run, in which
    NumPy adds up each frame's overlaps as it does for TrackEval.
    """
    n_boxes = _align(truth, offsets, xywh, ids, room, exact, work, matcher)
    if n_boxes < 0:
        return n_boxes
    if not _match_frames(truth, sums, exact, work, matcher):
        return TIED
    _sum_over_pairs(truth.lengths, sums, work)
    return n_boxes


@inlined
def _align(
    truth: Truth,
    offsets: Array,
    xywh: Array,
    ids: Array,
    room: int,
    exact: bool,
    work: Work,
    matcher: Matcher,
) -> int:
    """The first pass."""
    for k in range(SLOTS * room):
        work.track_slots[k] = work.pair_slots[k] = 0
    work.tracks[0]["key"] = work.pairs[0]["key"] = work.edge_starts[0] = n_boxes = 0
    for row in range(len(ids)):
        work.forgiven[row] = False
    for f in range(len(truth.frames)):
        frame, rows = truth.frames[f], slice(offsets[f], offsets[f + 1])
        boxes, forgiven = xywh[rows], work.forgiven[rows]
        if work.tracks[0]["key"] + len(boxes) + frame["all"] >= room:
            return NO_ROOM
        free_pairs = room - 1 - work.pairs[0]["key"]  # Each edge may bring a new pair.
        edges = work.edges[work.edge_starts[f] :][:free_pairs]
        full = NO_ROOM if len(edges) == free_pairs else NO_EDGES
        if frame["distractors"] and not forgive(
            truth, frame, boxes, forgiven, edges, work, matcher
        ):
            return full
        n_edges, n_kept = _find_edges(truth, frame, boxes, ids[rows], forgiven, edges, room, work)
        if n_edges > len(edges):
            return full
        if exact:
            _sum_by_numpy(
                edges[:n_edges], frame["scored"], n_kept, work.truth_sums, work.track_sums
            )
        _share_out(edges[:n_edges], work.truth_sums, work.track_sums, work.pairs)
        work.edge_starts[f + 1], work.n_kept[f] = work.edge_starts[f] + n_edges, n_kept
        n_boxes += n_kept
    return n_boxes


@kernel
def _find_edges(
    truth: Truth,
    frame: np.void,
    xywh: Array,
    ids: Array,
    forgiven: Array,
    edges: Array,
    room: int,
    work: Work,
) -> tuple[int, int]:
    """Write a frame's edges and each box's sum of IoU.

    Returns the number of edges, which exceeds `len(edges)` if they do not fit, and of boxes kept.
    """
    boxes, index = truth.boxes[frame["first"] :], truth.search_index[frame["indexed"] :]
    track_slots, pair_slots = work.track_slots[: SLOTS * room], work.pair_slots[: SLOTS * room]
    n_truth, found, truth_sums = frame["scored"], work.found, work.truth_sums
    for k in range(n_truth):  # Reading the boxes in order first also spares cache misses below.
        truth_sums[k], work.truth_areas[k] = 0.0, area(corners_of(boxes[k]))
    n_edges = n_kept = 0
    for row in range(len(ids)):
        if forgiven[row]:
            continue
        track = number(track_slots, work.tracks, ids[row])
        work.tracks[track]["total"] += 1.0
        box, total = corners(xywh, row), 0.0
        n_found = touching(index, n_truth, box, found, 0)
        if n_edges + n_found > len(edges):
            return n_edges + n_found, n_kept
        for k in range(n_found):
            other, edge = boxes[found[k]], edges[np.uint64(n_edges + k)]
            shared = intersection(corners_of(other), box)
            overlap = shared / max(work.truth_areas[found[k]] + area(box) - shared, EPS)
            edge["iou"], edge["truth"], edge["track"] = overlap, found[k], n_kept
            edge["pair"] = number(pair_slots, work.pairs, pair_key(track, other["id"]))
            truth_sums[found[k]] += overlap
            total += overlap
        work.track_sums[np.uint64(n_kept)] = total
        n_edges += n_found
        n_kept += 1
    return n_edges, n_kept


@inlined
def _share_out(edges: Array, truth_sums: Array, track_sums: Array, pairs: Array) -> None:
    """Each edge adds IoU / (its row's sum + its column's sum − IoU) to its pair's total."""
    for e in range(len(edges)):
        edge = edges[e]
        divisor = track_sums[edge["track"]] + truth_sums[edge["truth"]] - edge["iou"]
        if divisor > EPS:
            pairs[edge["pair"]]["total"] += edge["iou"] / divisor


@calls_python
def _sum_by_numpy(edges: Array, n_truth: int, n_tracks: int, truths: Array, tracks: Array) -> None:
    with numba.objmode():
        _sum_dense(edges, n_truth, n_tracks, truths, tracks)


def _sum_dense(edges: Array, n_truth: int, n_tracks: int, truths: Array, tracks: Array) -> None:
    overlaps = dense(edges, edges["iou"], n_truth, n_tracks)
    truths[:n_truth], tracks[:n_tracks] = overlaps.sum(axis=1), overlaps.sum(axis=0)


@kernel
def _match_frames(truth: Truth, sums: Array, exact: bool, work: Work, matcher: Matcher) -> bool:
    """The second pass: fill the histograms, and `sums[LOC_A]` by the last threshold passed."""
    pairs, gains, n_histograms = work.pairs, matcher.gains, 0
    for p in range(1, pairs[0]["key"] + 1):
        track, truth_id = split_key(pairs[p]["key"])
        pairs[p]["total"] /= (
            truth.lengths[truth_id] + work.tracks[track]["total"] - pairs[p]["total"]
        )
        work.histogram_of[p] = 0
    for f in range(len(truth.frames)):
        edges = work.edges[work.edge_starts[f] : work.edge_starts[f + 1]]
        n_truth, n_tracks = truth.frames[f]["scored"], work.n_kept[f]
        for e in range(len(edges)):
            gains[e] = pairs[edges[e]["pair"]]["total"] * edges[e]["iou"]
        n_matched = match(edges, n_truth, n_tracks, matcher)
        if n_matched == TIED:
            if not exact:
                return False
            n_matched = break_tie(edges, gains, n_truth, n_tracks, matcher.matched)
        for k in range(n_matched):
            edge = edges[matcher.matched[k]]
            if work.histogram_of[edge["pair"]] == 0:
                n_histograms += 1
                work.histogram_of[edge["pair"]] = n_histograms
                for passed in range(N + 1):
                    work.histograms[n_histograms, passed] = 0
            passed = min(int(edge["iou"] * (N + 1) + 0.5), N)
            passed -= edge["iou"] < LOWEST_IOU[np.uint64(passed)]
            work.histograms[work.histogram_of[edge["pair"]], np.uint64(passed)] += 1
            if passed:
                sums[LOC_A, np.uint64(passed - 1)] += edge["iou"]
    return True


@kernel
def _sum_over_pairs(truth_lengths: Array, sums: Array, work: Work) -> None:
    """Each of a pair's M true positives has the association score M / (n_truth + n_track − M)."""
    for p in range(1, work.pairs[0]["key"] + 1):
        histogram = work.histogram_of[p]
        if histogram == 0:
            continue
        track, truth_id = split_key(work.pairs[p]["key"])
        n_truth, n_track, m = truth_lengths[truth_id], work.tracks[track]["total"], 0.0
        for alpha in range(N - 1, -1, -1):
            m += work.histograms[histogram, alpha + 1]
            sums[TP, alpha] += m
            sums[ASS_A, alpha] += m * m / (n_truth + n_track - m)
            sums[ASS_RE, alpha] += m * m / n_truth
            sums[ASS_PR, alpha] += m * m / n_track
    for alpha in range(N - 2, -1, -1):
        sums[LOC_A, alpha] += sums[LOC_A, alpha + 1]
