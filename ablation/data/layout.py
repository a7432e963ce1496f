"""Finds datasets, sequences and their files, in our layout and in the official ones."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ablation.data.seqinfo import SeqInfo, read_seqinfo
from ablation.files import reading
from tracker.errors import InputError, unknown

BENCHMARKS = {
    "MOT15": r"MOT15|2DMOT2015",
    "MOT16": r"MOT16",
    "MOT17": r"MOT17",
    "MOT20": r"MOT20",
    "DanceTrack": r"DanceTrack|DANCE(?=-(train|val|test)$)",
}
DESCRIPTION = "dataset.yaml"
PART = re.compile(r"(?:(.+)[-_])?(train|val|test)\d?", re.IGNORECASE)
DETECTOR_COPY = re.compile(r"(MOT17-\d\d)-(DPM|FRCNN|SDP)")
PUBLIC_SEQUENCE = re.compile(r"MOT\d\d-\d\d|dancetrack\d{4}")
SIGNS = ("seqinfo.ini", "gt/gt.txt", "det/*.txt", "img1", "video.*")
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv"}
DEEPEST = 3  # Levels from a dataset to its sequences, as in SportsMOT/dataset/train/<sequence>.


@dataclass(frozen=True)
class Location:
    """Where one sequence's files are. MOT17 spreads each sequence over three folders."""

    name: str
    folders: tuple[Path, ...]
    part: str | None = None  # train, val or test, where a folder above says so.
    beside: bool = False  # In <dataset>-train or the like, beside the dataset's own folder.

    @property
    def folder(self) -> Path:
        """The one that new files go into."""
        return self.folders[0]

    def file(self, relative: str) -> Path | None:
        return next((path for each in self.folders if (path := each / relative).exists()), None)

    def files(self, kind: str, suffix: str) -> dict[str, Path]:
        """The files `<kind>/<name><suffix>` by name. `MOT17-02-SDP/det/det.txt` is named `sdp`."""
        found: dict[str, Path] = {}
        for folder in self.folders:
            copy = DETECTOR_COPY.fullmatch(folder.name)
            for path in sorted((folder / kind).glob(f"[!.]*{suffix}")):
                found.setdefault(
                    copy[2].lower() if copy and path.stem == "det" else path.stem, path
                )
        return found

    def info(self) -> SeqInfo:
        return read_seqinfo(path) if (path := self.file("seqinfo.ini")) else SeqInfo()

    def images(self) -> list[Path]:
        """Its frames as image files, in numeric order."""
        folders = (each / self.info().image_folder for each in self.folders)
        listings = (_with_suffix(folder, "[!.]*", IMAGE_SUFFIXES) for folder in folders)
        return next(filter(None, listings), [])

    def video(self) -> Path | None:
        videos = (_with_suffix(folder, "video.*", VIDEO_SUFFIXES) for folder in self.folders)
        return next((found[0] for found in videos if found), None)


@dataclass(frozen=True)
class Place:
    """Where one dataset is."""

    name: str
    root: Path
    folder: Path
    sequences: dict[str, Location]

    def weights_file(self) -> Path | None:
        """AFLink's weights: the dataset's own, or those for every dataset."""
        files = (self.folder / "aflink.npz", self.root / "aflink.npz")
        return next((path for path in files if path.exists()), None)


def natural(name: str) -> list[str | int]:
    """A sort key that puts 2.jpg before 10.jpg."""
    return [int(each) if i % 2 else each for i, each in enumerate(re.split(r"(\d+)", name))]


def benchmark_of(dataset: str) -> str | None:
    """`MOT17` for MOT17, mot17, MOT17Labels and MOT17-train; None for a name of the user's."""
    for benchmark, form in BENCHMARKS.items():
        if re.fullmatch(f"({form})(Labels)?([-_].+)?", dataset, re.IGNORECASE):
            return benchmark
    return None


def sequence_name(folder_name: str) -> str:
    copy = DETECTOR_COPY.fullmatch(folder_name)
    return copy[1] if copy else folder_name


def listed_sequences(given: str | Iterable[str] | None) -> list[str]:
    """From `--sequences A,B`, or from a list of names."""
    names = given.split(",") if isinstance(given, str) else given or []
    return [sequence_name(name.strip()) for name in names if name.strip()]


def find_datasets(root: Path) -> dict[str, list[Path]]:
    """Each dataset's folders: its own, then any `<name>-train`, `-val` or `-test` beside it."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    for inner in ("data/gt/mot_challenge", "gt/mot_challenge", "mot_challenge"):  # TrackEval's
        if (root / inner).is_dir():
            return find_datasets(root / inner)
    _refuse_inner(root)
    found: dict[str, list[Path]] = {}
    for folder in [root] if _is_sequence(root) else _subfolders(root):
        if _is_sequence(folder) or _is_part(folder):  # Then the root is itself a dataset.
            own = root.resolve()
            found[own.parent.name if _is_part(own) else own.name] = [root]
        elif next(_sequence_folders(folder), None):
            found.setdefault(_without_part(folder.name), []).append(folder)
    if not found:
        raise InputError(
            f"{root}: no sequences found; expected <dataset>/<sequence>/gt/gt.txt or "
            "<dataset>/<sequence>/det/<name>.txt. `motablate data import` converts other formats"
        )
    return found


def find_dataset(root: Path, name: str | None = None) -> Place:
    """The dataset of this name, or the only one."""
    datasets = find_datasets(root)
    if name is None:
        if len(datasets) > 1:
            raise InputError(f"{root} holds {', '.join(datasets)}; choose one with --dataset")
        [name] = datasets
    single = {folder.name: [folder] for folders in datasets.values() for folder in folders}
    known = single | datasets
    alike = [each for each in known if _official(each).lower() == _official(name).lower()]
    if name not in known and not alike:
        raise InputError(f"{root}: {unknown('dataset', name, known)}")
    folders = known[name if name in known else alike[0]]
    return Place(name, root, folders[0], _locate(folders))


def results_file(folder: Path, sequence: str) -> Path:
    """A sequence's file in a folder of results, also under TrackEval's and MOT17's names."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; expected one that holds <sequence>.txt")
    names = [sequence, *(f"{sequence}-{each}" for each in ("FRCNN", "SDP", "DPM"))]
    for place in (folder, folder / "data"):
        found = [path for name in names if (path := place / f"{name}.txt").is_file()]
        if len(found) > 1 and found[0].stem != sequence:
            with reading(folder):
                if len({path.read_bytes() for path in found}) > 1:
                    raise InputError(
                        f"{place}: {' and '.join(path.name for path in found)} differ; put one "
                        "detector's results in a folder of their own"
                    )
        if found:
            return found[0]
    raise InputError(f"{folder / sequence}.txt: no such file; an empty one would mean no tracks")


def _refuse_inner(root: Path) -> None:
    """A sequence or a part, taken as a dataset, would lose its dataset's settings."""
    folder = Path(os.path.abspath(root))  # noqa: PTH100 (keeps links)
    if (folder / DESCRIPTION).exists() or not (_is_sequence(folder) or _is_part(folder)):
        return
    dataset = folder.parent.parent if _is_part(folder.parent) else folder.parent
    if (dataset / DESCRIPTION).exists():
        raise InputError(
            f"{root} is part of the dataset that {dataset / DESCRIPTION} describes; give "
            f"--data {dataset}, and choose with --sequences or --split"
        )


def _locate(folders: list[Path]) -> dict[str, Location]:
    has_own = not PART.fullmatch(folders[0].name)
    found: dict[str, Location] = {}
    for top in folders:
        for folder in _sequence_folders(top):
            name = sequence_name(folder.resolve().name if folder == top else folder.name)
            above = (top.name, *folder.relative_to(top).parts[:-1])
            parts = [match[2].lower() for each in above if (match := PART.fullmatch(each))]
            part = parts[-1] if parts else None
            if (other := found.get(name)) is None:
                found[name] = Location(name, (folder,), part, has_own and top != folders[0])
            elif PUBLIC_SEQUENCE.fullmatch(name):
                copies = sorted((*other.folders, folder), key=lambda each: each.name != name)
                found[name] = Location(name, tuple(copies), other.part or part, other.beside)
            else:
                raise InputError(f"{other.folder} and {folder} have the same name; rename one")
    return {name: found[name] for name in sorted(found, key=natural)}


def _sequence_folders(folder: Path, depth: int = DEEPEST) -> Iterator[Path]:
    if _is_sequence(folder):
        yield folder
    elif depth:
        for child in _subfolders(folder):
            yield from _sequence_folders(child, depth - 1)


def _subfolders(folder: Path) -> list[Path]:
    folders = (each for each in folder.glob("[!.]*") if each.is_dir() and each.name != "__MACOSX")
    return sorted(folders, key=lambda each: natural(each.name))


def _with_suffix(folder: Path, pattern: str, suffixes: set[str]) -> list[Path]:
    files = (path for path in folder.glob(pattern) if path.suffix.lower() in suffixes)
    return sorted(files, key=lambda path: natural(path.name))


def _is_sequence(folder: Path) -> bool:
    return any(next(folder.glob(sign), None) for sign in SIGNS)


def _is_part(folder: Path) -> bool:
    match = PART.fullmatch(folder.name)
    return bool(match and not match[1] and any(map(_is_sequence, _subfolders(folder))))


def _without_part(name: str) -> str:
    match = PART.fullmatch(name)
    return match[1] if match and match[1] else name


def _official(name: str) -> str:
    aliases = {"2DMOT2015": "MOT15", "DANCE": "DanceTrack"}
    return aliases.get(name.removesuffix("Labels"), name.removesuffix("Labels"))
