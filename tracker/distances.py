"""Base similarities of a track and a detection, from 0 to 1, and how far each can reach.

To add one: write its function, give it a line in `REACH` and a branch in `between_boxes`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from tracker import kalman
from tracker.jit import kernel
from tracker.overlap import Box, area, intersection, iou
from tracker.parameters import Values
from tracker.records import Record, centre_of, corners, size_of


class Reach(NamedTuple):
    """How to enlarge boxes so that every pair that is similar enough touches."""

    grow: float = 0.0  # Each side moves out by this share of the box; inwards if negative.
    diagonals: float = 0.0  # The box then covers this many of its diagonals around its centre,
    sigmas: float = 0.0  # and a track's box this many standard deviations.


def _overlap_reach(least_iou: float, buffer: float = 0.0) -> Reach:
    """Boxes with an IoU above x share more than x of either's width, and of its height."""
    return Reach(buffer - 0.499 * least_iou * (1 + 2 * buffer))


def _giou_reach(least: float, _: Values) -> Reach:
    """Apart, union / hull is at most the sum of the widths over the hull's; heights likewise."""
    if least >= 0.5:
        return _overlap_reach(2 * least - 1)
    return Reach(1 / (2 * least) - 1 if least > 0 else math.inf)


def _diou_reach(least: float, _: Values) -> Reach:
    """The hull's diagonal is at most the distance of the centres plus both diagonals."""
    if least >= 0.5:
        return _overlap_reach(2 * least - 1)
    ratio = math.sqrt(1 - 2 * least)
    return Reach(diagonals=ratio / (1 - ratio)) if least > 0 else Reach(math.inf)


REACH: dict[str, Callable[[float, Values], Reach]] = {
    "iou": lambda least, _: _overlap_reach(least),
    "mahalanobis": lambda least, _: Reach(-0.499, sigmas=math.sqrt(kalman.GATE_99 * (1 - least))),
    "giou": _giou_reach,
    "diou": _diou_reach,
    "ciou": _diou_reach,
    "biou": lambda least, cost: _overlap_reach(least, cost["buffer"]),
    "hmiou": lambda least, _: _overlap_reach(least),
    "bhmiou": lambda least, cost: _overlap_reach(least, cost["buffer"]),
}
"""For each distance, the reach of the pairs that are more similar than `least` (0 or more)."""

IOU, MAHALANOBIS, GIOU, DIOU, CIOU, BIOU, HMIOU, BHMIOU = range(len(REACH))

TRACK_BOXES = ("predicted", "observed", "past")
PREDICTED, OBSERVED, PAST = range(3)


@kernel
def similarity(track: Record, detection: Record, p: Record) -> float:
    """By the distance and the track's box that the pass `p` asks for."""
    if p.distance == MAHALANOBIS:
        squared = kalman.mahalanobis(track.filter, detection.z, track.noise)
        return 1.0 - min(squared / kalman.GATE_99, 1.0)
    box = corners(detection.box)
    value = between_boxes(
        corners(track.seen1.box if p.track_box == OBSERVED else track.box), box, p
    )
    if p.track_box == PAST:
        for past in (track.past1_box, track.past2_box):
            value += between_boxes(corners(past), box, p)
        return value / 3.0
    return value


@kernel
def between_boxes(a: Box, b: Box, p: Record) -> float:
    if p.distance in (BIOU, BHMIOU):
        a, b = grown(a, p.buffer), grown(b, p.buffer)
    if p.distance in (HMIOU, BHMIOU):
        return height_iou(a, b, p.height_power)
    if p.distance == GIOU:
        return 0.5 * (1.0 + generalised_iou(a, b))
    if p.distance == DIOU:
        return 0.5 * (1.0 + distance_iou(a, b))
    if p.distance == CIOU:
        return max(0.5 * (1.0 + complete_iou(a, b)), 0.0)
    return iou(a, b)


@kernel
def grown(box: Box, share: float) -> Box:
    w, h = size_of(box)
    return box[0] - share * w, box[1] - share * h, box[2] + share * w, box[3] + share * h


@kernel
def hull(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


@kernel
def height_iou(a: Box, b: Box, power: float) -> float:
    """IoU times a power of the vertical IoU (Hybrid-SORT, Yang et al. 2024)."""
    overlap = iou(a, b)
    if overlap == 0.0:
        return 0.0
    vertical = (min(a[3], b[3]) - max(a[1], b[1])) / size_of(hull(a, b))[1]
    return overlap * (vertical if power == 1.0 else math.pow(vertical, power))


@kernel
def generalised_iou(a: Box, b: Box) -> float:
    """IoU - (hull - union) / hull (Rezatofighi et al. 2019)."""
    shared = intersection(a, b)
    union = area(a) + area(b) - shared
    return shared / union + union / area(hull(a, b)) - 1.0


@kernel
def distance_iou(a: Box, b: Box) -> float:
    """IoU - (distance of the centres / diagonal of the hull)² (Zheng et al. 2020)."""
    (ax, ay), (bx, by), (w, h) = centre_of(a), centre_of(b), size_of(hull(a, b))
    return iou(a, b) - ((ax - bx) ** 2 + (ay - by) ** 2) / (w * w + h * h)


@kernel
def complete_iou(a: Box, b: Box) -> float:
    """DIoU - n² / (1 - IoU + n), n = (2/π × the angle between the diagonals)² (the same)."""
    (aw, ah), (bw, bh) = size_of(a), size_of(b)
    cross, dot = aw * bh - ah * bw, aw * bw + ah * bh
    n = (2.0 / math.pi * math.atan(cross / dot)) ** 2 if dot > 0.0 else 0.0
    return distance_iou(a, b) - (n * n / (1.0 - iou(a, b) + n) if n > 0.0 else 0.0)


@kernel
def reach_of_box(box: Box, p: Record) -> Box:
    if p.grow == math.inf:
        return -math.inf, -math.inf, math.inf, math.inf
    if p.diagonals == 0.0:
        return grown(box, p.grow)
    (x, y), (w, h) = centre_of(box), size_of(box)
    radius = p.diagonals * math.sqrt(w * w + h * h)
    return hull(box, (x - radius, y - radius, x + radius, y + radius))


@kernel
def reach_of_track(track: Record, p: Record) -> Box:
    reach = reach_of_box(corners(track.seen1.box if p.track_box == OBSERVED else track.box), p)
    if p.track_box == PAST:
        for past in (track.past1_box, track.past2_box):
            reach = hull(reach, reach_of_box(corners(past), p))
    if p.sigmas > 0.0:
        c = track.filter.centre
        dx = p.sigmas * math.sqrt(c.pp0 + track.noise[0])
        dy = p.sigmas * math.sqrt(c.pp1 + track.noise[1])
        reach = hull(reach, (c.p0 - dx, c.p1 - dy, c.p0 + dx, c.p1 + dy))
    return reach
