"""Everything that is wrong with a data folder, at once; and what is in it."""

import contextlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ablation.data.description import Description, describe
from ablation.data.layout import Location, Place, find_dataset
from ablation.data.load import Reader, choose_det, choose_sequences, require_scored
from ablation.data.mot_text import read_detections, read_truth
from ablation.data.seqinfo import SeqInfo
from ablation.data.sequence import Sequence
from ablation.data.splits import Frames, frame_range, load_split
from ablation.data.table import Problems
from ablation.data.usable import faults_of
from ablation.data.warps import read_warps
from ablation.study.protocol import load_protocol
from tracker.config import Config
from tracker.errors import InputError, InputWarning


@dataclass
class Figures:
    """One sequence, as far as it could be read."""

    name: str
    frames: int = 0
    boxes: int = 0  # Scored ones.
    identities: int = 0
    detections: dict[str, int] = field(default_factory=dict)
    inputs: set[str] = field(default_factory=set)  # Pictures, warps, and `emb/<name>`.


@dataclass
class Findings:
    dataset: str
    description: Description | None = None
    sequences: list[Figures] = field(default_factory=list)
    errors: dict[str, None] = field(default_factory=dict)  # Ordered sets.
    warnings: dict[str, None] = field(default_factory=dict)
    provides: set[str] = field(default_factory=set)  # By the names of `Config.needs`.

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """Note what goes wrong in the block, and carry on after it."""
        with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
            try:
                yield
            except InputError as error:
                messages = error.messages if isinstance(error, Problems) else [str(error)]
                self.errors |= dict.fromkeys(messages)
        self.warnings |= dict.fromkeys(str(each.message) for each in caught or ())


def check_dataset(
    root: Path, name: str, split: str | None, only: str | None, det: str | None, rules: str | None
) -> Findings:
    """Read each file by itself, so that one fault hides no other. Without `det`, check them all."""
    plan, findings = load_split(split), Findings(name)
    with findings.noting():
        place = find_dataset(root, name)
        with findings.noting():
            findings.description = describe(place, rules)
        chosen: dict[str, Frames] = dict.fromkeys(place.sequences, "all")
        with findings.noting():
            chosen = choose_sequences(place, plan, "val", only, truth=False)
        _check_sequences(place, chosen, det, findings)
    return findings


def missing_inputs(provides: set[str]) -> dict[str, tuple[int, int, set[str]]]:
    """For each default step: how many variants can run, of how many, and what the rest lack."""
    steps = {}
    for step in load_protocol().steps:
        lacks = [Config(step.context | each.overrides).needs() - provides for each in step.variants]
        steps[step.name] = lacks.count(set()), len(lacks), set().union(*lacks)
    return steps


def _check_sequences(
    place: Place, chosen: dict[str, Frames], det: str | None, findings: Findings
) -> None:
    description = findings.description or Description(place.folder, "plain")
    locations = [place.sequences[each] for each in chosen]
    default = None
    with findings.noting(), contextlib.suppress(*[InputError] * _several(locations, det)):
        default = choose_det(locations, det)
    labelled = []
    for location in locations:
        findings.sequences.append(figures := Figures(location.name))
        dets = {*([] if det else location.files("det", ".txt")), *filter(None, [default])}
        reader = Reader(description, None)
        labelled += _check_files(reader, location, chosen[location.name], dets, figures, findings)
    if labelled:
        with findings.noting():
            require_scored(place, description.rules, tuple(labelled))
    common = set.intersection(*(each.inputs for each in findings.sequences))
    findings.provides = common | ({"embeddings"} if f"emb/{default}" in common else set())
    if place.weights_file():
        findings.provides.add("aflink")


def _several(locations: list[Location], det: str | None) -> bool:
    """Several detectors and no default is no fault of the data."""
    return det is None and any(each.files("det", ".txt") for each in locations)


def _check_files(
    reader: Reader,
    location: Location,
    frames: Frames,
    dets: set[str],
    figures: Figures,
    findings: Findings,
) -> list[Sequence]:
    """Returns the sequence with its truth, if that could be read."""
    info, labelled = SeqInfo(), None
    with findings.noting():
        info = reader.info(location)
        first, last = frame_range(frames, info.length or 0, location.name)
        figures.frames = last - first + 1
        figures.inputs |= {"frames"} if location.video() or location.images() else set()
    if not figures.frames:  # Its files may have faults of their own.
        files = [(read_detections, path) for path in location.files("det", ".txt").values()]
        for read, path in [(read_truth, location.file("gt/gt.txt")), *files]:
            with findings.noting():
                path and read(path)
        return []
    if location.part != "test" or location.file("gt/gt.txt"):
        with findings.noting():
            labelled = reader.read(location, frames)
            assert labelled.truth is not None
            scored = labelled.truth.ids[labelled.truth.scores != 0]
            figures.boxes, figures.identities = len(scored), len(np.unique(scored))
    for method, path in location.files("cmc", ".txt").items():
        with findings.noting():
            read_warps(path, info.length or 0, first, last)
            figures.inputs.add(method)
    for det in sorted(dets):
        with findings.noting():
            boxes, vectors = reader.detections(location, det, info, first, last)
            figures.detections[det] = len(boxes)
            figures.inputs |= set() if vectors is None else {f"emb/{det}"}
            if labelled:
                both = replace(labelled, video=replace(labelled.video, detections=boxes))
                findings.errors |= dict.fromkeys(faults_of(both, det))
    return [labelled] if labelled else []
