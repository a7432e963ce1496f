"""How one track moves: following the camera, predicting, and taking in a detection."""

import math

from tracker import kalman
from tracker.boxes import Array
from tracker.jit import kernel
from tracker.records import Record, blend, centre_of, corners, set_corners

FREEZES = ("none", "h", "wh")
FREEZE_NONE, FREEZE_H, FREEZE_WH = range(3)

LOOKBACK_FRAMES = 3  # OC-SORT's delta t.
CENTRE = 4  # Of the five points whose heading is kept; 0 to 3 are the corners.
LEAST_NOISE_FACTOR = 1e-6
USUAL_RATE = 0.2  # At score 1; from a search on DanceTrack val, MOT17 half and MOT20-01.
SCORE_P0, SCORE_Q, SCORE_R = (10.0, 0.0, 1e4, 0.0), (1.0, 0.0, 1e-4, 0.0), 10.0  # Hybrid-SORT's.
TRUST_DECAY, TRUST_FRAMES = 0.9, 7  # BoostTrack's.


@kernel
def begin(track: Record, detection: Record, s: Record) -> None:
    """Start the motion of a new track at its first detection."""
    z = detection.z
    kalman.start(track.filter, (z[0], z[1], z[2], z[3]), s.kalman_state)
    track.box, track.usual_bottom = detection.box, detection.box.y2
    if s.keeps_history:
        track.seen1.box, track.seen1.frame = detection.box, track.born
        track.seen3 = track.seen2 = track.seen1
        track.headings[:] = 0.0
        track.score_filter.p0, track.score_filter.p1 = detection.score, 0.0
        kalman.start_block(track.score_filter, SCORE_P0)
    if s.keeps_past:
        track.past1 = track.past2 = track.filter


@kernel
def follow_camera(track: Record, warp: Array, s: Record) -> None:
    x, y = track.filter.centre.p0, track.usual_bottom
    track.usual_bottom = warp[1, 0] * x + warp[1, 1] * y + warp[1, 2]
    kalman.warp(track.filter, warp, s.kalman_state)
    if s.oru_enabled and track.missed:
        kalman.warp(track.saved, warp, s.kalman_state)
    if s.keeps_past:
        for past in (track.past1, track.past2):
            kalman.warp(past, warp, s.kalman_state)
    if s.keeps_history:
        for seen in (track.seen1, track.seen2, track.seen3):
            set_corners(seen.box, kalman.warp_box(corners(seen.box), warp))


@kernel
def predict(track: Record, now: int, s: Record) -> None:
    if track.missed:
        _restrain(track.filter, s)
    kalman.predict(track.filter, s)
    set_corners(track.box, kalman.box_of(track.filter, s.kalman_state))
    r = track.noise
    r[0], r[1], r[2], r[3] = kalman.measurement_noise(track.filter, s.kalman_state)
    if s.keeps_history or s.keeps_past:
        _predict_extras(track, now, s)


@kernel
def _restrain(f: Record, s: Record) -> None:
    """Slow a lost track down, and keep its size from drifting."""
    for block in (f.centre, f.extent):
        block.v0 *= s.kalman_lost_damping
        block.v1 *= s.kalman_lost_damping
    height_is_first = s.kalman_state in (kalman.XYSR, kalman.XYHR)
    if s.kalman_freeze_lost == FREEZE_WH or (s.kalman_freeze_lost == FREEZE_H and height_is_first):
        f.extent.v0 = 0.0
    if s.kalman_freeze_lost == FREEZE_WH or (
        s.kalman_freeze_lost == FREEZE_H and not height_is_first
    ):
        f.extent.v1 = 0.0


@kernel
def _predict_extras(track: Record, now: int, s: Record) -> None:
    if s.keeps_past:
        for past, box in ((track.past1, track.past1_box), (track.past2, track.past2_box)):
            if track.missed:
                _restrain(past, s)
            kalman.predict(past, s)
            set_corners(box, kalman.box_of(past, s.kalman_state))
    if s.keeps_history:
        kalman.predict_block(track.score_filter, SCORE_Q)
        track.anchor = track.seen1.box
        for seen in (track.seen2, track.seen3):
            if now - seen.frame <= LOOKBACK_FRAMES:
                track.anchor = seen.box
        age = now - track.born
        doubt = TRUST_FRAMES - age if age < TRUST_FRAMES else track.missed
        track.trust = TRUST_DECAY**doubt


@kernel
def correct(track: Record, detection: Record, now: int, s: Record) -> None:
    """Update a track with the detection that it matched."""
    f, z, r = track.filter, detection.z, track.noise
    if s.keeps_past:
        track.past2 = track.past1
        track.past1 = f
    if s.oru_enabled and track.missed:
        _refilter_gap(track, detection, s)
    pull, factor = 1.0, 1.0
    if s.cwku_enabled and detection.score < s.cwku_threshold:
        pull = detection.score
    if s.nsa_enabled:
        factor = max(s.nsa_scale * (1.0 - detection.score) ** s.nsa_power, LEAST_NOISE_FACTOR)
    noise = factor * r[0], factor * r[1], factor * r[2], factor * r[3]
    kalman.update(f, (z[0], z[1], z[2], z[3]), noise, pull)
    set_corners(track.box, kalman.box_of(f, s.kalman_state))
    track.usual_bottom += USUAL_RATE * detection.score**2 * (detection.box.y2 - track.usual_bottom)
    if s.keeps_history:
        _remember(track, detection, now, s)


@kernel
def _refilter_gap(track: Record, detection: Record, s: Record) -> None:
    """Redo the missed frames on boxes along a line to the detection (OC-SORT's ORU)."""
    track.filter = track.saved
    f, r = track.filter, track.noise
    for k in range(1, track.missed + 1 + s.oru_twice):
        box = blend(corners(track.seen1.box), corners(detection.box), k / (track.missed + 1))
        noise = kalman.measurement_noise(f, s.kalman_state)
        kalman.update(f, kalman.measure(box, s.kalman_state), noise, 1.0)
        if k <= track.missed:
            kalman.predict(f, s)
    r[0], r[1], r[2], r[3] = kalman.measurement_noise(f, s.kalman_state)


@kernel
def _remember(track: Record, detection: Record, now: int, s: Record) -> None:
    """Store the detection, and the directions in which the track came to it."""
    h, f = track.headings, track.score_filter
    if s.filters_scores:
        kalman.update_block(f, detection.score - f.p0, 0.0, SCORE_R, SCORE_R)
    if s.keeps_headings:
        h[CENTRE, 0], h[CENTRE, 1] = direction(track.anchor, detection.box, CENTRE)
    if s.keeps_corner_headings:
        h[:CENTRE] = 0.0
        newer = now
        for seen in (track.seen1, track.seen2, track.seen3):
            if newer == now or now - LOOKBACK_FRAMES <= seen.frame < newer:
                for corner in range(CENTRE):
                    x, y = direction(seen.box, detection.box, corner)
                    h[corner, 0] += x
                    h[corner, 1] += y
            newer = seen.frame
    track.seen3 = track.seen2
    track.seen2 = track.seen1
    track.seen1.box, track.seen1.frame = detection.box, now


@kernel
def direction(a: Record, b: Record, point: int) -> tuple[float, float]:
    """The unit vector from a corner, or the centre, of box `a` to the same point of box `b`."""
    moved = b.x1 - a.x1, b.y1 - a.y1, b.x2 - a.x2, b.y2 - a.y2
    x, y = moved[2] if point & 1 else moved[0], moved[3] if point & 2 else moved[1]
    if point == CENTRE:
        x, y = centre_of(moved)
    scale = 1.0 / (math.sqrt(x * x + y * y) + 1e-6)
    return x * scale, y * scale
