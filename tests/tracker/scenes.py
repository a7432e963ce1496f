"""Small scenes for the tracker, and a form of its output that can be compared."""

from functools import cache

import numpy as np

from tracker.boxes import Boxes, Video
from tracker.config import Config
from tracker.engine import track


def video_of(frames, frame_rate=30.0, **inputs):
    """From each frame's list of (x, y, w, h, score) or (x, y, w, h, score, class)."""
    rows = np.array([(*row, 1)[:6] for frame in frames for row in frame], float).reshape(-1, 6)
    offsets = np.cumsum([0, *map(len, frames)])
    boxes = Boxes(offsets, rows[:, :4], np.full(len(rows), -1), rows[:, 4], rows[:, 5])
    return Video(boxes, frame_rate, **inputs)


def camera(rng, n_frames):
    """Warps that pan, turn and zoom a little."""
    turn = rng.normal(1, 0.004, n_frames) * np.exp(1j * rng.normal(0, 0.006, n_frames))
    x, y = rng.normal(0, 2, (2, n_frames))
    warps = np.moveaxis([[turn.real, -turn.imag, x], [turn.imag, turn.real, y]], 2, 0).copy()
    warps[0] = np.eye(2, 3)
    return warps


@cache
def crowd(seed, n_objects=6, n_frames=20, sizes=(30, 90), field=220):
    """Objects that jostle, vanish for a while and are seen twice, among false detections."""
    rng = np.random.default_rng(seed)
    centre, velocity = rng.uniform(0, field, (n_objects, 2)), rng.normal(0, 4, (n_objects, 2))
    size = np.exp(rng.uniform(*np.log(sizes), (n_objects, 2)))
    looks, labels = rng.normal(0.4, 1, (n_objects, 8)), rng.integers(1, 3, n_objects)
    hidden, frames, embeddings = np.zeros(n_objects, bool), [], []
    for _ in range(n_frames):
        velocity += rng.normal(0, 1.5, velocity.shape)
        centre, size = centre + velocity, size * rng.lognormal(0, 0.03, size.shape)
        hidden = rng.random(n_objects) < np.where(hidden, 0.6, 0.1)
        seen = rng.permutation(np.r_[np.flatnonzero(~hidden), rng.integers(n_objects, size=2)])
        n, stray = len(seen), np.where(rng.random((len(seen), 1)) < 0.15, 0.7, 0.04)
        wh = size[seen] * rng.lognormal(0, 0.05, (n, 2))
        xy = centre[seen] + stray * size[seen] * rng.normal(size=(n, 2)) - wh / 2
        label = np.where(rng.random(n) < 0.1, 3 - labels[seen], labels[seen])
        frames.append(np.column_stack([xy, wh, rng.beta(1.8, 0.8, n), label]))
        embeddings.append(looks[seen] + rng.normal(0, 0.45, (n, 8)))
    embeddings = np.concatenate(embeddings).astype(np.float32)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    warps = {method: camera(rng, n_frames) for method in ("gmc", "ecc")}
    return video_of(frames, 5.0, embeddings=embeddings, warps=warps)


def rows_of(tracks):
    """Rows of frame, id, x, y, w, h, score, class."""
    return np.column_stack([tracks.frames, tracks.ids, tracks.xywh, tracks.scores, tracks.classes])


def run(video, *changes):
    """The compiled tracker's rows, with these changes to the baseline."""
    return rows_of(track(video, Config({k: v for each in changes for k, v in each.items()})))


def canonical(rows):
    """The rows by frame and position, with ids numbered as they then first appear."""
    rows = rows[np.lexsort((rows[:, 3], rows[:, 2].round(2), rows[:, 0]))]
    numbers = {}
    rows[:, 1] = [numbers.setdefault(identity, len(numbers)) for identity in rows[:, 1]]
    return rows


def same(a, b):
    """Equal but for the names of the tracks and the rounding of the output."""
    return a.shape == b.shape and np.allclose(canonical(a), canonical(b), rtol=0, atol=0.0051)
