"""VCOM: how easily an object is taken for another from one frame to the next."""

import functools
import hashlib
import itertools
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from ablation.complexity.measures import LEVELS, Rows
from ablation.prepare.footage import Footage
from ablation.prepare.hub import load_backbone
from ablation.prepare.journal import journalled
from ablation.prepare.libraries import opencv
from ablation.prepare.networks import Network, standardise
from tracker.boxes import Array

MODEL = "timm/resnet18.a1_in1k"
BLUR_RADIUS, BLUR_SIGMA = 100, 38  # pixels, whatever the resolution


def vcom(frames: Array, ids: Array, vectors: Iterable[Array], every: int = 1) -> float | None:
    """The mean false discovery rate over pairs of neighbouring frames. Rows are in frame order.

    Only pairs that start on a multiple of `every` count. Two frames' vectors are held at a time.
    """
    stream, rates = iter(vectors), []
    numbers, starts = np.unique(frames, return_index=True)
    groups = (
        (frame, own, np.array(list(itertools.islice(stream, len(own))), np.float64))
        for frame, own in zip(numbers, np.split(ids, starts)[1:], strict=True)
    )
    for (frame, now, here), (next_frame, then, there) in itertools.pairwise(groups):
        _, mine, match = np.intersect1d(now, then, return_indices=True)
        if next_frame == frame + 1 and frame % every == 0 and len(mine):
            distances = np.array([np.linalg.norm(there - each, axis=1) for each in here[mine]])
            nearest = distances.min(axis=1, keepdims=True)
            near = distances[..., None] <= (nearest + nearest * LEVELS)[:, None]
            rates.append(np.mean(1 - near[np.arange(len(mine)), match] / near.sum(axis=1)))
    return float(np.mean(rates)) if rates else None


def one_sharp_object(picture: Array, xyxy: Array, scale: float = 1.0) -> Iterator[Array]:
    """For each box, the network's input: the whole frame, blurred except within that box."""
    cv2 = opencv()
    rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
    if scale != 1:
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    taps = cv2.getGaussianKernel(2 * round(BLUR_RADIUS * scale) + 1, BLUR_SIGMA * scale)
    blurred = np.rint(cv2.sepFilter2D(rgb.astype(np.float32), -1, taps, taps)).astype(np.uint8)
    background, sharp = standardise(blurred), standardise(rgb)
    boxes = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]]) * scale
    for left, top, width, height in boxes.astype(int):
        window = np.s_[top : top + height, left : left + width]
        image = background.copy()
        image[window] = sharp[window]
        yield image


@dataclass(frozen=True)
class Visual:
    """How VCOM is computed. Anything but the defaults gives an approximation."""

    every: int = 1
    scale: float = 1.0
    device: str | None = None

    @functools.cached_property
    def network(self) -> Network:
        return load_backbone(MODEL, self.device)[0]

    def measure(self, name: str, footage: Footage, first_frame: int, rows: Rows) -> float | None:
        used = rows.frames % self.every <= 1
        frames, xyxy = rows.frames[used] + first_frame - 1, rows.xyxy[used]
        boxes = hashlib.sha256(frames.tobytes() + xyxy.tobytes()).hexdigest()
        key = ["VCOM", self.network.hash, footage.hash, boxes, self.scale]

        def compute(done: int) -> Iterator[Array]:
            start = time.perf_counter()
            for count, vector in enumerate(self.features(footage, frames[done:], xyxy[done:]), 1):
                if count == 3:
                    left = (time.perf_counter() - start) / count * (len(frames) - done)
                    print(
                        f"\r{name}: VCOM of {len(frames) - done:,} boxes will take about "
                        f"{timedelta(seconds=round(left))} on {self.network.device}; "
                        "--every and --scale shorten it",
                        file=sys.stderr,
                    )
                yield vector

        with journalled(key, len(frames), compute, name, "box", keep=True) as vectors:
            return vcom(rows.frames[used], rows.tracks[used], vectors, self.every)

    def features(self, footage: Footage, frames: Array, xyxy: Array) -> Iterator[Array]:
        needed, starts = np.unique(frames, return_index=True)
        pictures = zip(footage.read(needed), np.split(xyxy, starts)[1:], strict=True)
        inputs = (one_sharp_object(picture, boxes, self.scale) for picture, boxes in pictures)
        return self.network.run(itertools.chain.from_iterable(inputs), batch=1)
