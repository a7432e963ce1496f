"""`prepare`: from the footage of whole sequences to the files that a study reads."""

import functools
import re
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ablation.data.description import class_key, describe
from ablation.data.layout import Location, Place, find_dataset, listed_sequences
from ablation.data.load import choose_det
from ablation.data.mot_text import Rows, read_detections, write_tracks
from ablation.data.seqinfo import SeqInfo, write_seqinfo
from ablation.data.splits import load_split
from ablation.data.warps import write_warps
from ablation.files import atomic
from ablation.prepare import camera
from ablation.prepare.detectors import Detector, DetectorSettings, load_detector
from ablation.prepare.embedders import Embedder, clip_to_pixels, load_embedder
from ablation.prepare.footage import Footage, open_footage
from ablation.prepare.journal import journalled
from ablation.prepare.networks import Network, Size, is_file
from ablation.prepare.records import GENERAL_MODELS, Record, boxes_hash
from ablation.trials.machine import available_cpus
from tracker.boxes import Array, Boxes
from tracker.errors import InputError, InputWarning, unknown

Job = tuple[Record, Callable[[Record], str]]  # The function writes the file, and describes it.
Footages = dict[Location, Footage]


@dataclass(frozen=True)
class Selection:
    root: Path
    dataset: str | None = None
    split: str | None = None
    sequences: str | None = None

    def open(self) -> tuple[Place, Footages]:
        """Check the footage of every chosen sequence, before any work."""
        place = find_dataset(self.root, self.dataset)
        only = listed_sequences(self.sequences)
        chosen = [place.sequences[n] for n in load_split(self.split).choose(place, "val", only)]
        footages = {location: open_footage(location) for location in chosen}
        for location, footage in footages.items():
            if not footage.images and not location.info().length:
                _state_length(location, footage, describe(place).frame_rate)
        return place, footages


def _state_length(location: Location, footage: Footage, frame_rate: float | None) -> None:
    """Other commands do not open the video, so seqinfo.ini must tell them its length."""
    if path := location.file("seqinfo.ini"):
        raise InputError(f"{path}: no seqLength; add seqLength={footage.n_frames}, the video's")
    path = location.folder / "seqinfo.ini"
    write_seqinfo(path, SeqInfo(footage.n_frames, frame_rate or footage.frame_rate, footage.size))
    _warn(f"{path} was missing; wrote it with the video's length, frame rate and size")


def prepare_cmc(
    selection: Selection, methods: list[str], workers: int | None, force: bool
) -> Iterator[str]:
    """Like its two siblings, yields a line about each file."""
    if wrong := [method for method in methods if method not in camera.METHODS]:
        raise unknown("method", wrong[0], camera.METHODS)
    workers = workers or available_cpus()
    for location, footage in selection.open()[1].items():
        for method in dict.fromkeys(methods or camera.METHODS):
            file = _target(location, "cmc", method, ".txt")
            record = Record(file, method, {"method": method}, {"footage": footage.hash})
            if record.state() == "other" and not force:  # Published warps serve as well as ours.
                yield f"{file}: kept, as it was made in another way; --force replaces it"
            else:
                write = functools.partial(_write_warps, location.name, footage, workers)
                yield from _run([(record, write)], force)


def prepare_detections(
    selection: Selection,
    model: str,
    name: str | None,
    classes: str | None,
    settings: DetectorSettings,
    batch: int,
    device: str | None,
    force: bool,
) -> Iterator[str]:
    name = name or (Path(model).stem if is_file(model) else Path(model).name)
    if not re.fullmatch(r"\w[\w.+ -]*", name := name.removesuffix(".txt")):
        raise InputError(f"{name!r} cannot name a file in det/; give a plain name with --det")
    place, footages = selection.open()
    wanted = classes or ("" if is_file(model) else "person")
    settings = replace(settings, classes=_class_numbers(wanted, describe(place).labels))
    detector = load_detector(model, settings, device)
    recipe = {"weights": detector.network.hash, **asdict(settings)}
    jobs: list[Job] = []
    for location, footage in footages.items():
        file = _target(location, "det", name, ".txt")
        record = Record(file, detector.network.name, recipe, {"footage": footage.hash})
        write = functools.partial(_write_detections, location.name, footage, detector, batch)
        jobs.append((record, write))
    return _run(jobs, force, detector.network)


def prepare_embeddings(
    selection: Selection,
    model: str,
    det: str | None,
    size: Size | None,
    normalise: bool,
    batch: int,
    device: str | None,
    force: bool,
) -> Iterator[str]:
    footages = selection.open()[1]
    det = choose_det(list(footages), det)
    embedder = load_embedder(model, size, normalise, device)
    if not is_file(model):
        claim = "was not" if model in GENERAL_MODELS else "is not known to be"
        _warn(
            f"{model} {claim} trained for re-identification, so a study may understate what "
            "appearance gives; --model also takes a FastReID export"
        )
    recipe = {"weights": embedder.network.hash, "size": embedder.size, "normalise": normalise}
    jobs: list[Job] = []
    for location, footage in footages.items():
        if not (det_file := location.files("det", ".txt").get(det)):
            raise InputError(f"{location.folder / 'det' / det}.txt: no such file")
        rows = read_detections(det_file, footage.n_frames, footage.size)
        inputs = {"footage": footage.hash, "boxes": boxes_hash(rows)}
        record = Record(
            _target(location, "emb", det, ".npy"), embedder.network.name, recipe, inputs
        )
        write = functools.partial(_write_embeddings, location.name, footage, rows, embedder, batch)
        jobs.append((record, write))
    return _run(jobs, force, embedder.network)


def _run(jobs: list[Job], force: bool, network: Network | None = None) -> Iterator[str]:
    states = ["missing" if force else record.state() for record, _ in jobs]
    if "other" in states:
        raise InputError(
            f"{jobs[states.index('other')][0].file} exists, and was made by another model, with "
            "other settings or by hand; move it away, or replace it with --force"
        )
    start = time.perf_counter()
    for (record, write), state in zip(jobs, states, strict=True):
        outcome = "up to date" if state == "current" else write(record)
        yield f"{record.file}: {outcome}{' (its inputs had changed)' * (state == 'stale')}"
    if network and network.seconds:
        seconds = time.perf_counter() - start
        yield f"{seconds:.0f} s, {network.seconds / seconds:.0%} in the model on {network.device}"


def _write_warps(name: str, footage: Footage, workers: int, record: Record) -> str:
    def compute(done: int) -> Iterator[Array]:
        return camera.estimate_warps(footage, record.model, done, workers)

    label = f"{name} {record.model}"
    with journalled(record.key, footage.n_frames - 1, compute, label, "frame") as estimates:
        warps = np.stack([np.eye(2, 3), *estimates])
        failed = np.flatnonzero(np.isnan(warps).any(axis=(1, 2)))
        warps[failed] = np.eye(2, 3)
        write_warps(record.file, warps)
        record.write(failed_frames=(failed + 1).tolist())
    if len(failed):
        _warn(
            f"{label}: no camera motion found for {len(failed)} of {len(warps) - 1} pairs of "
            f"frames (blank, a cut or no convergence), first at frame {failed[0] + 1}; "
            "they get the identity"
        )
    return f"{len(warps)} warps"


def _write_detections(
    name: str, footage: Footage, detector: Detector, batch: int, record: Record
) -> str:
    def compute(done: int) -> Iterator[Array]:
        return detector.detect(footage, done, batch)

    with journalled(record.key, footage.n_frames, compute, name, "frame") as results:
        frames = list(results)
        offsets, rows = np.cumsum([0, *map(len, frames)]), np.concatenate(frames)
        ids = np.full(len(rows), -1)
        write_tracks(record.file, Boxes(offsets, rows[:, :4], ids, rows[:, 4], rows[:, 5]))
        record.write()
    if not len(rows):
        _warn(f"{name}: nothing was detected; check --classes, --score and --raw-pixels")
    return f"{len(rows):,} detections in {len(frames):,} frames"


def _write_embeddings(
    name: str, footage: Footage, rows: Rows, embedder: Embedder, batch: int, record: Record
) -> str:
    crops = clip_to_pixels(rows.xywh, footage.size)
    seen = np.flatnonzero((crops[:, 2:] > crops[:, :2]).all(axis=1))
    seen = seen[np.argsort(rows.frames[seen], kind="stable")]

    def compute(done: int) -> Iterator[Array]:
        return embedder.embed(footage, rows.frames[seen[done:]] - 1, crops[seen[done:]], batch)

    width = embedder.width
    with journalled(record.key, len(seen), compute, name, "box") as vectors:
        with atomic(record.file) as temporary:
            # Rows are written to their places: in a mapped file they would stay resident.
            header = np.lib.format.open_memmap(
                temporary, "w+", np.float32, (len(rows), width)
            ).offset
            with temporary.open("r+b") as file:
                for row, vector in zip(seen, vectors, strict=True):
                    file.seek(header + int(row) * vector.nbytes)
                    file.write(vector.data)
        record.write()
    if blank := len(rows) - len(seen):
        _warn(f"{name}: boxes with no pixel in the image get no appearance (zeros): {blank}")
    return f"{len(rows):,} embeddings of width {width}"


def _class_numbers(text: str, labels: dict[int, str]) -> dict[str, int]:
    """`person,car=3` as the dataset's numbers: as stated, else by name, else in order from 1."""
    by_name = {class_key(label): number for number, label in labels.items()}
    numbers = {}
    for place, item in enumerate(filter(str.strip, text.split(",")), 1):
        name, _, stated = (part.strip() for part in item.partition("="))
        if stated.isdecimal():
            numbers[name] = int(stated)
        elif stated or len(labels) > 1:
            if class_key(stated or name) not in by_name:
                known = ", ".join(f"{number} {label}" for number, label in labels.items())
                raise InputError(
                    f"the dataset has no class {stated or name!r} ({known or 'none is named'}); "
                    f"give its number, as in --classes {name}=1"
                )
            numbers[name] = by_name[class_key(stated or name)]
        else:
            numbers[name] = place
    return numbers


def _target(location: Location, kind: str, name: str, suffix: str) -> Path:
    return location.files(kind, suffix).get(name) or location.folder / kind / f"{name}{suffix}"


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)
