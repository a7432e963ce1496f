"""Sequences and datasets as the rest of the program sees them: parsed once, shared by trials."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ablation.data.layout import Location
from tracker.boxes import Array, Boxes, Video


@dataclass(frozen=True, eq=False)
class Sequence:
    """The frames of one video that are in use. Frame 0 of its arrays is `first_frame` on disk."""

    name: str
    video: Video  # Its detections are empty where they were not asked for.
    truth: Boxes | None  # Every row, distractors and unscored ones too.
    hashes: Mapping[str, str]
    """Content hash of each input: `truth`, `detections` (with the frame range, the frame rate and
    any rescaling), and each name in `video.provides()`."""
    first_frame: int = 1
    image_size: tuple[int, int] | None = None  # width, height
    visibility: Array | None = None  # Column 9 of each truth row, as written.
    folder: Path | None = None  # None where it is simulated in memory.
    location: Location | None = None  # Finds its other files: images, video, detections.
    length: int | None = None  # Of the whole video, where more frames exist than are in use.
    class_map: Mapping[int, int | None] = field(default_factory=dict)
    """How the classes in its files are merged, or dropped (None). Its boxes are already mapped."""
    occlusion: Array | None = None  # Of each truth row: 0 none, 1 partial, 2 full, -1 unknown.

    @property
    def last_frame(self) -> int:
        return self.first_frame + self.video.detections.n_frames - 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """The sequences that are scored together."""

    name: str
    sequences: tuple[Sequence, ...]
    rules: str = "plain"  # MOT15, MOT16, MOT17, MOT20, DanceTrack or plain
    split: str = "all"
    det: str | None = None
    class_names: Mapping[int, str] = field(default_factory=dict)
    simulated: bool = False
    seen_in_training: Mapping[str, bool | None] = field(default_factory=dict)
    """Whether the `detector`, `embedder` and `aflink` were trained on any of these frames; a
    missing entry or None means that it is unknown."""


def content_hashes(video: Video, truth: Boxes | None, first_frame: int = 1) -> dict[str, str]:
    """`Sequence.hashes`. They are taken of the numbers, so the form of a file does not matter."""

    def columns(boxes: Boxes) -> list[Array]:
        return [boxes.offsets, boxes.xywh, boxes.ids, boxes.scores, boxes.classes]

    inputs = {
        "detections": [
            *columns(video.detections),
            np.array([first_frame, video.frame_rate], float),
        ],
        "truth": [] if truth is None else columns(truth),
        **{method: [warps] for method, warps in video.warps.items()},
    }
    if video.embeddings is not None:
        inputs["embeddings"] = [video.embeddings]
    if video.link_weights is not None:
        inputs["aflink"] = [video.link_weights[key] for key in sorted(video.link_weights)]
    return {name: _digest(arrays) for name, arrays in inputs.items()}


def _digest(arrays: list[Array]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]
