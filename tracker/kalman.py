"""Constant-velocity Kalman filters with diagonal noise, for five kinds of state.

Each state is the centre and two numbers for the size, with their velocities:

    xysr  area, w/h   SORT (Bewley et al. 2016); the ratio has no velocity
    xyah  w/h, h      DeepSORT (Wojke et al. 2017)
    xywh  w, h        BoT-SORT (Aharon et al. 2022)
    xyhr  h, w/h      BoostTrack (Stanojevic and Todorovic 2024)
    xbwh  w, h        xywh with the middle of the bottom edge for the centre: the feet stay on the
                      ground when a person bends or raises an arm
"""

import math

from tracker.boxes import Array
from tracker.jit import kernel
from tracker.overlap import Box
from tracker.records import Record, centre_of, size_of

Four = tuple[float, float, float, float]

STATES = ("xysr", "xyah", "xywh", "xyhr", "xbwh")
XYSR, XYAH, XYWH, XYHR, XBWH = range(5)

POSITION_SD, VELOCITY_SD = 1 / 20, 1 / 160  # DeepSORT's, as shares of the box's size.
GATE_95, GATE_99 = 9.4877, 13.2767  # Chi-square quantiles for 4 degrees of freedom.
LEAST_SIZE_SQUARED = 1e-12  # Keeps the noise of a vanishing box invertible.


@kernel
def measure(box: Box, state: int) -> Four:
    x, y = centre_of(box)
    w, h = size_of(box)
    if state == XYWH:
        return x, y, w, h
    if state == XBWH:
        return x, box[3], w, h
    if state == XYAH:
        return x, y, w / h, h
    return x, y, w * h if state == XYSR else h, w / h


@kernel
def box_of(f: Record, state: int) -> Box:
    """The filter's box; flat where its size has drifted below zero."""
    a, b = max(f.extent.p0, 0.0), max(f.extent.p1, 0.0)
    if state in (XYWH, XBWH):
        w, h = a, b
    elif state == XYAH:
        w, h = a * b, b
    elif state == XYHR:
        w, h = a * b, a
    else:
        w = math.sqrt(a * b)
        h = a / w if w > 0.0 else 0.0
    x, y = f.centre.p0, f.centre.p1 - 0.5 * h if state == XBWH else f.centre.p1
    return x - 0.5 * w, y - 0.5 * h, x + 0.5 * w, y + 0.5 * h


@kernel
def _variances(f: Record, state: int, sd: float, ratio_sd: float) -> Four:
    """Noise that grows with the box, as all but xysr and xyhr have it."""
    of_h = sd * sd * (f.extent.p1 * f.extent.p1 + LEAST_SIZE_SQUARED)
    if state == XYAH:
        return of_h, of_h, ratio_sd * ratio_sd, of_h
    of_w = sd * sd * (f.extent.p0 * f.extent.p0 + LEAST_SIZE_SQUARED)
    return of_w, of_h, of_w, of_h


@kernel
def measurement_noise(f: Record, state: int) -> Four:
    if state == XYSR:
        return 1.0, 1.0, 10.0, 10.0
    if state == XYHR:
        return 1.0, 1.0, 10.0, 0.01
    return _variances(f, state, POSITION_SD, 0.1)


@kernel
def start(f: Record, z: Four, state: int) -> None:
    f.centre.p0, f.centre.p1, f.extent.p0, f.extent.p1 = z
    p, v = (10.0, 10.0, 10.0, 10.0), (1e4, 1e4, 1e4, 0.0 if state == XYSR else 1e4)
    if state in (XYAH, XYWH, XBWH):
        p = _variances(f, state, 2 * POSITION_SD, 0.01)
        v = _variances(f, state, 10 * VELOCITY_SD, 1e-5)
    for b, i in ((f.centre, 0), (f.extent, 2)):
        start_block(b, (p[i], p[i + 1], v[i], v[i + 1]))


@kernel
def start_block(b: Record, variances: Four) -> None:
    b.pp0, b.pp1, b.vv0, b.vv1 = variances
    b.v0 = b.v1 = b.ppx = b.vvx = b.pv00 = b.pv01 = b.pv10 = b.pv11 = 0.0


@kernel
def predict(f: Record, s: Record) -> None:
    """One frame on, with the state and the noise factors of the settings `s`."""
    p, v = (1.0, 1.0, 1.0, 1.0), (0.01, 0.01, 0.01, 0.01)
    if s.kalman_state == XYSR:
        v = (0.01, 0.01, 1e-4, 0.0)
        if f.extent.p0 + f.extent.v0 <= 0.0:
            f.extent.v0 = 0.0
    elif s.kalman_state != XYHR:
        p = _variances(f, s.kalman_state, POSITION_SD, 0.01)
        v = _variances(f, s.kalman_state, VELOCITY_SD, 1e-5)
    cp, cv = s.kalman_centre_noise**2, s.kalman_centre_velocity_noise**2
    sp, sv = s.kalman_size_noise**2, s.kalman_size_velocity_noise**2
    yp, yv = cp * s.kalman_vertical_noise**2, cv * s.kalman_vertical_velocity_noise**2
    predict_block(f.centre, (cp * p[0], yp * p[1], cv * v[0], yv * v[1]))
    predict_block(f.extent, (sp * p[2], sp * p[3], sv * v[2], sv * v[3]))


@kernel
def predict_block(b: Record, q: Four) -> None:
    """x = F x and P = F P F' + Q, with F = [[I, I], [0, I]]."""
    b.p0 += b.v0
    b.p1 += b.v1
    b.pp0 += 2.0 * b.pv00 + b.vv0 + q[0]
    b.pp1 += 2.0 * b.pv11 + b.vv1 + q[1]
    b.ppx += b.pv01 + b.pv10 + b.vvx
    b.pv00 += b.vv0
    b.pv01 += b.vvx
    b.pv10 += b.vvx
    b.pv11 += b.vv1
    b.vv0 += q[2]
    b.vv1 += q[3]


@kernel
def update(f: Record, z: Four, r: Four, pull: float) -> None:
    """Take in the measurement `z`, whose distance from the prediction is scaled by `pull`."""
    c, e = f.centre, f.extent
    update_block(c, pull * (z[0] - c.p0), pull * (z[1] - c.p1), r[0], r[1])
    update_block(e, pull * (z[2] - e.p0), pull * (z[3] - e.p1), r[2], r[3])


@kernel
def _inverse_s(b: Record, r0: float, r1: float) -> tuple[float, float, float]:
    """The diagonal and the off-diagonal of S⁻¹, where S = Ppp + R."""
    s0, s1 = b.pp0 + r0, b.pp1 + r1
    scale = 1.0 / (s0 * s1 - b.ppx * b.ppx)
    return s1 * scale, s0 * scale, -b.ppx * scale


@kernel
def update_block(b: Record, y0: float, y1: float, r0: float, r1: float) -> None:
    """x += K y and P -= K S K'. As I - Kp = R S⁻¹, Ppp becomes Kp R and Ppv becomes R Kv'."""
    i0, i1, ix = _inverse_s(b, r0, r1)
    pv00, pv01, pv10, pv11 = b.pv00, b.pv01, b.pv10, b.pv11
    kp00, kp01 = b.pp0 * i0 + b.ppx * ix, b.pp0 * ix + b.ppx * i1
    kp10, kp11 = b.ppx * i0 + b.pp1 * ix, b.ppx * ix + b.pp1 * i1
    kv00, kv01 = pv00 * i0 + pv10 * ix, pv00 * ix + pv10 * i1
    kv10, kv11 = pv01 * i0 + pv11 * ix, pv01 * ix + pv11 * i1
    b.p0 += kp00 * y0 + kp01 * y1
    b.p1 += kp10 * y0 + kp11 * y1
    b.v0 += kv00 * y0 + kv01 * y1
    b.v1 += kv10 * y0 + kv11 * y1
    b.pp0, b.pp1, b.ppx = kp00 * r0, kp11 * r1, kp01 * r1
    b.vv0 -= kv00 * pv00 + kv01 * pv10
    b.vv1 -= kv10 * pv01 + kv11 * pv11
    b.vvx -= kv00 * pv01 + kv01 * pv11
    b.pv00, b.pv01, b.pv10, b.pv11 = r0 * kv00, r0 * kv10, r1 * kv01, r1 * kv11


@kernel
def mahalanobis(f: Record, z: Array, r: Array) -> float:
    """The squared distance y' S⁻¹ y of a measurement from the prediction."""
    total = 0.0
    for b, i in ((f.centre, 0), (f.extent, 2)):
        i0, i1, ix = _inverse_s(b, r[i], r[i + 1])
        y0, y1 = z[i] - b.p0, z[i + 1] - b.p1
        total += i0 * y0 * y0 + 2.0 * ix * y0 * y1 + i1 * y1 * y1
    return total


@kernel
def diagonal_mahalanobis(f: Record, z: Array) -> float:
    """BoostTrack's form of it: the diagonal of P alone, without R."""
    c, e = f.centre, f.extent
    total: float = (z[0] - c.p0) ** 2 / c.pp0 + (z[1] - c.p1) ** 2 / c.pp1
    return total + (z[2] - e.p0) ** 2 / e.pp0 + (z[3] - e.p1) ** 2 / e.pp1  # type: ignore[no-any-return]


@kernel
def warp_box(box: Box, m: Array) -> Box:
    """Move two opposite corners by the 2×3 matrix `m`."""
    x1, y1, x2, y2 = box
    return (
        m[0, 0] * x1 + m[0, 1] * y1 + m[0, 2],
        m[1, 0] * x1 + m[1, 1] * y1 + m[1, 2],
        m[0, 0] * x2 + m[0, 1] * y2 + m[0, 2],
        m[1, 0] * x2 + m[1, 1] * y2 + m[1, 2],
    )


@kernel
def warp(f: Record, m: Array, state: int) -> None:
    """Follow the camera as Deep OC-SORT (xysr), BoT-SORT (xywh, xbwh) or StrongSORT do."""
    if state in (XYSR, XYWH, XBWH):
        linear = m[0, 0], m[0, 1], m[1, 0], m[1, 1]
        _transform_block(f.centre, linear)
        f.centre.p0 += m[0, 2]
        f.centre.p1 += m[1, 2]
        if state != XYSR:
            _transform_block(f.extent, linear)
        return
    box = warp_box(box_of(f, state), m)
    if box[3] > box[1]:
        f.centre.p0, f.centre.p1, f.extent.p0, f.extent.p1 = measure(box, state)


@kernel
def _transform_block(b: Record, m: Four) -> None:
    """x = B x and P = B P B', with B = blockdiag(M, M)."""
    b.p0, b.p1 = m[0] * b.p0 + m[1] * b.p1, m[2] * b.p0 + m[3] * b.p1
    b.v0, b.v1 = m[0] * b.v0 + m[1] * b.v1, m[2] * b.v0 + m[3] * b.v1
    b.pp0, b.ppx, _, b.pp1 = _sandwich(m, (b.pp0, b.ppx, b.ppx, b.pp1))
    b.vv0, b.vvx, _, b.vv1 = _sandwich(m, (b.vv0, b.vvx, b.vvx, b.vv1))
    b.pv00, b.pv01, b.pv10, b.pv11 = _sandwich(m, (b.pv00, b.pv01, b.pv10, b.pv11))


@kernel
def _sandwich(m: Four, p: Four) -> Four:
    """M P M' for 2×2 matrices, row by row."""
    a, b = m[0] * p[0] + m[1] * p[2], m[0] * p[1] + m[1] * p[3]
    c, d = m[2] * p[0] + m[3] * p[2], m[2] * p[1] + m[3] * p[3]
    return a * m[0] + b * m[1], a * m[2] + b * m[3], c * m[0] + d * m[1], c * m[2] + d * m[3]
