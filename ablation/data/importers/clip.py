"""What an importer is asked, and what it gives back."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ablation.data.limits import MAX_COORDINATE, MAX_FRAMES, MAX_ID
from tracker.boxes import Array
from tracker.errors import InputError

FRAME, ID, LEFT, TOP, WIDTH, HEIGHT, SCORE, CLASS, VISIBILITY, OCCLUSION = range(10)
COLUMNS = 10


@dataclass(frozen=True)
class Request:
    source: Path
    det: str | None = None  # The name to store detections under; None for ground truth.
    sequence: str | None = None
    frames: tuple[int, int] | None = None  # In the source's own numbering.
    step: int = 1
    frame_rate: float | None = None
    image_size: tuple[int, int] | None = None
    renames: dict[str, str] = field(default_factory=dict)  # A class renamed to "" is dropped.
    names: Path | None = None  # The file that names a detector's classes, or its images.
    video: Path | None = None
    video_offset: int = 0
    occlusion: str | None = None  # The attribute that holds it.
    occlusion_levels: dict[str, str] = field(default_factory=dict)
    model: str | None = None
    trained_on: object = None
    force: bool = False

    def __post_init__(self) -> None:
        if self.frame_rate is not None and not 0 < self.frame_rate < math.inf:
            raise InputError(f"--frame-rate is {self.frame_rate:g}; expected a positive number")
        if self.frames and self.frames[0] > self.frames[1]:
            raise InputError("--frames ends before it begins")
        if self.image_size and not all(self.image_size):
            raise InputError("--image-size has a side of 0")


@dataclass(frozen=True, eq=False)
class Clip:
    """The truth or the detections of one sequence. Frames are the source's, counted from 1."""

    name: str
    origin: str  # Where it came from, for messages and the record.
    rows: Array  # float64 (rows, COLUMNS); -1 where the source has nothing.
    classes: dict[int, str] = field(default_factory=dict)  # Empty where the source has none.
    span: range | None = None  # The frames that were labelled, where the source says.
    base: int = 1  # The number by which the source calls its first frame.
    frame_rate: float | None = None  # Of the source, before any step.
    image_size: tuple[int, int] | None = None
    embeddings: Array | None = None
    images: Path | None = None  # A folder with one picture for each frame.
    identities: bool = True
    normalised: bool = False  # Boxes are shares of the image's size.
    follows_truth: bool = False  # Its frames are numbered as in the source of the truth.
    trained_on: object = None

    def __post_init__(self) -> None:
        limits = np.full(COLUMNS, MAX_COORDINATE)
        limits[[FRAME, ID]] = MAX_FRAMES, MAX_ID
        whole = self.rows[:, [FRAME, ID, CLASS]]
        sound = (np.abs(self.rows) <= limits).all(axis=1) & (whole == np.rint(whole)).all(axis=1)
        if not np.all(sound):
            frame, _, *box = self.rows[np.argmin(sound), : SCORE + 1]
            raise InputError(
                f"{self.origin}: frame {frame - 1 + self.base:.16g} has the box and score "
                f"{', '.join(f'{each:g}' for each in box)}; expected finite numbers, a whole id "
                f"and class, and a whole frame up to {MAX_FRAMES:,}"
            )
        if self.span is not None and not 0 < len(self.span[: MAX_FRAMES + 1]) <= MAX_FRAMES:
            raise InputError(f"{self.origin}: expected from 1 to {MAX_FRAMES:,} frames")

    def where(self, keep: Array) -> "Clip":
        if keep.all():
            return self
        vectors = None if self.embeddings is None else self.embeddings[keep]
        return replace(self, rows=self.rows[keep], embeddings=vectors)

    def cut(self, span: range) -> "Clip":
        """Only these frames, renumbered from 1."""
        position, rest = np.divmod(self.rows[:, FRAME] - span.start, span.step)
        rows = self.rows.copy()
        rows[:, FRAME] = position + 1
        moved = replace(self, rows=rows, span=span)
        return moved.where((rest == 0) & (position >= 0) & (position < len(span)))


def as_rows(rows: object) -> Array:
    """Lists or an array of the first few columns, filled up with -1."""
    given = np.asarray(rows, np.float64)
    full = np.full((len(given), COLUMNS), -1.0)
    if len(given):
        full[:, : given.shape[1]] = given
    return full


def files_of(source: Path, suffix: str) -> list[Path]:
    """The source itself, or the files of this kind in it."""
    found = sorted(source.glob(f"[!.]*{suffix}")) if source.is_dir() else [source]
    if not found:
        raise InputError(f"{source}: no {suffix} file in this folder")
    return found


def numbered(stem: str) -> tuple[str, int] | None:
    """A picture's name as what comes before its frame number, and that number."""
    stem = re.sub(r"_(jpe?g|png)\.rf\..*", "", stem)  # Roboflow appends a hash.
    match = re.search(r"(?<!\d)(\d{1,15})\D*$", stem, re.ASCII)
    return (stem[: match.start()], int(match[1])) if match else None


def first_number(stems: list[str], numbers: list[int]) -> int:
    """Whether pictures count from 0 or from 1. CVAT's `frame_000000` always counts from 0."""
    return 0 if min(numbers) == 0 or re.fullmatch(r"frame_\d{6}", stems[0]) else 1
