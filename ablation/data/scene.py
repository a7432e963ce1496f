"""Simulated truth: people who walk or dance before a camera, and how much they hide each other."""

from dataclasses import dataclass

import numpy as np

from tracker.boxes import DECIMALS, Array, Boxes
from tracker.jit import entry

Random = np.random.Generator
MARGIN = 0.1  # People walk this share of the image's width beyond each side before they leave.


@dataclass(frozen=True)
class Regime:
    """A kind of scene. Distances are in pixels unless stated, and times in frames."""

    name: str
    frame_rate: float
    people: int  # In view at a time, on average.
    ground: tuple[float, float]  # The farthest and nearest feet, as shares of the image's height.
    heights: tuple[float, float]  # Of a person standing there.
    aspect: float  # Width over height.
    stage: float  # The share of the image's width over which people are spread.
    speed: float  # Of straight walking, in body heights a frame.
    sway: float  # Of the departures from it, in body heights.
    period: float  # Of those departures.
    pose: float  # Relative change of a box's width.
    pan: float  # Of the camera; it also shakes, turns and zooms in proportion.
    likeness: float  # Cosine between two people's appearance.
    blur: float  # The detector's error on an unhidden person, relative to the box.
    image_size: tuple[int, int] = (1920, 1080)


@dataclass(frozen=True, eq=False)
class Scene:
    truth: Boxes
    visibility: Array  # (rows,) from 0 to 1
    occluder: Array  # (rows,): the row that hides most of this one, or the row itself
    drift: Array  # (rows, 5): unit noise that changes slowly along each track
    warps: Array  # (frames, 2, 3): the camera's true motion


def make_scene(regime: Regime, frames: int, random: Random) -> Scene:
    width, height = regime.image_size
    walks = regime.speed > 0
    lanes = round(regime.people * (1 + 2 * MARGIN * walks))
    feet, sizes, ids = _people(regime, frames, lanes, random)
    # The camera maps a point z of the plane, taken from the image's centre, to turn * z + shift.
    turn, shift = _camera(regime, frames, random)
    centre = complex(width, height) / 2
    feet = turn[:, None] * (feet - centre) + shift[:, None] + centre
    sizes *= np.abs(turn)[:, None]
    frame, lane = np.nonzero((feet.real > 0) & (feet.real < width))
    feet, sizes = feet[frame, lane], sizes[frame, lane]
    xywh = (
        np.column_stack(
            [feet.real - sizes.real / 2, feet.imag - sizes.imag, sizes.real, sizes.imag]
        ).round(DECIMALS)
        + 0.0
    )  # No -0.0, which text would not keep.
    ids = np.unique(ids[frame, lane], return_inverse=True)[1] + 1
    ones = np.ones(len(ids))
    truth = Boxes(np.searchsorted(frame, np.arange(frames + 1)), xywh, ids, ones, ones)
    visibility, occluder = np.ones(len(ids)), np.arange(len(ids))
    by_left = np.lexsort((xywh[:, 0], frame))
    _occlude(xywh, frame.copy(), by_left, visibility, occluder, np.zeros(len(ids)))
    drift = np.column_stack([_wander(frames, lanes, 25, random)[frame, lane] for _ in range(5)])
    return Scene(truth, visibility.round(4), occluder, drift, _warps(turn, shift, centre))


def _people(regime: Regime, frames: int, lanes: int, random: Random) -> tuple[Array, Array, Array]:
    """Feet as x + iy, sizes as width + i height, and ids, each (frames, lanes).

    A lane holds one person at a time: when one walks out at a side, another enters opposite.
    """
    width, height = regime.image_size
    (far, near), (least, most) = regime.ground, regime.heights
    depth = random.permutation((np.arange(lanes) + random.random(lanes)) / lanes)
    stature = (least + (most - least) * depth) * random.normal(1, 0.05, lanes)
    sway_x, sway_y = (_wander(frames, lanes, regime.period, random) for _ in range(2))
    rise = 0.3 * regime.sway * stature * sway_y  # Depth is foreshortened.
    y = height * (far + (near - far) * depth) + rise
    tall = stature * np.exp(rise * (most - least) / (height * (near - far) * most))
    tall *= np.exp(0.3 * regime.pose * _wander(frames, lanes, 30, random))
    wide = regime.aspect * tall * np.exp(regime.pose * _wander(frames, lanes, 25, random))
    field = width * regime.stage * (1 + 2 * MARGIN * (regime.speed > 0))
    velocity = regime.speed * stature * random.normal(1, 0.3, lanes) * random.choice([-1, 1], lanes)
    start = field * random.permutation((np.arange(lanes) + random.random(lanes)) / lanes)
    laps, x = np.divmod(start + velocity * np.arange(frames)[:, None], field)
    x += (width - field) / 2 + regime.sway * stature * sway_x
    ids = np.abs(laps).astype(np.int64) * lanes + np.arange(lanes)
    return x + 1j * y, wide + 1j * tall, ids


def _wander(frames: int, count: int, period: float, random: Random) -> Array:
    """Smooth noise of unit variance, (frames, count): three waves of about this period."""
    time = np.arange(frames)[:, None]
    waves = np.zeros((frames, count))
    for _ in range(3):
        rate = 2 * np.pi / (period * random.uniform(0.6, 1.8, count))
        waves += np.sin(rate * time + random.uniform(0, 2 * np.pi, count))
    return waves / np.sqrt(1.5)  # type: ignore[no-any-return]


def _camera(regime: Regime, frames: int, random: Random) -> tuple[Array, Array]:
    slow, quick = _wander(frames, 4, 150, random).T, _wander(frames, 2, 12, random).T
    shift = regime.pan * (slow[0] + 0.2j * slow[1] + 0.04 * (quick[0] + 1j * quick[1]))
    turn = np.exp(regime.pan / regime.image_size[0] * (0.5 * slow[2] + 0.15j * slow[3]))
    return turn, shift


def _warps(turn: Array, shift: Array, centre: complex) -> Array:
    """From each frame's pixels to the next's: z -> a z + b, as 2 × 3 matrices."""
    a = turn / np.concatenate([turn[:1], turn[:-1]])
    b = centre + shift - a * (centre + np.concatenate([shift[:1], shift[:-1]]))
    return np.column_stack([a.real, -a.imag, b.real, a.imag, a.real, b.imag]).reshape(-1, 2, 3)


@entry
def _occlude(
    xywh: Array, frames: Array, by_left: Array, visibility: Array, occluder: Array, most: Array
) -> None:
    """Fill the last three arrays. Of two boxes, the one with the lower feet hides the other."""
    for position, a in enumerate(by_left):
        right = xywh[a, 0] + xywh[a, 2]
        for b in by_left[position + 1 :]:
            if frames[b] != frames[a] or xywh[b, 0] >= right:
                break
            feet_a, feet_b = xywh[a, 1] + xywh[a, 3], xywh[b, 1] + xywh[b, 3]
            height = min(feet_a, feet_b) - max(xywh[a, 1], xywh[b, 1])
            if height > 0:
                back, front = (a, b) if feet_a < feet_b else (b, a)
                width = min(right - xywh[b, 0], xywh[b, 2])
                hidden = min(1.0, width * height / (xywh[back, 2] * xywh[back, 3]))
                visibility[back] *= 1 - hidden
                if hidden > most[back]:
                    most[back], occluder[back] = hidden, front
