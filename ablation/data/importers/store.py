"""Runs an import: reads the source, writes it aside, checks it, and only then moves it in."""

import filecmp
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ablation.data.archive import unpack
from ablation.data.description import describe
from ablation.data.embeddings import read_embeddings, write_embeddings
from ablation.data.importers import clip as column
from ablation.data.importers.classes import match_classes
from ablation.data.importers.clip import FRAME, Clip, Request
from ablation.data.importers.coco import read_coco
from ablation.data.importers.cvat import read_cvat
from ablation.data.importers.pictures import probe, take_pictures
from ablation.data.importers.pmma import read_pmma
from ablation.data.importers.published import read_strongsort, read_tracktrack
from ablation.data.importers.text import read_kitti, read_mot, read_ultralytics
from ablation.data.layout import Location, Place, find_dataset
from ablation.data.mot_text import read_detections, read_truth
from ablation.data.provenance import read_sidecar, write_sidecar
from ablation.data.seqinfo import SeqInfo, write_seqinfo
from ablation.data.table_writer import write_table
from ablation.files import write_file
from tracker.errors import InputError, unknown

READERS: dict[str, Callable[[Request], Iterator[Clip]]] = {
    "cvat": read_cvat,
    "mot": read_mot,
    "coco": read_coco,
    "kitti": read_kitti,
    "ultralytics": read_ultralytics,
    "strongsort": read_strongsort,
    "tracktrack": read_tracktrack,
    "pmma": read_pmma,
}
DETECTIONS_ONLY = ("ultralytics", "strongsort", "tracktrack")
DECIMALS = (0, 0, 3, 3, 3, 3, 6, 0, 5)


def import_data(
    kind: str, root: Path, dataset: str, request: Request
) -> tuple[list[Clip], dict[int, str]]:
    """Import into `<root>/<dataset>/`. Returns what was written, and the dataset's classes."""
    if kind not in READERS:
        raise unknown("format", kind, READERS)
    if not request.source.exists():
        raise InputError(f"{request.source}: no such file or folder")
    if kind == "cvat" and request.det:
        raise InputError("CVAT's XML holds ground truth; leave out --det")
    det = request.det or (kind if kind in DETECTIONS_ONLY else None)
    for name in filter(None, (dataset, det, request.sequence)):
        if name != _safe(name):
            raise InputError(f"{name!r} cannot name a file or folder; {_safe(name)!r} would do")
    place = _existing(root, dataset)
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root, prefix=".importing-") as temporary:
        staging, request = Path(temporary), replace(request, det=det)
        clips = [_fit(clip, request, place) for clip in _read(kind, request, place, staging)]
        has_truth = any(each.file("gt/gt.txt") for each in place.sequences.values())
        clips, labels = match_classes(
            clips, describe(place, "plain").labels, request.renames, not (det and has_truth)
        )
        moves: dict[Path, Path] = {}
        for clip in clips:
            moves |= _stage(clip, request, labels, _location(place, clip), staging / clip.name)
        _move_in(moves, request.force)
    return clips, labels


def _safe(name: str) -> str:
    return re.sub(r'[\x00-\x1f/\\:*?"<>|,]|^\.', "_", name.strip())[:100] or "_"


def _existing(root: Path, dataset: str) -> Place:
    try:
        return find_dataset(root, dataset)
    except InputError:
        if next((root / dataset).glob("*/seqinfo.ini"), None):
            raise
        return Place(dataset, root, root / dataset, {})


def _location(place: Place, clip: Clip) -> Location:
    return place.sequences.get(clip.name) or Location(clip.name, (place.folder / clip.name,))


def _read(kind: str, request: Request, place: Place, staging: Path) -> list[Clip]:
    """The source's clips, each named for the sequence that it goes to."""
    source = request.source
    if source.suffix.lower() == ".zip":
        (folder := staging / ".unpacked" / _safe(source.stem)).mkdir(parents=True)
        unpack(source, folder)
        inside = sorted(folder.glob("annotations/*.json")) if kind == "coco" else []
        request = replace(request, source=inside[0] if len(inside) == 1 else folder)
    clips = [
        replace(
            clip,
            name=_safe(clip.name),
            origin=clip.origin.replace(str(request.source), str(source), 1),
        )
        for clip in READERS[kind](request)
    ]
    names = [clip.name for clip in clips]
    if not clips or len(set(names)) < len(names):
        raise InputError(f"{source}: found {', '.join(names) or 'nothing'}; expected sequences")
    if request.sequence in names or not (request.sequence or request.video):
        clips = [clip for clip in clips if request.sequence in (None, clip.name)]
    elif len(clips) > 1:
        raise InputError(f"{source} holds {', '.join(names)}; choose one with --sequence")
    elif request.sequence:
        return [replace(clips[0], name=request.sequence)]
    if request.det and place.sequences and not request.sequence:
        if len(clips) == len(place.sequences) == 1:
            return [replace(clips[0], name=next(iter(place.sequences)))]
        if strangers := [name for name in names if name not in place.sequences]:
            fault = unknown("sequence", strangers[0], place.sequences)
            raise InputError(f"{source}: {fault} (--sequence picks or names one)")
    return clips


def _fit(clip: Clip, request: Request, place: Place) -> Clip:
    """The clip cut to its sequence's frames, in pixels, with its frame rate and image size."""
    location = _location(place, clip)
    info, video = location.info(), probe(request.video) if request.video else SeqInfo()
    span = _span(clip, request, location)
    size = request.image_size or clip.image_size or info.image_size or video.image_size
    rate = request.frame_rate or clip.frame_rate or video.frame_rate
    if not (rate or info.frame_rate or location.folder.exists()):
        raise InputError(f"{clip.origin} has no frame rate; give the video's with --frame-rate")
    clip = replace(clip.cut(span), image_size=size, frame_rate=rate and rate / span.step)
    if clip.normalised:
        if size is None:
            raise InputError(
                f"{clip.origin}: boxes are normalised; give --image-size, as 1920x1080"
            )
        clip.rows[:, column.LEFT : column.SCORE] *= np.tile(size, 2)
    return clip


def _span(clip: Clip, request: Request, location: Location) -> range:
    """The source's frames that make up the sequence."""
    frames = clip.rows[:, FRAME]
    if frames.min(initial=1) < 1:
        raise InputError(f"{clip.origin}: a box lies before frame {clip.base}, which is the first")
    whole = clip.span or range(1, int(frames.max(initial=1)) + 1)
    if request.frames:
        first, last = (each + 1 - clip.base for each in request.frames)
        if clip.span and not (first in whole and last <= whole[-1]):
            raise InputError(
                f"--frames: {clip.origin} has frames {whole[0] - 1 + clip.base}–"
                f"{whole[-1] - 1 + clip.base} in steps of {whole.step}"
            )
        return range(first, last + 1, whole.step * request.step)
    if request.det and request.step == 1 and location.folder.exists():
        cut = read_sidecar(location.folder / "gt" / "gt.txt").get("source_frames")
        if cut and clip.follows_truth:
            return range(*cut)
        return range(1, max(location.info().length or 0, int(frames.max(initial=1))) + 1)
    return whole[:: request.step]


def _stage(
    clip: Clip, request: Request, labels: dict[int, str], location: Location, folder: Path
) -> dict[Path, Path]:
    """Write a sequence's new files in `folder`, and say where each belongs."""
    assert clip.span
    if not (request.det and location.folder.exists()):
        write_seqinfo(folder / "seqinfo.ini", _info(clip, location))
    if labels and not (request.det and location.file("gt/gt.txt")):
        names = (labels.get(n, f"class {n}") for n in range(1, max(labels) + 1))
        write_file(folder / "gt" / "labels.txt", "".join(f"{name}\n" for name in names))
    try:
        with warnings.catch_warnings(action="ignore"):
            if request.det:
                _stage_detections(clip, request, location, folder)
            else:
                _stage_truth(clip, folder)
    except InputError as error:
        cause = re.sub(rf"{re.escape(str(folder))}\S*?(:\d+)?: ", "", str(error))
        raise InputError(f"{clip.origin}: as {clip.name}, {cause}") from None
    if request.video:
        span, offset = clip.span, request.video_offset
        moved = range(span.start + offset, span.stop + offset, span.step)
        take_pictures(request.video, moved, clip.image_size, folder)
    elif clip.images and not (request.frames or request.step > 1):
        shutil.copytree(clip.images, folder / "img1")
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: location.folder / path.relative_to(folder) for path in files}


def _info(clip: Clip, location: Location) -> SeqInfo:
    return SeqInfo(
        len(clip.span or ()), clip.frame_rate or location.info().frame_rate, clip.image_size
    )


def _stage_truth(clip: Clip, folder: Path) -> None:
    assert clip.span
    path, rows = folder / "gt" / "gt.txt", clip.rows[np.argsort(clip.rows[:, FRAME], kind="stable")]
    write_table(path, list(rows.T[: column.OCCLUSION]), (*DECIMALS[:6], 0, *DECIMALS[7:]))
    read_truth(path, len(clip.span), clip.image_size)
    if (rows[:, column.OCCLUSION] >= 0).any():
        levels = rows[:, [FRAME, column.ID, column.OCCLUSION]]
        write_table(path.with_name("occlusion.txt"), list(levels.T), (0, 0, 0))
    cut = [clip.span.start, clip.span.stop, clip.span.step]
    write_sidecar(path, clip.origin, None, None, source_frames=cut, identities=clip.identities)


def _stage_detections(clip: Clip, request: Request, location: Location, folder: Path) -> None:
    path, rows = folder / "det" / f"{request.det}.txt", clip.rows
    write_table(path, [rows[:, FRAME], -1, *rows.T[2:8], -1, -1], (*DECIMALS[:8], 0, 0))
    read_detections(path, location.info().length, clip.image_size)
    trained_on = clip.trained_on if request.trained_on is None else request.trained_on
    write_sidecar(path, clip.origin, request.model, trained_on)
    vectors = folder / "emb" / f"{request.det}.npy"
    if clip.embeddings is not None:
        write_embeddings(vectors, clip.embeddings)
        write_embeddings(vectors, read_embeddings(vectors, path, len(rows), np.arange(len(rows))))
        write_sidecar(vectors, clip.origin, request.model, trained_on)
    elif (old := location.files("emb", ".npy").get(vectors.stem)) and not _same(
        path, location.files("det", ".txt").get(path.stem)
    ):
        raise InputError(f"{old} belongs to other detections; delete it, or choose another --det")


def _same(new: Path, old: Path | None) -> bool:
    return old is not None and old.is_file() and filecmp.cmp(new, old, shallow=False)


def _move_in(moves: dict[Path, Path], force: bool) -> None:
    for staged, target in moves.items():
        # A longer list of labels keeps every number, and a record only describes its file.
        derived = target.name == "labels.txt" or target.suffix == ".json"
        if target.exists() and not (force or derived or _same(staged, target)):
            raise InputError(f"{target} exists and differs; --force replaces it")
    for staged, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged, target)
