"""The cost of one pair: base similarity, added terms, score fusion, appearance and gates."""

import math

from tracker import kalman
from tracker.distances import similarity
from tracker.jit import kernel
from tracker.motion import CENTRE, direction
from tracker.overlap import iou
from tracker.records import LOW, Record, corners, size_of

SUMMATIONS = (
    "spatial_only",
    "appearance_only",
    "weighted_sum",
    "thresholded_weighted_sum",
    "geometric_mean",
    "adaptive_weighting",
    "minimum",
    "gated_minimum",
)
SPATIAL, APPEARANCE, WEIGHTED, THRESHOLDED, GEOMETRIC, ADAPTIVE, MINIMUM, GATED_MINIMUM = range(8)

FORBIDDEN = math.inf
BOOST_MIN_IOU = 0.3  # BoostTrack's.
GATED_MAX_APPEARANCE = 0.25  # BoT-SORT's, on half the appearance distance.

# acos(x) = sqrt(1 - x) × this polynomial, within 2e-8 (Abramowitz and Stegun, 4.4.46).
ACOS = (-0.0012624911, 0.0066700901, -0.0170881256, 0.0308918810)
ACOS_TAIL = (-0.0501743046, 0.0889789874, -0.2145988016, 1.5707963050)


@kernel
def pair_cost(
    track: Record, detection: Record, cosine: float, asked: Record, p: Record
) -> tuple[float, float]:
    """The cost under the pass `p`, and the fused base similarity, which SORT's solver checks.

    `asked` has the plug-ins' answers, if the pass has any.
    """
    if _is_gated(track, detection, cosine, p):
        return FORBIDDEN, -1.0
    base = 0.0
    if p.summation != APPEARANCE:
        base = 1.0 - asked.distance if p.has_own_distance else similarity(track, detection, p)
    spatial = base
    if p.has_terms:
        terms = _terms(track, detection, p) - (asked.cost if p.asks_plugins else 0.0)
        spatial = max((base + terms) * p.scale, p.least_spatial)
    cost = 1.0 - spatial * detection.fusion
    if p.summation != SPATIAL:
        fused = cosine * detection.score if p.fuse_score else cosine
        cost = _summation(cost, min(max(1.0 - fused, 0.0), 1.0), track, detection, p)
        if cost == FORBIDDEN:
            return cost, -1.0
    return cost, base * detection.fusion if p.summation != APPEARANCE else 1.0 - cost


@kernel
def _is_gated(track: Record, detection: Record, cosine: float, p: Record) -> bool:
    if p.within_classes and track.label != detection.label:
        return True
    if p.appearance_gate < 1.0 and 1.0 - cosine > p.appearance_gate:
        return True
    return bool(
        p.mahalanobis_gate
        and kalman.mahalanobis(track.filter, detection.z, track.noise) > kalman.GATE_95
    )


@kernel
def _terms(track: Record, detection: Record, p: Record) -> float:
    """What is added to the base similarity."""
    total = 0.0
    if p.ocm:
        total += p.ocm * detection.score * _alignment(track, detection, CENTRE)
    if p.rocm:
        for corner in range(CENTRE):
            total += p.rocm * detection.score * _alignment(track, detection, corner)
    if p.confidence_cost:
        expected = track.score if track.missed else 2.0 * track.score - track.previous_score
        total -= p.confidence_cost * _score_gap(expected, detection, p)
    if p.filtered_confidence_cost:
        total -= p.filtered_confidence_cost * _score_gap(track.score_filter.p0, detection, p)
    if p.boost_confidence or p.boost_shape:
        total += _boosts(track, detection, p)
    if p.boost_mahalanobis:
        total += p.boost_mahalanobis * softmax_weight(track, detection) / track.softmax_total
    if p.depth_cost:
        total -= p.depth_cost * _depth_gap(track.box.y2, detection)
    if p.usual_depth_cost:
        total -= p.usual_depth_cost * _depth_gap(track.usual_bottom, detection)
    if detection.group == LOW:
        total -= p.low_penalty
    return total


@kernel
def _alignment(track: Record, detection: Record, point: int) -> float:
    """(π/2 - θ) / π, for the angle θ between a point's heading and its way to the detection."""
    x, y = direction(track.anchor, detection.box, point)
    cosine = track.headings[point, 0] * x + track.headings[point, 1] * y
    c = min(abs(cosine), 1.0)
    polynomial = 0.0
    for coefficient in ACOS + ACOS_TAIL:
        polynomial = polynomial * c + coefficient
    return math.copysign(0.5 - math.sqrt(1.0 - c) * polynomial * (1.0 / math.pi), cosine)


@kernel
def _score_gap(expected: float, detection: Record, p: Record) -> float:
    gap: float = min(max(expected, p.least_score), p.most_score) - detection.score
    return abs(gap)


@kernel
def _depth_gap(bottom: float, detection: Record) -> float:
    """On level ground, the bottom edge of a box says how far away its object is."""
    return min(abs(bottom - corners(detection.box)[3]) / size_of(corners(detection.box))[1], 1.0)


@kernel
def _shape_difference(track: Record, detection: Record) -> float:
    (tw, th), (dw, dh) = size_of(corners(track.box)), size_of(corners(detection.box))
    return abs(tw - dw) / max(tw, dw) + abs(th - dh) / max(th, dh)


@kernel
def _boosts(track: Record, detection: Record, p: Record) -> float:
    """BoostTrack's, with the height's difference over the larger height, as it was corrected."""
    overlap = iou(corners(track.box), corners(detection.box))
    if overlap < BOOST_MIN_IOU:
        return 0.0
    boost: float = p.boost_confidence * overlap
    if p.boost_shape:
        boost += p.boost_shape * math.exp(-_shape_difference(track, detection))
    return boost * detection.score * track.trust  # type: ignore[no-any-return]


@kernel
def softmax_weight(track: Record, detection: Record) -> float:
    """A pair's share in the Mahalanobis boost before it is normalised; 0 outside the gate."""
    squared = kalman.diagonal_mahalanobis(track.filter, detection.z)
    return math.exp(kalman.GATE_99 - squared) if squared <= kalman.GATE_99 else 0.0


@kernel
def _summation(ds: float, da: float, track: Record, detection: Record, p: Record) -> float:
    """One cost from the spatial distance `ds` and the appearance distance `da`."""
    if p.summation == APPEARANCE:
        return da
    if p.summation == GEOMETRIC:
        return math.sqrt(da * max(ds, 0.0))
    if p.summation == MINIMUM:
        return min(da, ds)
    if p.summation == ADAPTIVE:
        weight: float = p.adaptive_weight + 0.5 * (track.appearance_gap + detection.appearance_gap)
        most: float = 1.0 + p.adaptive_weight + p.adaptive_cap
        return 1.0 - (1.0 - ds + weight * (1.0 - da)) / most
    near = p.summation == WEIGHTED or iou(corners(track.box), corners(detection.box)) > p.min_iou
    if p.summation == GATED_MINIMUM:
        return min(0.5 * da, ds) if near and 0.5 * da <= GATED_MAX_APPEARANCE else ds
    share: float = p.appearance_weight
    return share * da + (1.0 - share) * ds if near else FORBIDDEN
