"""Sequences and datasets as the rest of the program sees them: parsed once, shared by all trials."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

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
