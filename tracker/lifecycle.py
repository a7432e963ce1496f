"""A track's life: starting, being confirmed, getting lost and ending."""

import numpy as np

from tracker import hooks, motion, overlap
from tracker.boxes import Array
from tracker.distances import grown
from tracker.jit import inlined, kernel
from tracker.neighbours import add_track, index_tracks, most_overlap, overlap_of
from tracker.records import CONFIRMED, LOST, MATCHED, UNCONFIRMED, Frame, Pairs, Record, corners

ENDED = 0  # The group of a track that is about to be removed.


@inlined
def regroup(track: Record) -> None:
    """The group in which a track enters the frame's passes."""
    track.group = LOST if track.missed else CONFIRMED if track.confirmed else UNCONFIRMED


@inlined
def settle(frame: Frame, now: int, s: Record) -> None:
    """Update the tracks that were matched; the others are lost, or end."""
    for track in frame.tracks:
        if track.group == MATCHED:
            detection = frame.detections[np.uint64(track.detection)]
            motion.correct(track, detection, now, s)
            track.previous_score = detection.score if track.missed else track.score
            track.missed = 0
            track.streak += 1
            _take(track, detection, s)
            continue
        if s.oru_enabled and not track.missed:
            track.saved = track.filter
        track.missed += 1
        track.streak = 0
        track.group = LOST if track.confirmed and track.missed <= s.lost_frames else ENDED


@inlined
def _take(track: Record, detection: Record, s: Record) -> None:
    track.score, track.label = detection.score, detection.label
    track.confirmed |= (track.streak + 1 >= s.lifecycle_confirm_hits) | (
        detection.score > s.lifecycle_confirm_score
    )


@inlined
def start_tracks(frame: Frame, room: Array, now: int, pairs: Pairs, s: Record) -> int:
    """Start tracks from leftover detections in `room`, after the old ones. Returns the total."""
    n_tracks, n_new = len(frame.tracks), 0
    for d, detection in enumerate(frame.detections):
        pairs.detections[np.uint64(n_new)] = d
        n_new += (detection.group & s.start_groups != 0) & (detection.score > s.start_score)
    if n_new == 0:
        return n_tracks
    return _start(frame, pairs.detections[:n_new], room, now, pairs, s)


@kernel
def _start(frame: Frame, leftovers: Array, room: Array, now: int, pairs: Pairs, s: Record) -> int:
    n_tracks = len(frame.tracks)
    if len(frame.hooks):
        leftovers = leftovers[: _keep_allowed(frame, leftovers, pairs.questions[: len(leftovers)])]
    n_indexed = index_tracks(frame.tracks, MATCHED, pairs) if s.oai_enabled else 0
    among_new = s.oai_enabled and s.oai_among_new
    for k in range(len(leftovers)):
        if among_new:
            _bring_best_forward(leftovers[k:], frame.detections)
        detection = frame.detections[leftovers[k]]
        if n_indexed and most_overlap(detection, room, n_indexed, pairs, s) > s.oai_max_iou:
            continue
        track = room[n_tracks]
        track.group, track.detection, track.updates_features = MATCHED, leftovers[k], True
        track.missed = track.streak = track.id = track.n_features = 0
        track.born, track.previous_score = now, detection.score
        track.confirmed = s.lifecycle_confirm_first_frame and now == 0
        _take(track, detection, s)
        motion.begin(track, detection, s)
        if among_new:
            n_indexed = add_track(room, n_tracks, n_indexed, pairs)
        n_tracks += 1
    return n_tracks


@inlined
def _keep_allowed(frame: Frame, leftovers: Array, questions: Array) -> int:
    """Move the detections that every plugged-in start rule allows to the front, and count them."""
    for k, question in enumerate(questions):
        question.detection, question.cost = leftovers[k], 0.0
    hooks.ask(frame, questions, True)
    n = 0
    for question in questions:
        leftovers[n] = question.detection
        n += question.cost == 0.0
    return n


@inlined
def _bring_best_forward(rows: Array, detections: Array) -> None:
    for k in range(1, len(rows)):
        if detections[rows[k]].score > detections[rows[0]].score:
            rows[0], rows[k] = rows[k], rows[0]


@inlined
def end_duplicates(tracks: Array, now: int, pairs: Pairs, s: Record) -> None:
    """Where a lost track lies on a matched one, the one followed for less time ends (ByteTrack)."""
    n_lost, found = index_tracks(tracks, LOST, pairs), pairs.columns
    for track in tracks[: len(tracks) if n_lost else 0]:
        if track.group != MATCHED:
            continue
        core = grown(corners(track.box), -0.499 * s.lifecycle_duplicate_iou)
        for column in found[: overlap.touching(pairs.reaches, n_lost, core, found, 0)]:
            lost = tracks[pairs.tracks[column]]
            if overlap_of(track, lost, s) > s.lifecycle_duplicate_iou:
                younger = lost if now - track.born > now - lost.missed - lost.born else track
                younger.group = ENDED


@inlined
def remove_ended(tracks: Array, features: Array) -> int:
    """Fill the place of each ended track with the last one. Returns how many are left."""
    n = len(tracks)
    for t in range(n - 1, -1, -1):
        if tracks[np.uint64(t)].group == ENDED:
            n -= 1
            if t < n:
                _move(tracks, features, n, t)
    return n


@kernel
def _move(tracks: Array, features: Array, source: int, target: int) -> None:
    tracks[target] = tracks[source]
    for slot in range(min(tracks[target].n_features, features.shape[1])):
        for i in range(features.shape[2]):
            features[target, slot, i] = features[source, slot, i]
