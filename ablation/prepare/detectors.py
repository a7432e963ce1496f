"""Detectors: a picture goes in, scored boxes come out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ablation.prepare import hub
from ablation.prepare.footage import Footage
from ablation.prepare.libraries import opencv
from ablation.prepare.networks import Network, Size, input_size, is_file, load_file, standardise
from tracker.boxes import Array
from tracker.errors import InputError, unknown

YOLOX_SIZE = (800, 1440)  # ByteTrack's, for MOT17 and DanceTrack
YOLOX_STRIDES = (8, 16, 32)
YOLOX_PADDING = 114


@dataclass(frozen=True)
class DetectorSettings:
    size: Size | None = None
    classes: dict[str, int] = field(default_factory=dict)
    """The dataset's number for each class to keep: names on the hub, numbers from 0 for YOLOX."""
    score: float = 0.1
    nms: float = 0.8
    raw_pixels: bool = False  # BGR from 0 to 255, as Megvii's YOLOX takes since version 0.1.1


@dataclass(frozen=True, eq=False)
class Detector:
    network: Network
    settings: DetectorSettings
    encode: Callable[[Array], Array]  # a BGR picture to the network's input
    decode: Callable[[Array, tuple[int, int]], Array]
    """A result and the image's size to rows (x1, y1, x2, y2, score, the dataset's class)."""

    def detect(self, footage: Footage, start: int, batch: int) -> Iterator[Array]:
        """Rows (left, top, width, height, score, class) of each frame from `start`, best first."""
        pictures = footage.read(range(start, footage.n_frames))
        for result in self.network.run(map(self.encode, pictures), batch):
            rows = self.decode(result, footage.size).astype(np.float64)
            rows[:, 2:4] -= rows[:, :2]
            rows = rows[(rows[:, 4] >= self.settings.score) & (rows[:, 2:4] >= 1).all(axis=1)]
            kept = opencv().dnn.NMSBoxesBatched(
                rows[:, :4].tolist(), rows[:, 4].tolist(), rows[:, 5].astype(int).tolist(),
                0.0, self.settings.nms,
            )  # fmt: skip
            yield rows[np.array(kept, int)]


def load_detector(model: str, settings: DetectorSettings, device: str | None) -> Detector:
    if is_file(model):
        return _yolox(load_file(Path(model), device), settings)
    if settings.raw_pixels:
        raise InputError("--raw-pixels is for YOLOX files; a hub model has its own preprocessing")
    network, processor, labels = hub.load_detector(model, device)
    numbers = _renumbering(settings.classes, labels)
    options: dict[str, Any] = {"do_pad": False, "input_data_format": "channels_last"}
    if settings.size:
        options["size"] = {"height": settings.size[0], "width": settings.size[1]}

    def encode(picture: Array) -> Array:
        rgb = np.ascontiguousarray(picture[..., ::-1])
        return np.asarray(processor(rgb, **options)["pixel_values"][0]).transpose(1, 2, 0)

    def decode(rows: Array, image_size: tuple[int, int]) -> Array:
        return _select(rows * (*image_size, *image_size, 1, 1), numbers)

    return Detector(network, settings, encode, decode)


def _yolox(network: Network, settings: DetectorSettings) -> Detector:
    """YOLOX's letterbox and decoding (Ge et al. 2021), with ByteTrack's normalisation."""
    height, width = input_size(network, settings.size, YOLOX_SIZE)
    cells = np.array(
        [(x, y, s) for s in YOLOX_STRIDES for y, x in np.ndindex(height // s, width // s)]
    )

    def scale(image_size: tuple[int, ...]) -> float:
        return min(width / image_size[0], height / image_size[1])

    def encode(picture: Array) -> Array:
        image_size = picture.shape[1::-1]
        inner = [int(side * scale(image_size)) for side in image_size]
        canvas = np.full((height, width, 3), YOLOX_PADDING, np.uint8)
        canvas[: inner[1], : inner[0]] = opencv().resize(picture, inner)
        return canvas.astype(np.float32) if settings.raw_pixels else standardise(canvas[..., ::-1])

    def decode(raw: Array, image_size: tuple[int, int]) -> Array:
        if raw.ndim != 2 or len(raw) != len(cells) or raw.shape[1] < 6:
            raise InputError(
                f"{network.name} gave {raw.shape} for one image, where YOLOX at {height}x{width} "
                f"gives ({len(cells)}, 5 + classes); export it without NMS"
            )
        n_classes = raw.shape[1] - 5
        if n_classes > 1 and not settings.classes:
            raise InputError(f"{network.name} has {n_classes} classes; choose with --classes 0,...")
        numbers = _renumbering(settings.classes or {"0": 1}, {n: str(n) for n in range(n_classes)})
        centres, sizes = raw[:, :2], raw[:, 2:4]
        # An export may decode inside: its centres then span the input instead of about one cell.
        if np.median(centres[:, 0]) < width / 4:
            centres = (centres + cells[:, :2]) * cells[:, 2:]
            sizes = np.exp(sizes.astype(np.float64)) * cells[:, 2:]
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2]) / scale(image_size)
        scores = raw[:, 4] * raw[:, 5:].max(axis=1)
        return _select(np.column_stack([corners, scores, raw[:, 5:].argmax(axis=1)]), numbers)

    return Detector(network, settings, encode, decode)


def _renumbering(wanted: dict[str, int], labels: dict[int, str]) -> Array:
    """The dataset's number for each class of the model, or -1 where it is not wanted."""
    if wrong := [name for name in wanted if name not in labels.values()]:
        raise unknown("class", wrong[0], dict.fromkeys(labels.values()))
    return np.array([wanted.get(labels.get(n, ""), -1) for n in range(max(labels) + 1)])


def _select(rows: Array, numbers: Array) -> Array:
    rows[:, 5] = numbers[rows[:, 5].astype(int)]
    return np.compress(rows[:, 5] >= 0, rows, axis=0)
