"""The compiled frame step, which both the whole-sequence call and the online tracker run."""

from typing import NamedTuple

import numpy as np

from tracker import appearance, detections, hooks, lifecycle, motion
from tracker.association import associate
from tracker.boxes import DECIMALS, Array
from tracker.jit import inlined, unchecked
from tracker.records import LOST, MATCHED, Frame, Pairs, Record, blend, corners

GRID = 10.0**DECIMALS


class Inputs(NamedTuple):
    """Some frames' detections. Embeddings and warps are empty where they are not used."""

    offsets: Array
    xywh: Array
    scores: Array
    classes: Array
    survives: Array
    embeddings: Array
    warps: Array


class Memory(NamedTuple):
    """The plan, and all that lasts from one frame to the next."""

    settings: Array
    passes: Array
    progress: Array
    tracks: Array
    features: Array
    detections: Array
    cosines: Array
    hooks: Array


class Outputs(NamedTuple):
    offsets: Array
    xywh: Array
    ids: Array
    scores: Array
    classes: Array
    rows: Array  # The detection's place in its frame; -1 for a prediction.


@unchecked
def run_frames(first: int, given: Inputs, memory: Memory, pairs: Pairs, out: Outputs) -> int:
    """Track from frame `first` of the inputs. Returns where it stopped: early, for lack of room."""
    progress, s = memory.progress[0], memory.settings[0]
    for f in range(first, len(given.offsets) - 1):
        n_given = given.offsets[f + 1] - given.offsets[f]
        most_tracks = progress.n_tracks + n_given
        most_rows = out.offsets[f] + (most_tracks if s.output_coast_frames else n_given)
        if most_tracks > len(memory.tracks) or most_rows > len(out.ids):
            return f
        _step(f, given, memory, pairs, out)
    return len(given.offsets) - 1


@inlined
def _step(f: int, given: Inputs, memory: Memory, pairs: Pairs, out: Outputs) -> None:
    progress, s = memory.progress[0], memory.settings[0]
    now, rows = progress.frame, slice(given.offsets[f], given.offsets[f + 1])
    tracks, embeddings = memory.tracks[: progress.n_tracks], given.embeddings[rows]
    for track in tracks:
        if len(given.warps):
            motion.follow_camera(track, given.warps[f], s)
        motion.predict(track, now, s)
        lifecycle.regroup(track)

    if s.detections_usual_score:
        detections.follow_scores(given.scores[rows], progress, s)
    n = detections.load(
        given.xywh[rows],
        given.scores[rows],
        given.classes[rows],
        given.survives[rows],
        s,
        memory.detections,
    )
    frame = Frame(tracks, memory.detections[:n], memory.cosines, memory.hooks)
    if s.dlo_enabled:
        detections.boost_likely(frame, pairs, s)
    if s.duo_enabled:
        detections.boost_unlikely(frame, pairs, s)
    if s.uses_appearance:
        appearance.compare(tracks, memory.features, embeddings, memory.cosines)
        hooks.show_appearance(memory.hooks, memory.features, embeddings)
    associate(frame, memory.passes, pairs)

    lifecycle.settle(frame, now, s)
    tracks = memory.tracks[: lifecycle.start_tracks(frame, memory.tracks, now, pairs, s)]
    if s.uses_appearance:
        appearance.remember(tracks, frame.detections, memory.features, embeddings, s)
    if s.lifecycle_duplicate_iou < 1.0:
        lifecycle.end_duplicates(tracks, now, pairs, s)
    out.offsets[f + 1] = _write(tracks, frame.detections, progress, s, out, out.offsets[f])
    progress.n_tracks = lifecycle.remove_ended(tracks, memory.features)
    progress.frame += 1


@inlined
def _write(tracks: Array, seen: Array, progress: Record, s: Record, out: Outputs, n: int) -> int:
    """Append this frame's boxes to `out[:n]`. A track gets its id with its first box."""
    least_streak = s.output_min_streak if progress.frame >= s.output_min_streak else 0
    for track in tracks:
        box, row = corners(track.box), -1
        shown = track.confirmed | s.output_unconfirmed
        if track.group == MATCHED and shown and track.streak >= least_streak:
            detection = seen[np.uint64(track.detection)]
            row = detection.row
            if s.output_detection_weight:
                box = blend(box, corners(detection.box), s.output_detection_weight)
        elif not (track.missed <= s.output_coast_frames and track.group == LOST and track.id):
            continue
        w, h = _rounded(box[2] - box[0]), _rounded(box[3] - box[1])
        if w * h <= s.output_min_area or w > s.max_aspect * h:
            continue
        if track.id == 0:
            progress.n_ids += 1
            track.id = progress.n_ids
        at = np.uint64(n)
        out.xywh[at, 0], out.xywh[at, 1] = _rounded(box[0]), _rounded(box[1])
        out.xywh[at, 2], out.xywh[at, 3] = w, h
        out.ids[at], out.scores[at], out.classes[at] = track.id, track.score, track.label
        out.rows[at] = row
        n += 1
    return n


@inlined
def _rounded(value: float) -> float:
    return np.rint(value * GRID) / GRID  # type: ignore[no-any-return]
