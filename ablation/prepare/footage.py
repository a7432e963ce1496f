"""A sequence's pictures, from a folder of images or a video, each matched to its frame number."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.layout import Location
from ablation.data.mot_text import read_truth
from ablation.prepare.libraries import opencv
from ablation.prepare.streams import in_threads
from tracker.boxes import Array
from tracker.errors import InputError

MIN_LABELLED_SHARE = 0.9
DECODING_THREADS = 4


@dataclass(frozen=True, eq=False)
class Footage:
    source: Path  # the video, or the folder of the images
    images: tuple[Path, ...]  # one for each frame; empty for a video
    n_frames: int
    size: tuple[int, int]  # width, height
    frame_rate: float | None = None  # as a video states it

    def read(self, frames: Iterable[int]) -> Iterator[Array]:
        """The BGR pictures of these frames, which count from 0 and ascend."""
        if self.images:
            return in_threads(self._image, frames, DECODING_THREADS)
        return self._video_pictures(frames)

    @functools.cached_property
    def hash(self) -> str:
        return hash_files(self.images or [self.source])

    def _image(self, frame: int) -> Array:
        if frame >= self.n_frames:
            raise InputError(f"{self.source}: frame {frame + 1} is past the last image")
        picture = _decode(self.images[frame])
        _check_size(self.images[frame], _size(picture), self.size, "the first image is")
        return picture

    def _video_pictures(self, frames: Iterable[int]) -> Iterator[Array]:
        # Seeking is inexact in many formats, so every frame is decoded from the start.
        capture, position = _open_video(self.source), 0
        for frame in frames:
            skipped = all(capture.grab() for _ in range(frame - position))
            found, picture = capture.read()
            if not (skipped and found):
                raise InputError(f"{self.source}: frame {frame + 1} cannot be decoded")
            position = frame + 1
            yield picture


def hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def has_footage(location: Location | None) -> bool:
    return location is not None and bool(location.images() or location.video())


def open_footage(location: Location) -> Footage:
    """The sequence's images or else its video, checked against seqinfo.ini and the labels."""
    info = location.info()
    if images := location.images():
        ordered = _in_frame_order(images, info.length)
        footage = Footage(images[0].parent, ordered, len(ordered), _size(_decode(ordered[0])))
    elif video := location.video():
        footage = _survey_video(video, info.length)
    else:
        raise InputError(
            f"{location.folder} has no pictures; expected {info.image_folder}/000001.jpg and so "
            "on, or video.mp4 (or .avi, .mov, .mkv). --sequences leaves a sequence out"
        )
    if info.image_size:
        _check_size(footage.source, footage.size, info.image_size, "seqinfo.ini says")
    if not info.length and (truth := location.file("gt/gt.txt")):
        # Labels made at another frame rate would land on the wrong pictures.
        last = read_truth(truth).frames.max(initial=0)
        if last and not MIN_LABELLED_SHARE * footage.n_frames <= last <= footage.n_frames:
            raise InputError(
                f"{truth} ends at frame {last}, but {footage.source} has {footage.n_frames} "
                f"frames. If its frames are the footage's own, write seqLength={footage.n_frames} "
                "under [Sequence] in seqinfo.ini"
            )
    return footage


def _in_frame_order(images: list[Path], n_frames: int | None) -> tuple[Path, ...]:
    """By the last number in each name, from 0 or 1. A gap would shift every later frame."""
    numbered: dict[int, Path] = {}
    for path in images:
        if not (digits := re.findall(r"\d+", path.stem)):
            raise InputError(f"{path}: the name holds no frame number; expected e.g. 000001.jpg")
        if (other := numbered.setdefault(int(digits[-1]), path)) != path:
            raise InputError(f"{path} and {other.name} have the same frame number; keep one")
    folder, start = images[0].parent, 0 if 0 in numbered else 1
    n_frames = n_frames or max(numbered) + 1 - start
    for number in range(start, start + n_frames):
        if number not in numbered:
            raise InputError(
                f"{folder}: no image is numbered {number}, so frame {number + 1 - start} is "
                f"missing ({len(numbered)} images for {n_frames} frames)"
            )
    if len(numbered) > n_frames:
        raise _too_many(folder, len(numbered), n_frames)
    return tuple(numbered[number] for number in sorted(numbered))


def _survey_video(path: Path, n_frames: int | None) -> Footage:
    """Decoders skip damaged frames in silence, so all are counted before any is used."""
    capture = _open_video(path)
    declared = int(capture.get(opencv().CAP_PROP_FRAME_COUNT))
    rate = capture.get(opencv().CAP_PROP_FPS)
    found, first = capture.read()
    if not found:
        raise InputError(f"{path}: not a video that can be decoded; is the file complete?")
    count = 1 + sum(iter(capture.grab, False))
    if n_frames is None and count < declared:
        raise InputError(
            f"{path}: only {count} of its {declared} frames can be decoded; it looks truncated or "
            f"damaged. If {count} is right, write seqLength={count} in seqinfo.ini"
        )
    if n_frames and count < n_frames:
        raise InputError(
            f"{path}: only {count} frames can be decoded, but seqLength is {n_frames}; it is "
            "truncated or damaged, or not the video that was labelled"
        )
    if n_frames and count > n_frames:
        raise _too_many(path, count, n_frames)
    return Footage(path, (), count, _size(first), rate if rate > 0 else None)


def _too_many(source: Path, count: int, n_frames: int) -> InputError:
    return InputError(
        f"{source} has {count} frames, but seqLength is {n_frames}, so which frames were labelled "
        f"is unclear. If they are the first ones, set seqLength={count} or cut the footage"
    )


def _open_video(path: Path) -> Any:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # We name the fault ourselves.
    cv2 = opencv()
    # An absolute path cannot be taken for a URL.
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # Upright, as labelling tools show it.
    return capture


def _decode(path: Path) -> Array:
    cv2, data = opencv(), np.fromfile(path, np.uint8)
    picture: Array | None = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if picture is None:
        raise InputError(f"{path}: the image cannot be decoded; is the file complete?")
    return picture


def _size(picture: Array) -> tuple[int, int]:
    return picture.shape[1], picture.shape[0]


def _check_size(source: Path, found: tuple[int, int], size: tuple[int, int], witness: str) -> None:
    if found != size:
        raise InputError(
            f"{source} is {found[0]}×{found[1]}, but {witness} {size[0]}×{size[1]}; "
            "boxes would not lie on their objects"
        )
