"""What is compared with what, on one dataset: all checked before any trial runs."""

import hashlib
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ablation.compare.entrants import Entrant, entrants, key_of, listed_names, without_steps
from ablation.data.layout import find_dataset
from ablation.data.load import dataset_names, load_dataset
from ablation.data.sequence import Dataset
from ablation.scoring.results import read_folder
from ablation.scoring.rules import View, view_of
from ablation.settings import parse_overrides, require_inputs, tuning_overlap, warn_of_idle
from ablation.study.protocol import Protocol, load_protocol
from ablation.study.source import Source
from tracker.boxes import Boxes
from tracker.config import Config
from tracker.errors import InputError

EVERY = "all"


@dataclass(frozen=True)
class Comparison:
    protocol: Protocol  # Without axes, unless the trackers are to be tuned.
    dataset: Dataset  # For its truth.
    view: View
    detectors: dict[str, Dataset]  # The same sequences, with each one's detections.
    training: dict[str, Dataset] | None
    trackers: dict[Entrant, dict[str, Config]]  # By detector.
    folders: dict[str, list[Boxes]]
    with_detections: bool
    command: str

    @property
    def trials(self) -> int:
        """About so many."""
        scans = sum(len(axis.scan()) for axis in self.protocol.axes.values())
        each = scans + self.protocol.points + 1 + self.protocol.settings.reruns
        return each * len(self.trackers) * len(self.detectors)

    @property
    def notes(self) -> list[str]:
        """Which trackers had their settings chosen on the scored frames."""
        files = [each.file for each in self.trackers if isinstance(each.file, Path)]
        return [note for file in files for note in tuning_overlap(file, [self.dataset])]

    @property
    def purpose(self) -> str:
        """A folder takes newer comparisons on the same ground truth, and nothing else."""
        truth = [each.hashes["truth"] for each in self.dataset.sequences]
        return f"compare {hashlib.sha256(repr(truth).encode()).hexdigest()[:32]}"


def plan_comparison(
    source: Source,
    arguments: Sequence[str] = (),
    *,
    detectors: Iterable[str] | None = None,
    trackers: Sequence[str] | None = None,
    tune: bool = False,
    with_detections: bool = False,
    config_dir: Path | None = None,
) -> Comparison:
    """An argument is a folder of results or an override. With folders, trackers must be named."""
    paths = [Path(each) for each in arguments if "=" not in each or Path(each).is_dir()]
    protocol = _protocol([each for each in arguments if Path(each) not in paths], tune, config_dir)
    named = entrants(trackers, config_dir) if trackers or not paths else []
    if tune and not named:
        raise InputError("folders of results cannot be tuned; --tune needs --trackers")
    source = _one_dataset(source)
    loaded = _detectors(source, listed_names(detectors)) if named or with_detections else {}
    dataset = next(iter(loaded.values()), None) or _truth(source)
    training = None
    if protocol.settings.tune_on == "train":
        training = {det: replace(source, det=det).load("train")[dataset.name] for det in loaded}
    configs = {
        each: {det: each.on(data, protocol.overrides, config_dir) for det, data in loaded.items()}
        for each in named
    }
    for by_detector in configs.values():
        for det, part in (training or {}).items():
            require_inputs(by_detector[det], part, scored=False)
    warn_of_idle(protocol.overrides, (c for each in configs.values() for c in each.values()))
    folders = {name: read_folder(dataset, path) for name, path in _short_names(paths).items()}
    view = view_of(dataset, protocol.settings.view)
    options = {
        "--det": ",".join(loaded),
        "--trackers": ",".join(trackers or ()),
        "--config-dir": config_dir,
    }
    words = [str(word) for option in options.items() if option[1] for word in option]
    words += ["--tune"] * tune + ["--detections"] * with_detections
    command = shlex.join(["motablate", "compare", *source.options(), *words, *arguments])
    return Comparison(
        protocol, dataset, view, loaded, training, configs, folders, with_detections, command
    )


def _protocol(overrides: Sequence[str], tune: bool, config_dir: Path | None) -> Protocol:
    if tune:
        return load_protocol(without_steps(overrides), config_dir)
    for key in map(key_of, overrides):
        if key.partition(".")[0] in ("tuning", "tune_on", "grid"):
            raise InputError(f"{key} says how to tune; add --tune")
    # Where no grid is searched, its thresholds may be set like anything else.
    settings = [each for each in overrides if "." not in key_of(each)]
    tracker = parse_overrides(each for each in overrides if each not in settings)
    Config(tracker)
    protocol = load_protocol(without_steps(settings), config_dir)
    return replace(protocol, axes={}, overrides=protocol.overrides | tracker)


def _one_dataset(source: Source) -> Source:
    assert source.root
    names = source.names or (dataset_names(source.root, source.split) if source.split else ())
    name = find_dataset(source.root, names[0] if len(names) == 1 else None).name
    return replace(source, names=(name,), split=source.split or "all")


def _truth(source: Source) -> Dataset:
    assert source.root
    return load_dataset(
        source.root,
        source.names[0],
        split=source.split,
        sequences=source.sequences,
        rules=source.rules,
        detections=False,
    )


def _detectors(source: Source, names: list[str]) -> dict[str, Dataset]:
    """`all` stands for those that every sequence has."""
    if names == [EVERY]:
        locations = [each.location for each in _truth(source).sequences if each.location]
        names = sorted(set.intersection(*(set(each.files("det", ".txt")) for each in locations)))
    sources = [replace(source, det=det) for det in names] or [source]
    loaded = [each.load()[source.names[0]] for each in sources]
    return {str(dataset.det): dataset for dataset in loaded}


def _short_names(paths: Sequence[Path]) -> dict[str, Path]:
    """Each folder by as much of the end of its path as tells them all apart."""
    whole = {Path(os.path.abspath(path)).parts: path for path in paths}  # noqa: PTH100 (keeps links)
    depth = 1
    while len({parts[-depth:] for parts in whole}) < len(whole):
        depth += 1
    return {"/".join(parts[-depth:]): path for parts, path in whole.items()}
