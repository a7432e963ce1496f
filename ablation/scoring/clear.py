"""CLEAR (Bernardin and Stiefelhagen 2008) and Identity (Ristani et al. 2016), on HOTA's edges."""

import numpy as np

from ablation.scoring.matching import TIED, Matcher, break_tie, match
from ablation.scoring.truth import EPS, MATCH_IOU, Truth
from ablation.scoring.workspace import Work, split_key
from tracker.assignment import NONE
from tracker.boxes import Array
from tracker.jit import entry
from tracker.pairing import best_edges

CONTINUITY = 1000.0
"""TrackEval's bonus for keeping the match of the frame before."""

MATCH = np.dtype(
    [
        ("iou", "f8"),
        ("truth_row", "i4"),
        ("track_row", "i4"),  # Among the boxes that are not forgiven.
        ("truth_id", "i4"),
        ("pair", "i4"),
        ("previous", "i4"),  # This truth id's match before this one, however old; or NONE.
        ("step", "i4"),  # Counts the frames that have boxes on both sides.
    ]
)


def clear_matches(truth: Truth, work: Work, matcher: Matcher) -> Array:
    """MATCH rows in frame order. `work` is as `hota.add_up` left it."""
    matches = np.empty(len(truth.boxes), MATCH)
    latest = np.full(len(truth.lengths), NONE)
    return matches[: _match_frames(truth, matches, latest, work, matcher)]


def is_switch(matches: Array) -> Array:
    before = matches["previous"]
    return np.asarray((before != NONE) & (matches["pair"][before] != matches["pair"]))


def totals(truth: Truth, work: Work, matcher: Matcher) -> dict[str, float]:
    """The values of `counts.TOTALS`."""
    matches, n_ids = clear_matches(truth, work, matcher), len(truth.lengths)
    before, steps, n_tracks = matches["previous"], matches["step"], work.tracks[0]["key"]
    tracked = np.bincount(matches["truth_id"], minlength=n_ids) / truth.lengths
    mostly_tracked, mostly_lost = (tracked > 0.8).sum(), (tracked < 0.2).sum()
    return {
        "CLR_TP": len(matches),
        "IDSW": is_switch(matches).sum(),
        "MT": mostly_tracked,
        "PT": n_ids - mostly_tracked - mostly_lost,
        "ML": mostly_lost,
        "Frag": ((before != NONE) & (steps[before] != steps - 1)).sum(),
        "CLR_Frames": len(truth.frames) if n_ids and n_tracks else 0,
        "MOTP_sum": matches["iou"].sum(),
        "IDTP": _identity_true_positives(truth, work),
        "GT_IDs": n_ids,
        "IDs": n_tracks,
    }


@entry
def _match_frames(truth: Truth, matches: Array, latest: Array, work: Work, matcher: Matcher) -> int:
    n_matches = first_track = step = 0
    for f in range(len(truth.frames)):
        boxes = truth.boxes[truth.frames[f]["first"] :]
        edges = work.edges[work.edge_starts[f] : work.edge_starts[f + 1]]
        n_truth, n_tracks = truth.frames[f]["scored"], work.n_kept[f]
        step += n_truth > 0 and n_tracks > 0
        for e in range(len(edges)):
            edge, gain = edges[e], 0.0
            if edge["iou"] >= MATCH_IOU - EPS:
                gain, m = edge["iou"], latest[boxes[edge["truth"]]["id"]]
                if (
                    m != NONE
                    and matches[m]["step"] == step - 1
                    and matches[m]["pair"] == edge["pair"]
                ):
                    gain += CONTINUITY
            matcher.gains[e] = gain
        n_matched = match(edges, n_truth, n_tracks, matcher)
        if n_matched == TIED:
            n_matched = break_tie(edges, matcher.gains, n_truth, n_tracks, matcher.matched)
        for k in range(n_matched):
            edge, new = edges[matcher.matched[k]], matches[n_matches]
            box = boxes[edge["truth"]]
            new["iou"], new["pair"], new["step"] = edge["iou"], edge["pair"], step
            new["truth_row"], new["track_row"] = box["row"], first_track + edge["track"]
            new["truth_id"], new["previous"] = box["id"], latest[box["id"]]
            latest[box["id"]] = n_matches
            n_matches += 1
        first_track += n_tracks
    return n_matches


def _identity_true_positives(truth: Truth, work: Work) -> float:
    """The most frames that a one-to-one map of ids can share. TrackEval allows no EPS here."""
    edges = work.edges[: work.edge_starts[len(truth.frames)]]
    shared = np.bincount(edges["pair"][edges["iou"] >= MATCH_IOU])
    pairs = np.flatnonzero(shared)
    pairs = pairs[np.argsort(work.pairs["key"][pairs])]
    frames = shared[pairs]
    return float(frames[best_edges(*split_key(work.pairs["key"][pairs]), frames)].sum())
