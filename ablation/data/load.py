"""From a data folder to a `Dataset`: the one way in for every command."""

import contextlib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ablation.data import provenance
from ablation.data.description import ONE_CLASS_RULES, Description, describe
from ablation.data.embeddings import read_embeddings
from ablation.data.layout import (
    Location,
    Place,
    benchmark_of,
    find_dataset,
    find_datasets,
    listed_sequences,
)
from ablation.data.mot_text import (
    Rows,
    read_detections,
    read_occlusion,
    read_truth,
    require_classes,
)
from ablation.data.seqinfo import SeqInfo
from ablation.data.sequence import Dataset, Sequence, content_hashes
from ablation.data.splits import ANY, Frames, Split, frame_range, load_split
from ablation.data.warps import read_warps
from ablation.prepare.records import require_fresh
from tracker.boxes import Array, Boxes, Video, frozen
from tracker.errors import InputError, InputWarning, unknown

DEFAULT_DET = "yolox_x"
DEFAULT_FRAME_RATE = 30.0


def dataset_names(root: Path, split: str | None = None) -> list[str]:
    """The datasets that the split names, or else every one found."""
    found = list(find_datasets(Path(root)))
    datasets = load_split(split).datasets
    named = [name for name in datasets if name != ANY]
    if ANY in datasets and not any(benchmark_of(name) in named for name in found):
        return found
    return named


def default_split(names: Iterable[str]) -> str:
    """The split of a study that names none: `survey` on its three benchmarks, else `all`."""
    return "survey" if set(names) <= set(load_split("survey").datasets) else "all"


def load_dataset(
    root: Path,
    name: str | None = None,
    *,
    split: str | None = None,
    sequences: str | Iterable[str] | None = None,
    det: str | None = None,
    rules: str | None = None,
    part: str = "val",
    detections: bool = True,
    truth: bool = True,
    embeddings: bool = True,
    identities: bool = True,
) -> Dataset:
    """Read one part of a dataset. `detections`, `truth` and `embeddings` say what to read.

    Embeddings, camera motion and AFLink's weights come with the detections, where they exist.
    Truth without identities is refused, unless `identities` is false: it can score a detector.
    """
    plan = load_split(split)
    if name is None and len(plan.datasets) == 1 and ANY not in plan.datasets:
        [name] = plan.datasets
    place = find_dataset(Path(root), name)
    description = describe(place, rules)
    chosen = choose_sequences(place, plan, part, sequences, truth)
    locations = [place.sequences[each] for each in chosen]
    if truth and identities:
        _require_identities(locations)
    det = choose_det(locations, det) if detections else None
    weights = place.weights_file() if detections else None
    reader = Reader(
        description, det, truth, embeddings, _read_weights(weights) if weights else None
    )
    loaded = tuple(reader.read(location, chosen[location.name]) for location in locations)
    if part == "train":
        _refuse_overlap(place, plan, loaded)
    if truth:
        require_scored(place, description.rules, loaded)
    return Dataset(
        place.name,
        loaded,
        description.rules,
        plan.name,
        det,
        description.class_names,
        description.simulated,
        _seen_in_training(place, reader, weights, loaded),
    )


def choose_det(locations: list[Location], det: str | None) -> str:
    """The detections asked for, or `yolox_x`, or the only ones there are."""
    names = sorted({name for each in locations for name in each.files("det", ".txt")})
    if not names:
        raise InputError(
            f"{locations[0].folder / 'det'}: no detections; add det/<name>.txt, or see "
            "`motablate data import` and `motablate prepare detections`"
        )
    if det is None and len(names) > 1 and DEFAULT_DET not in names:
        raise InputError(
            f"{locations[0].folder.parent} has detections {', '.join(names)}; choose one with "
            "--det, or another --dataset"
        )
    det = det.removesuffix(".txt") if det else DEFAULT_DET if DEFAULT_DET in names else names[0]
    if det not in names:
        raise unknown("detections", det, names)
    return det


@dataclass(frozen=True)
class Reader:
    """Reads the sequences of one dataset."""

    description: Description
    det: str | None
    truth: bool = True
    embeddings: bool = True
    link_weights: dict[str, Array] | None = None

    def read(self, location: Location, frames: Frames = "all") -> Sequence:
        info = self.info(location)
        assert info.length and info.frame_rate
        first, last = frame_range(frames, info.length, location.name)
        truth = visibility = occlusion = None
        if self.truth:
            rows = self.truth_rows(location, info)
            truth, index = rows.select(first, last, self.description.class_map)
            if rows.visibility is not None:
                visibility = frozen(rows.visibility[index], np.float64)
            if path := location.file("gt/occlusion.txt"):
                occlusion = frozen(read_occlusion(path, rows)[index], np.int64)
            if merges := self.description.same_identity.get(location.name):
                truth = _with_merged_ids(truth, merges, f"{self.description.path}: {location.name}")
        none = np.empty(0)
        video = Video(Boxes.from_rows(last - first + 1, *[none] * 5), info.frame_rate)
        if self.det:
            detections, vectors = self.detections(location, self.det, info, first, last)
            warps = {
                method: read_warps(path, info.length, first, last)
                for method, path in location.files("cmc", ".txt").items()
            }
            video = Video(detections, info.frame_rate, vectors, warps, self.link_weights)
        return Sequence(
            location.name,
            video,
            truth,
            content_hashes(video, truth, first),
            first,
            info.image_size,
            visibility,
            location.folder,
            location,
            info.length,
            self.description.class_map,
            occlusion,
        )

    def info(self, location: Location) -> SeqInfo:
        """seqinfo.ini, with a length and a frame rate even where it has none."""
        info = location.info()
        length = info.length or _length_found(location)
        rate = info.frame_rate or self.description.frame_rate
        guesses = [f"a length of {length} frames was found"] * (not info.length)
        guesses += [f"{DEFAULT_FRAME_RATE:g} frames a second are assumed"] * (not rate)
        if guesses:
            state = "is incomplete" if location.file("seqinfo.ini") else "is missing"
            message = f"{location.folder / 'seqinfo.ini'} {state}: {' and '.join(guesses)}"
            warnings.warn(message, InputWarning, stacklevel=2)
        return replace(info, length=length, frame_rate=rate or DEFAULT_FRAME_RATE)

    def truth_rows(self, location: Location, info: SeqInfo) -> Rows:
        if (path := location.file("gt/gt.txt")) is None:
            raise InputError(
                f"{location.folder / 'gt' / 'gt.txt'}: no such file; scoring needs ground truth. "
                "Leave the sequence out with --sequences"
            )
        return self._with_known_classes(read_truth(path, info.length, info.image_size), path)

    def detections(
        self, location: Location, det: str, info: SeqInfo, first: int, last: int
    ) -> tuple[Boxes, Array | None]:
        """The detections of these frames, and their embeddings if there are any."""
        if (path := location.files("det", ".txt").get(det)) is None:
            raise InputError(f"{location.folder / 'det' / det}.txt: no such file")
        rows = self._with_known_classes(read_detections(path, info.length, info.image_size), path)
        rows = replace(rows, scores=self.description.probabilities(rows.scores, det, path))
        boxes, index = rows.select(first, last, self.description.class_map)
        file = location.files("emb", ".npy").get(det) if self.embeddings else None
        if file is None:
            return boxes, None
        require_fresh(file, path, rows)
        return boxes, read_embeddings(file, path, len(rows), index)

    def _with_known_classes(self, rows: Rows, path: Path) -> Rows:
        labels = self.description.labels
        require_classes(rows, path, self.description.class_map)
        if len(labels) > 1 and not (known := np.isin(rows.classes, list(labels))).all():
            raise InputError(
                f"{path}: class {rows.classes[known.argmin()]} has no name; the classes are "
                f"{min(labels)} ({labels[min(labels)]}) to {max(labels)} ({labels[max(labels)]}). "
                "Renumber column 8, or name the class in gt/labels.txt"
            )
        return rows


def choose_sequences(
    place: Place, plan: Split, part: str, sequences: str | Iterable[str] | None, truth: bool
) -> dict[str, Frames]:
    only = listed_sequences(sequences)
    chosen = plan.choose(place, part, only)
    if truth and not only:  # An official test folder has no truth, and was never meant to score.
        hidden = {n for n, at in place.sequences.items() if at.part == "test"}
        hidden = {name for name in hidden if not place.sequences[name].file("gt/gt.txt")}
        chosen = {name: chosen[name] for name in chosen if name not in hidden} or chosen
    return chosen


def _with_merged_ids(truth: Boxes, merges: dict[int, int], where: str) -> Boxes:
    ids = truth.ids.copy()
    for old, new in merges.items():
        ids[truth.ids == old] = new
    for new in set(merges.values()):
        if not np.diff(truth.frames[ids == new]).all():
            raise InputError(f"{where}: the ids merged into {new} share a frame, so they are two")
    return replace(truth, ids=ids)


def _length_found(location: Location) -> int:
    """The last frame in any of its files, so that every command finds the same length."""
    length = len(location.images())
    faults = []
    for path in filter(None, [location.file("gt/gt.txt"), *location.files("det", ".txt").values()]):
        try:
            with warnings.catch_warnings(action="ignore"):
                length = max(length, read_detections(path).frames.max(initial=0))
        except InputError as fault:  # It is raised again if the file is used.
            faults.append(fault)
    if not length:
        missing = InputError(f"{location.folder}: its length is unknown; add a seqinfo.ini")
        raise faults[0] if faults else missing
    return int(length)


def _require_identities(locations: list[Location]) -> None:
    for path in filter(None, (each.file("gt/gt.txt") for each in locations)):
        if provenance.read_sidecar(path).get("identities") is False:
            raise InputError(
                f"{path} was imported without identities, so tracking cannot be scored on it; "
                "import an export that has tracks, such as CVAT's XML"
            )


def _refuse_overlap(place: Place, plan: Split, train: tuple[Sequence, ...]) -> None:
    validation: dict[str, Frames] = {}
    with contextlib.suppress(InputError):
        validation = plan.choose(place, "val", None)
    for each in train:
        if each.name in validation and each.length:
            first, last = frame_range(validation[each.name], each.length, each.name)
            if first <= each.last_frame and last >= each.first_frame:
                raise InputError(
                    f"split {plan.name} scores {each.name}, so it cannot also train on it; choose "
                    "a --split with a train part of its own, such as half or folders"
                )


def require_scored(place: Place, rules: str, sequences: tuple[Sequence, ...]) -> None:
    """A truth of which nothing counts would give every tracker a score of 0."""
    truths = [each.truth for each in sequences if each.truth is not None]
    flagged = np.concatenate([truth.classes[truth.scores != 0] for truth in truths])
    if not len(flagged):
        raise InputError(
            f"{place.folder}: the ground truth in use has no row to score; it is empty, or "
            "column 7 is 0 (not scored) in every row"
        )
    if rules in ONE_CLASS_RULES and not (flagged == 1).any():
        raise InputError(
            f"{place.folder}: {rules}'s rules score class 1, which the ground truth lacks; "
            "use --rules plain"
        )


def _read_weights(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return dict(arrays)
    except Exception:  # A damaged archive fails in many ways.
        raise InputError(f"{path} is damaged; `motablate prepare aflink` makes it anew") from None


def _seen_in_training(
    place: Place, reader: Reader, weights: Path | None, sequences: tuple[Sequence, ...]
) -> dict[str, bool | None]:
    if not (det := reader.det):
        return {}
    answers: dict[str, list[bool | None]] = {}
    stated, where = reader.description.trained_on.get(det), str(reader.description.path)
    for each in sequences:
        location = place.sequences[each.name]
        files = {
            "detector": location.files("det", ".txt")[det],
            "embedder": location.files("emb", ".npy").get(det),
            "aflink": weights,
        }
        for model, file in files.items():
            if file:
                seen = provenance.stated_in_sidecar(file, place.name, each)
                if seen is None and model == "detector":
                    seen = provenance.was_seen(stated, place.name, each, where)
                if seen is None and model == "detector":
                    seen = provenance.known_from_checksum(file, each)
                answers.setdefault(model, []).append(seen)
    return {model: provenance.any_seen(seen) for model, seen in answers.items()}
