"""Running the passes of one frame: gather, find candidates, price them, solve, link."""

import math

import numpy as np

from tracker import costs, hooks, overlap, solvers
from tracker.assignment import NONE
from tracker.boxes import Array
from tracker.distances import grown, reach_of_box, reach_of_track
from tracker.jit import inlined, kernel
from tracker.records import LOW, MATCHED, Frame, Pairs, Record, corners

ANY = -1


@inlined
def associate(frame: Frame, passes: Array, pairs: Pairs) -> None:
    """Link tracks and detections, pass by pass. Whatever matches leaves its group."""
    first = 0
    while first < len(passes):
        last = first + 1 + passes[first].joins_next
        missed = 0 if passes[first].solver == solvers.CASCADE else ANY
        while _run(frame, passes[first:last], missed, pairs) and missed != ANY:
            missed = _next_level(frame.tracks, missed)
            if missed == ANY:
                break
        first = last


@kernel
def _next_level(tracks: Array, missed: int) -> int:
    """The next larger number of missed frames that some track has; ANY after the last."""
    level = ANY
    for track in tracks:
        if track.missed > missed and (level == ANY or track.missed < level):
            level = track.missed
    return level


@inlined
def _run(frame: Frame, joined: Array, missed: int, pairs: Pairs) -> bool:
    """One assignment, for one pass or two joined ones. False if no detection was left for it."""
    n_rows = n_columns = 0
    for p in joined:
        first_row, n_rows = (
            n_rows,
            _gather_detections(frame.detections, p, pairs.detections, n_rows),
        )
        if n_rows == first_row:
            continue
        n_columns = _gather_tracks(frame.tracks, p, missed, pairs.tracks, pairs.reaches)
        if n_columns == 0:
            return True
        if p.plain:
            _price_plain(frame, p, first_row, n_rows, n_columns, pairs)
        else:
            _price(frame, p, first_row, n_rows, n_columns, pairs)
    if n_rows:
        solvers.choose(pairs, n_rows, n_columns, joined[0])
        _link(frame, joined, n_rows, pairs)
    return n_rows > 0


@inlined
def _gather_detections(detections: Array, p: Record, rows: Array, n_rows: int) -> int:
    for d, detection in enumerate(detections):
        rows[np.uint64(n_rows)] = d
        n_rows += (detection.group & p.detections != 0) & (detection.score > p.above)
    return n_rows


@inlined
def _gather_tracks(tracks: Array, p: Record, missed: int, columns: Array, index: Array) -> int:
    n_columns = 0
    for t, track in enumerate(tracks):
        if track.group & p.tracks and (missed == ANY or track.missed == missed):
            columns[np.uint64(n_columns)] = t
            reach = grown(corners(track.box), p.grow) if p.plain else reach_of_track(track, p)
            overlap.put(index, n_columns, reach)
            n_columns += 1
    return n_columns


@inlined
def _price_plain(
    frame: Frame, p: Record, first: int, last: int, n_columns: int, pairs: Pairs
) -> None:
    """`_price` where the cost is 1 - IoU, fused or not. Most passes are, and this is far faster."""
    n_edges = pairs.starts[first]
    for row in range(first, last):
        detection = frame.detections[np.uint64(pairs.detections[row])]
        box, fusion, start = corners(detection.box), _fusion(detection, p), n_edges
        n_edges = overlap.touching(
            pairs.reaches, n_columns, grown(box, p.grow), pairs.columns, start
        )
        pairs.starts[row + 1] = n_edges
        for edge in range(np.uint64(start), np.uint64(n_edges)):
            track = frame.tracks[np.uint64(pairs.tracks[np.uint64(pairs.columns[edge])])]
            fused = overlap.iou(corners(track.box), box) * fusion
            _set_gain(pairs, edge, 1.0 - fused, fused, p)


@kernel
def _price(frame: Frame, p: Record, first: int, last: int, n_columns: int, pairs: Pairs) -> None:
    """Make the edges of the rows `first:last`, and their gains."""
    _find_candidates(frame, p, first, last, n_columns, pairs)
    if p.boost_mahalanobis:
        _total_softmax(frame, first, last, n_columns, pairs)
    if p.summation == costs.ADAPTIVE:
        _measure_gaps(frame, pairs.detections[first:last], pairs.tracks[:n_columns], p)
    if p.asks_plugins:
        _ask_plugins(frame, first, last, pairs)
    for row in range(first, last):
        detection = frame.detections[pairs.detections[row]]
        detection.fusion = _fusion(detection, p)
        cosines = frame.cosines[detection.row * len(frame.tracks) :]
        for edge in range(np.uint64(pairs.starts[row]), np.uint64(pairs.starts[row + 1])):
            t = np.uint64(pairs.tracks[np.uint64(pairs.columns[edge])])
            cosine = np.float64(cosines[t]) if p.uses_appearance else 0.0
            cost, fused = costs.pair_cost(
                frame.tracks[t], detection, cosine, pairs.questions[edge], p
            )
            _set_gain(pairs, edge, cost, fused, p)


@inlined
def _fusion(detection: Record, p: Record) -> float:
    if not p.fuse_score:
        return 1.0
    score: float = detection.score
    return score if p.fusion_power == 1.0 else math.pow(score, p.fusion_power)


@inlined
def _set_gain(pairs: Pairs, edge: int, cost: float, fused: float, p: Record) -> None:
    pairs.gains[edge] = (p.free_cost - cost) * p.gain_scale
    pairs.acceptable[edge] = fused >= p.least_acceptable


@inlined
def _find_candidates(
    frame: Frame, p: Record, first: int, last: int, n_columns: int, pairs: Pairs
) -> None:
    """Only pairs within reach, or alike enough to match without it, become edges."""
    for row in range(first, last):
        detection = frame.detections[pairs.detections[row]]
        start, reach = pairs.starts[row], reach_of_box(corners(detection.box), p)
        end = overlap.touching(pairs.reaches, n_columns, reach, pairs.columns, start)
        if p.far_cosine < 1.0:
            cosines = frame.cosines[detection.row * len(frame.tracks) :]
            near, end = pairs.columns[start:end], start
            for column in near:  # Those that the scan below adds must not be there twice.
                pairs.columns[np.uint64(end)] = column
                end += cosines[np.uint64(pairs.tracks[column])] <= p.far_cosine
            for column, t in enumerate(pairs.tracks[:n_columns]):
                pairs.columns[np.uint64(end)] = column
                end += cosines[np.uint64(t)] > p.far_cosine
        pairs.starts[row + 1] = end


@inlined
def _ask_plugins(frame: Frame, first: int, last: int, pairs: Pairs) -> None:
    for row in range(first, last):
        for edge in range(np.uint64(pairs.starts[row]), np.uint64(pairs.starts[row + 1])):
            question = pairs.questions[edge]
            question.track = pairs.tracks[np.uint64(pairs.columns[edge])]
            question.detection, question.distance, question.cost = pairs.detections[row], 0.0, 0.0
    hooks.ask(frame, pairs.questions[pairs.starts[first] : pairs.starts[last]], False)


@inlined
def _total_softmax(frame: Frame, first: int, last: int, n_columns: int, pairs: Pairs) -> None:
    """Each track's divisor in the Mahalanobis boost. A detection outside its gate adds 1."""
    for t in pairs.tracks[:n_columns]:
        frame.tracks[t].softmax_total = last - first
    for row in range(first, last):
        detection = frame.detections[pairs.detections[row]]
        for column in pairs.columns[pairs.starts[row] : pairs.starts[row + 1]]:
            track = frame.tracks[pairs.tracks[column]]
            track.softmax_total += max(costs.softmax_weight(track, detection) - 1.0, 0.0)


@kernel
def _measure_gaps(frame: Frame, rows: Array, columns: Array, p: Record) -> None:
    """By how much each detection's and each track's best cosine beats its second best."""
    n_tracks = len(frame.tracks)
    for d in rows:
        detection, best, second = frame.detections[d], -1.0, -1.0
        cosines = frame.cosines[detection.row * n_tracks :]
        for t in columns:
            best, second = _top_two(best, second, cosines[np.uint64(t)])
        detection.appearance_gap = min(best - second, p.adaptive_cap) if len(columns) > 1 else 0.0
    for t in columns:
        best, second = -1.0, -1.0
        for d in rows:
            at = np.uint64(frame.detections[np.uint64(d)].row * n_tracks + t)
            best, second = _top_two(best, second, frame.cosines[at])
        frame.tracks[t].appearance_gap = (
            min(best - second, p.adaptive_cap) if len(rows) > 1 else 0.0
        )


@inlined
def _top_two(best: float, second: float, value: float) -> tuple[float, float]:
    return (max(best, value), min(best, value)) if value > second else (best, second)


@inlined
def _link(frame: Frame, joined: Array, n_rows: int, pairs: Pairs) -> None:
    for row in range(n_rows):
        if pairs.chosen[row] == NONE:
            continue
        d = np.uint64(pairs.detections[row])
        detection = frame.detections[d]
        p = joined[-1] if detection.group == LOW else joined[0]
        detection.group = MATCHED
        if p.ambiguity and solvers.is_ambiguous(pairs, row, p):
            continue
        column = np.uint64(pairs.columns[np.uint64(pairs.chosen[row])])
        track = frame.tracks[np.uint64(pairs.tracks[column])]
        track.group, track.detection, track.updates_features = MATCHED, d, p.updates_features
