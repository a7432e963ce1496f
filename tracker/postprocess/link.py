"""Joins the end of one track to the start of a later one, by one assignment over all such pairs."""

from dataclasses import replace

import numpy as np

from tracker.boxes import Array, Boxes, Video
from tracker.config import Config
from tracker.errors import InputError
from tracker.jit import entry
from tracker.overlap import iou
from tracker.pairing import best_edges
from tracker.postprocess import aflink
from tracker.postprocess.paths import Paths, paths_of

VELOCITY_BOXES = 10
"""An end's velocity is the mean over this many steps."""
EVERY_LINK = 1000.0
"""AFLink makes as many links as it can, and only then looks at their cost."""


def link(tracks: Boxes, config: Config, video: Video) -> Boxes:
    """A chain takes the id of its earliest piece, which also wins a frame that two pieces share."""
    paths, post = paths_of(tracks), config.parts["post"]
    if post["link"] == "aflink":
        if video.link_weights is None:
            raise InputError(
                "post.link=aflink needs weights; `motablate prepare aflink` makes them"
            )
        reach = np.full(len(paths.first), post["link_pixels"] / 2)
        earlier, later = _candidates(paths, range(post["link_gap_frames"]), reach, reach)
        doubts = aflink.doubts(video.link_weights, paths, earlier, later)
        gains = np.where(doubts < post["link_doubt"], EVERY_LINK - doubts, 0.0)
    else:
        earlier, later, costs = _by_motion(paths, post["link_gap_frames"])
        gains = post["link_limit"] - costs
    if config["association.classes"] == "within":
        classes = tracks.classes[paths.rows[paths.first]]
        gains[classes[earlier] != classes[later]] = 0.0
    return _joined(tracks, paths, earlier, later, gains)


def _candidates(paths: Paths, gaps: range, end_reach: Array, start_reach: Array) -> Array:
    """(2, pairs), sorted by the earlier track: those whose ends' corners are within both reaches.

    The later track must also end later, so that no chain is a loop.
    """
    ends, by_start = paths.frames[paths.last], np.argsort(paths.frames[paths.first], kind="stable")
    spans = np.searchsorted(
        paths.frames[paths.first[by_start]], ends[:, None] + [gaps.start, gaps.stop]
    )
    pairs = np.empty((0, 2), np.int64)
    while (n := _find_near(paths, by_start, spans, end_reach, start_reach, pairs)) > len(pairs):
        pairs = np.empty((n, 2), np.int64)
    return pairs.T.copy()


@entry
def _find_near(
    paths: Paths, by_start: Array, spans: Array, end_reach: Array, start_reach: Array, pairs: Array
) -> int:
    """Returns how many there are, and writes as many as fit."""
    n = 0
    for a in range(len(spans)):
        end = paths.starts[a + 1] - 1
        for k in range(spans[a, 0], spans[a, 1]):
            b = by_start[k]
            dx = paths.xywh[paths.starts[b], 0] - paths.xywh[end, 0]
            dy = paths.xywh[paths.starts[b], 1] - paths.xywh[end, 1]
            near = dx * dx + dy * dy <= (end_reach[a] + start_reach[b]) ** 2
            if near and paths.frames[paths.starts[b + 1] - 1] > paths.frames[end]:
                if n < len(pairs):
                    pairs[n, 0], pairs[n, 1] = a, b
                n += 1
    return n


def _by_motion(paths: Paths, gap_frames: int) -> tuple[Array, Array, Array]:
    """Carry each end across the gap; the cost is 1 − the mean of the IoUs with the other end."""
    first, last = paths.first, paths.last
    leaving = _velocity(paths, np.maximum(last - VELOCITY_BOXES, first), last)
    arriving = _velocity(paths, first, np.minimum(first + VELOCITY_BOXES, last))
    end_reach, start_reach = (
        gap_frames * np.hypot(*velocity.T) + np.hypot(*paths.xywh[rows, 2:].T)
        for velocity, rows in ((leaving, last), (arriving, first))
    )
    earlier, later = _candidates(paths, range(1, gap_frames), end_reach, start_reach)
    ends, starts = paths.xywh[last[earlier]], paths.xywh[first[later]]
    gaps = (paths.frames[first[later]] - paths.frames[last[earlier]])[:, None]
    forward = _moved_iou(ends, gaps * leaving[earlier], starts)
    backward = _moved_iou(starts, -gaps * arriving[later], ends)
    return earlier, later, 1 - (forward + backward) / 2


def _velocity(paths: Paths, start: Array, stop: Array) -> Array:
    """Of the centre, in pixels a frame."""
    change = paths.xywh[stop] - paths.xywh[start]
    frames = np.maximum(paths.frames[stop] - paths.frames[start], 1)
    return np.asarray((change[:, :2] + change[:, 2:] / 2) / frames[:, None])


@entry
def _moved_iou(xywh: Array, shifts: Array, others: Array) -> Array:
    overlaps = np.empty(len(xywh))
    for k in range(len(xywh)):
        x, y, u, v = (
            xywh[k, 0] + shifts[k, 0],
            xywh[k, 1] + shifts[k, 1],
            others[k, 0],
            others[k, 1],
        )
        moved = (x, y, x + xywh[k, 2], y + xywh[k, 3])
        overlaps[k] = iou(moved, (u, v, u + others[k, 2], v + others[k, 3]))
    return overlaps


def _joined(tracks: Boxes, paths: Paths, earlier: Array, later: Array, gains: Array) -> Boxes:
    chosen = best_edges(earlier, later, gains)
    earlier, later = earlier[chosen], later[chosen]
    head = np.arange(len(paths.first))
    head[later] = earlier
    while (head[head] != head).any():
        head = head[head]
    ids = np.empty_like(tracks.ids)
    ids[paths.rows] = np.repeat(tracks.ids[paths.rows[paths.first[head]]], np.diff(paths.starts))
    shared = paths.frames[paths.last[earlier]] == paths.frames[paths.first[later]]
    keep = np.ones(len(ids), bool)
    keep[paths.rows[paths.first[later[shared]]]] = False
    linked = replace(tracks, ids=ids)
    return linked.where(keep) if shared.any() else linked
