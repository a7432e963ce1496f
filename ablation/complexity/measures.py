"""OCOM and MCOM, the parts of MOTCOM that need no images.

Row filter, clipping and MCOM follow the authors' code, quirks included, so that values compare
with theirs. OCOM from boxes differs: their depth test charges the overlap to the nearer box.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ablation.data.sequence import Dataset, Sequence
from tracker.boxes import Array
from tracker.errors import InputError, unknown
from tracker.jit import entry

OCCLUSION_SOURCES = ("auto", "visibility", "boxes", "flat")
PEDESTRIAN_RULES = ("MOT16", "MOT17", "MOT20", "DanceTrack")
LEVELS = np.arange(1, 101) / 100  # MCOM's α and VCOM's r


@dataclass(frozen=True, eq=False)
class Rows:
    """The truth rows that count, in frame order."""

    offsets: Array
    frames: Array
    tracks: Array  # numbered from 0
    xyxy: Array  # pixels from 0, clipped to the image
    visibility: Array | None  # None unless it is annotated


def counted_rows(sequence: Sequence, rules: str) -> Rows:
    truth = sequence.truth
    if truth is None:
        raise InputError(f"{sequence.name} has no ground truth, from which complexity is measured")
    limit = np.array(sequence.image_size or (np.inf, np.inf))
    near = truth.xywh[:, :2] - 1
    far = near + truth.xywh[:, 2:]
    near, far = np.maximum(near, 0), np.where(far >= limit, limit - 1, far)
    keep = (truth.scores >= 1) & (far > near).all(axis=1)
    if rules in PEDESTRIAN_RULES:
        keep &= truth.classes == 1
    visibility = None if sequence.visibility is None else sequence.visibility[keep]
    if visibility is not None and not ((visibility >= 0) & (visibility <= 1)).all():
        visibility = None
    kept = truth.where(keep)
    tracks = np.unique(kept.ids, return_inverse=True)[1]
    return Rows(kept.offsets, kept.frames, tracks, np.hstack([near, far])[keep], visibility)


@entry
def _covered_shares(offsets: Array, xyxy: Array, by_depth: bool) -> Array:
    """The share of each box under the union of the nearer boxes (or all others) of its frame."""
    shares = np.zeros(len(xyxy))
    for frame in range(len(offsets) - 1):
        first, stop = offsets[frame], offsets[frame + 1]
        parts = np.empty((stop - first, 4))
        for a in range(first, stop):
            n = 0
            for b in range(first, stop):
                if b != a and (xyxy[b, 3] > xyxy[a, 3] or not by_depth):
                    for k in range(2):
                        parts[n, k] = max(xyxy[a, k], xyxy[b, k])
                        parts[n, k + 2] = min(xyxy[a, k + 2], xyxy[b, k + 2])
                    n += parts[n, 2] > parts[n, 0] and parts[n, 3] > parts[n, 1]
            # Between neighbouring left and right edges, the union is one of vertical intervals.
            left = xyxy[a, 0]
            while n and left < xyxy[a, 2]:
                right = xyxy[a, 2]
                for i in range(n):
                    for edge in (parts[i, 0], parts[i, 2]):
                        if left < edge < right:
                            right = edge
                y = xyxy[a, 1]
                while y < xyxy[a, 3]:
                    covered_to, next_top = y, xyxy[a, 3]
                    for i in range(n):
                        if parts[i, 0] <= left < parts[i, 2]:
                            if parts[i, 1] <= y:
                                covered_to = max(covered_to, parts[i, 3])
                            else:
                                next_top = min(next_top, parts[i, 1])
                    shares[a] += (covered_to - y) * (right - left)
                    y = covered_to if covered_to > y else next_top
                left = right
            shares[a] /= (xyxy[a, 2] - xyxy[a, 0]) * (xyxy[a, 3] - xyxy[a, 1])
    return shares


def ocom(rows: Rows, source: str) -> float:
    """The mean over tracks of each track's mean occlusion."""
    if source == "visibility":
        assert rows.visibility is not None
        hidden = 1 - rows.visibility
    else:
        hidden = _covered_shares(rows.offsets, rows.xyxy, source == "boxes")
    return float(np.mean(np.bincount(rows.tracks, hidden) / np.bincount(rows.tracks)))


def motion_error(rows: Rows, gap_safe: bool = False) -> float | None:
    """The mean miss of a constant-velocity prediction, in units of object size.

    The authors skip a track's first box, repeat its last, and join the rows on both sides of a
    gap. `gap_safe` uses only triples of consecutive frames instead.
    """
    order = np.argsort(rows.tracks, kind="stable")
    tracks, frames, xyxy = rows.tracks[order], rows.frames[order], rows.xyxy[order]
    centres = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    sizes = np.sqrt((xyxy[:, 2:] - xyxy[:, :2]).prod(axis=1))
    if gap_safe:
        whole = (tracks[2:] == tracks[:-2]) & (frames[2:] - frames[:-2] == 2)
        misses = np.linalg.norm(np.diff(centres, 2, axis=0), axis=1) / sizes[2:]
        return float(misses[whole].mean()) if whole.any() else None
    continues = tracks[1:] == tracks[:-1]
    following = np.arange(len(tracks)) + np.append(continues, False)
    velocities = np.diff(centres[following], axis=0) * continues[:, None]
    changes = np.linalg.norm(np.diff(velocities, axis=0, prepend=0), axis=1) * continues
    return float(np.sum(changes / sizes[following][1:]) / len(tracks))


def squash(error: float) -> float:
    """MCOM from the motion error x: the mean of x / (x + α)."""
    return float(np.mean(error / (error + LEVELS)))


def _occlusion_source(rows: dict[str, Rows], asked: str) -> str:
    """One source for all sequences, since boxes give lower values than annotated visibility."""
    if asked not in OCCLUSION_SOURCES:
        raise unknown("source of occlusion", asked, OCCLUSION_SOURCES)
    columns = [each.visibility for each in rows.values() if each.visibility is not None]
    lacking = [name for name, each in rows.items() if each.visibility is None]
    if asked == "visibility" and lacking:
        raise InputError(
            f"{lacking[0]}: column 9 of the ground truth is not a visibility from 0 to 1; "
            "use --occlusion boxes"
        )
    if asked != "auto":
        return asked
    # DanceTrack writes 1 on every row, hidden or not.
    annotated = not lacking and any(len(np.unique(column)) > 1 for column in columns)
    return "visibility" if annotated else "boxes"


def describe(
    dataset: Dataset, occlusion: str = "auto", gap_safe: bool = False
) -> dict[str, dict[str, Any]]:
    """The measures of each sequence by its name, ready for JSON; None where no row counts."""
    all_rows = {each.name: counted_rows(each, dataset.rules) for each in dataset.sequences}
    source = _occlusion_source(all_rows, occlusion)
    described = {}
    for name, rows in all_rows.items():
        boxes, frames = len(rows.tracks), len(rows.offsets) - 1
        error = motion_error(rows, gap_safe) if boxes else None
        described[name] = {
            "frames": frames,
            "boxes": boxes,
            "tracks": len(np.unique(rows.tracks)),
            "density": boxes / frames,
            "OCOM": ocom(rows, source) if boxes else None,
            "occlusion_from": source,
            "motion_error": error,
            "MCOM": None if error is None else squash(error),
        }
    return described
