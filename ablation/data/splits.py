"""Splits: which sequences, and which of their frames, are for training and for validation."""

import fnmatch
import functools
from dataclasses import dataclass
from pathlib import Path

import splits
from ablation.data.documents import as_mapping, as_names, as_range, read_document
from ablation.data.layout import Location, Place, benchmark_of, sequence_name
from tracker.errors import InputError, unknown

FOLDER = Path(splits.__file__).parent
ANY = "*"
Frames = str | tuple[int, int]  # all, first_half, second_half, or the first and last frame


@dataclass(frozen=True)
class Split:
    name: str
    datasets: dict[str, dict[str, dict[str, Frames]]]  # dataset: part: sequence or pattern

    def choose(self, place: Place, part: str, only: list[str] | None) -> dict[str, Frames]:
        """The sequences of this part, or `only` these of them, each with its frames."""
        key = next(
            (k for k in (place.name, benchmark_of(place.name), ANY) if k in self.datasets), 0
        )
        if not isinstance(key, str):
            raise InputError(
                f"split {self.name} covers {', '.join(self.datasets)}, not {place.name}; "
                "use --split all"
            )
        chosen: dict[str, Frames] = {}
        for pattern, frames in self.datasets[key].get(part, {}).items():
            found = [name for name, at in place.sequences.items() if _matches(at, pattern)]
            chosen |= dict.fromkeys(found if ANY in pattern else [sequence_name(pattern)], frames)
        if not chosen:
            raise InputError(f"split {self.name} has no {part} sequences in {place.folder}")
        if only:
            if wrong := [name for name in only if name not in chosen]:
                raise InputError(
                    f"{place.name}, split {self.name}: {unknown('sequence', wrong[0], chosen)}"
                )
            chosen = {name: frames for name, frames in chosen.items() if name in only}
        if missing := [name for name in chosen if name not in place.sequences]:
            smaller = ", use --split survey-small" if missing == ["MOT20-03"] else ""
            raise InputError(
                f"{place.folder} lacks {', '.join(missing[:5])}{', ...' * (len(missing) > 5)}, "
                f"which split {self.name} names for {part}; add the data (`motablate data "
                f"fetch`){smaller} or choose another --split"
            )
        return chosen


def load_split(name: str | None) -> Split:
    """One of ours by name (by default `all`), or the user's own YAML file."""
    name = name or "all"
    if name.endswith((".yaml", ".yml")):
        return _read(Path(name), name)
    return _packaged(name)


def frame_range(frames: Frames, length: int, sequence: str) -> tuple[int, int]:
    """The first and last frame. The halves are CenterTrack's, which most papers use."""
    middle = length // 2 + 1
    named = {"all": (1, length), "first_half": (1, middle), "second_half": (middle + 1, length)}
    first, last = named[frames] if isinstance(frames, str) else frames
    if not first <= last <= length:
        raise InputError(
            f"{sequence} has {length} frames, so the split's frames {first}–{last} are not in it"
        )
    return first, last


def _matches(location: Location, pattern: str) -> bool:
    part, _, name = pattern.rpartition("/")
    in_part = location.part == part if part else not location.beside
    return in_part and fnmatch.fnmatchcase(location.name, name)


@functools.cache
def _packaged(name: str) -> Split:
    known = sorted(path.stem for path in FOLDER.glob("*.yaml"))
    if name not in known:
        raise unknown("split", name, known)
    return _read(FOLDER / f"{name}.yaml", name)


def _read(path: Path, name: str) -> Split:
    document = read_document(path, ("extends", "datasets"))
    datasets = dict(_packaged(str(document["extends"])).datasets) if "extends" in document else {}
    for dataset, parts in as_mapping(document.get("datasets"), f"{path}: datasets").items():
        where = f"{path}: {dataset}"
        datasets[dataset] = datasets.get(dataset, {}) | {
            part: read_part(value, f"{where}.{part}")
            for part, value in as_mapping(parts, where, ("train", "val")).items()
        }
    if not datasets:
        raise InputError(f"{path}: no datasets; see docs/data.md")
    return Split(name, datasets)


def read_part(value: object, where: str) -> dict[str, Frames]:
    if not isinstance(value, dict):
        return dict.fromkeys(as_names(value, where), "all")
    part: dict[str, Frames] = {}
    for sequence, frames in value.items():
        if frames in ("all", "first_half", "second_half"):
            part[sequence] = frames
            continue
        first, last = as_range(frames, f"{where}.{sequence} (all, first_half, second_half or)")
        if first < 1 or first % 1 or last % 1:
            raise InputError(f"{where}.{sequence}: frames are whole numbers from 1")
        part[sequence] = int(first), int(last)
    return part
