"""MOTChallenge's first step: a track box that is matched to a distractor is forgiven.

The match is against all truth, at an IoU of one half or more. Only the boxes that such overlaps
connect to a distractor can sway it, so the search spreads from the distractors.
"""

import numpy as np

from ablation.scoring.matching import TIED, Matcher, break_tie, match
from ablation.scoring.truth import EPS, MATCH_IOU, Truth, corners, corners_of
from ablation.scoring.workspace import Work
from tracker.boxes import Array
from tracker.jit import kernel
from tracker.overlap import iou, put, touching


@kernel
def forgive(
    truth: Truth,
    frame: np.void,
    xywh: Array,
    forgiven: Array,
    edges: Array,
    work: Work,
    matcher: Matcher,
) -> bool:
    """Mark `forgiven`, which like `xywh` covers this frame. False if `edges` is too short."""
    n_truth, n_tracks = frame["all"], len(xywh)
    for track in range(n_tracks):
        put(work.track_index, track, corners(xywh, track))
    first_distractor = frame["scored"]
    seeds = (first_distractor, first_distractor + frame["distractors"])
    for whole_frame in range(2):
        n_edges = _spread(truth, frame, seeds, xywh, edges, work)
        if n_edges == len(edges):
            return False
        for e in range(n_edges):
            matcher.gains[e] = edges[e]["iou"]
        if whole_frame:
            n_matched = break_tie(
                edges[:n_edges], matcher.gains, n_truth, n_tracks, matcher.matched
            )
        else:
            n_matched = match(edges[:n_edges], n_truth, n_tracks, matcher)
        if n_matched != TIED:
            break
        seeds = (0, n_truth)
    for k in range(n_matched):
        edge = edges[matcher.matched[k]]
        forgiven[edge["track"]] = 0 <= edge["pair"] - first_distractor < frame["distractors"]
    return True


@kernel
def _spread(
    truth: Truth, frame: np.void, seeds: tuple[int, int], xywh: Array, edges: Array, work: Work
) -> int:
    """Write the edges connected to the truth boxes `range(*seeds)`, and return their number.

    An edge's `truth` is the box's place in the frame as given, and its `pair` the place in ours.
    """
    boxes, index = truth.boxes[frame["first"] :], truth.search_index[frame["indexed"] :]
    n_truth, n_tracks = frame["all"], len(xywh)
    queue, seen, found = work.queue, work.seen, work.found  # Truth first, then tracks.
    for k in range(n_truth + n_tracks):
        seen[k] = seeds[0] <= k < seeds[1]
    n_queued = seeds[1] - seeds[0]
    for k in range(n_queued):
        queue[k] = seeds[0] + k
    n_edges = n_done = 0
    while n_done < n_queued and n_edges < len(edges):
        node = int(queue[n_done])
        n_done += 1
        is_track = node >= n_truth
        box = corners(xywh, node - n_truth) if is_track else corners_of(boxes[node])
        others = index if is_track else work.track_index
        for k in range(touching(others, n_truth if is_track else n_tracks, box, found, 0)):
            other = int(found[k])
            overlap = iou(box, corners_of(boxes[other]) if is_track else corners(xywh, other))
            if overlap < MATCH_IOU - EPS or n_edges == len(edges):
                continue
            if is_track:
                edge = edges[n_edges]
                edge["iou"], edge["pair"], edge["track"] = overlap, other, node - n_truth
                edge["truth"] = boxes[other]["row"] - frame["first"]
                n_edges += 1
            reached = other if is_track else other + n_truth
            if not seen[reached]:
                seen[reached], queue[n_queued] = True, reached
                n_queued += 1
    return n_edges
