"""A video for each sequence: H.264 in MP4, which browsers and slides play."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from ablation.data.load import load_dataset
from ablation.data.sequence import Dataset, Sequence
from ablation.files import atomic, check_folder, claim_folder
from ablation.prepare.footage import Footage, has_footage, open_footage
from ablation.prepare.journal import progress
from ablation.prepare.libraries import opencv
from ablation.prepare.streams import ahead
from ablation.render.scene import Scene, find_errors
from ablation.scoring.results import read_folder
from tracker.boxes import Array
from tracker.errors import InputError

PURPOSE = "render"
BACKGROUND = 48
MIN_WIDTH = 640  # Room for the bar's text.


def load_for_rendering(
    root: Path, name: str | None, split: str | None, sequences: str | None, rules: str | None,
    truth: bool,
) -> Dataset:  # fmt: skip
    """The dataset, with truth in those sequences that have any."""

    def load(only: str | list[str] | None, truth: bool) -> Dataset:
        return load_dataset(
            root, name, split=split, sequences=only, rules=rules, detections=False, truth=truth
        )

    dataset = load(sequences, truth=False)
    labelled = [s.name for s in dataset.sequences if s.location and s.location.file("gt/gt.txt")]
    if not (truth and labelled):
        return dataset
    loaded = {each.name: each for each in load(labelled, truth=True).sequences}
    return replace(dataset, sequences=tuple(loaded.get(s.name, s) for s in dataset.sequences))


def render_videos(
    dataset: Dataset, results: Path, out: Path, frames: str | None, max_width: int
) -> Iterator[str]:
    """Yields a line about each video. All inputs are checked before the first is written."""
    check_folder(out, PURPOSE)
    jobs = []
    for each, tracks in zip(dataset.sequences, read_folder(dataset, results), strict=True):
        errors = None if each.truth is None else find_errors(each.truth, tracks, dataset.rules)
        scene = Scene(each, tracks, errors, each.name + " (simulated)" * dataset.simulated)
        footage = (
            open_footage(each.location) if each.location and has_footage(each.location) else None
        )
        jobs.append((scene, footage, _chosen_frames(frames, each)))
    claim_folder(out, PURPOSE)
    for scene, footage, chosen in jobs:
        name = scene.sequence.name
        path = out / f"{name}{f'-{chosen[0]}-{chosen[-1]}' if frames else ''}.mp4"
        pictures = progress(
            _pictures(scene, footage, chosen, max_width), name, "frame", len(chosen)
        )
        _encode(path, pictures, scene.sequence.video.frame_rate)
        yield f"{path}: {len(chosen):,} frames{'' if footage else ', on a plain background'}"


def _chosen_frames(text: str | None, sequence: Sequence) -> range:
    """Numbered as in the files. A range that reaches past the ends is cut to them."""
    first, last = sequence.first_frame, sequence.last_frame
    if text is None:
        return range(first, last + 1)
    match = re.fullmatch(r"\s*(\d+)\s*[-:–]\s*(\d+)\s*", text)
    if not match or not (chosen := range(max(int(match[1]), first), min(int(match[2]), last) + 1)):
        raise InputError(
            f"--frames is {text!r}; expected FIRST-LAST within {sequence.name}'s {first}-{last}"
        )
    return chosen


def _pictures(
    scene: Scene, footage: Footage | None, frames: range, max_width: int
) -> Iterator[Array]:
    cv2, sequence = opencv(), scene.sequence
    size = footage.size if footage else sequence.image_size or _extent(scene)
    scale = min(max(size[0], MIN_WIDTH) / size[0], max_width / size[0], 2 * max_width / size[1])
    shape = [2 * max(1, round(side * scale / 2)) for side in size]  # H.264 needs even sides.
    if footage:
        originals = footage.read(frame - 1 for frame in frames)
        backgrounds = (cv2.resize(picture, shape) for picture in originals)
    else:
        backgrounds = (np.full((*shape[::-1], 3), BACKGROUND, np.uint8) for _ in frames)
    for frame, picture in zip(frames, ahead(backgrounds), strict=True):
        yield scene.draw(picture, frame - sequence.first_frame, scale)


def _extent(scene: Scene) -> tuple[int, int]:
    """An image size that holds every box."""
    xywh = np.vstack([b.xywh for b in (scene.tracks, scene.sequence.truth) if b is not None])
    width, height = (xywh[:, :2] + xywh[:, 2:]).max(axis=0, initial=100)
    return int(width) + 1, int(height) + 1


def _encode(path: Path, pictures: Iterable[Array], frame_rate: float) -> None:
    with (
        atomic(path) as temporary,
        av.open(str(temporary.resolve()), "w", options={"movflags": "faststart"}) as container,
    ):
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast", "crf": "21"})
        stream.pix_fmt, stream.thread_type = "yuv420p", "AUTO"
        stream.codec_context.colorspace = 6  # BT.601, as converted; players assume BT.709 for HD.
        for index, picture in enumerate(pictures):
            if not index:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
