"""Writes the study folder. docs/study-folder.md describes what is in it."""

import platform
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ablation.complexity.measures import describe
from ablation.data.mot_text import write_tracks
from ablation.data.sequence import Dataset
from ablation.files import check_folder, write_file, write_json
from ablation.scoring.oracle import Disagreement, check_written
from ablation.scoring.rules import View
from ablation.settings import config_text, frames_of
from ablation.study.characteristics import characteristics
from ablation.study.comparison import worth
from ablation.study.evidence import ENOUGH_FOR_HELD_OUT, ENOUGH_FOR_INTERVAL
from ablation.study.plan import Plan
from ablation.study.records import (
    FORMAT,
    DatasetInfo,
    Provenance,
    SequenceInfo,
    StudyRecord,
    checksum,
    failures,
    is_intact,
    opened_study,
)
from ablation.study.search import Found, Tuned
from ablation.study.walk import StudyFailed
from ablation.trials.journal import JOURNAL, write_journal
from ablation.trials.listing import LISTING, write_listing
from ablation.trials.trial import final_tracks
from tracker.errors import InputError

PURPOSE = "run"
REPORT = "report.html"
VERSIONS = ("motablate", "numba", "numpy", "scipy", "trackeval", "hydra-core", "optuna")


def earlier_study(folder: Path, plan: Plan) -> StudyRecord | None:
    """What the folder holds, if intact. Anything but a study on the same data is refused."""
    check_folder(folder, PURPOSE)
    if not (folder / "study.json").exists():
        return None
    with opened_study(folder) as record:
        if record["provenance"]["data"] != plan.data_hash:
            raise InputError(
                f"{folder} holds a study on other data or another split "
                f"({record['provenance']['command']}); choose another --out"
            )
    return record if is_intact(record) else None


def is_complete(record: StudyRecord, folder: Path, plan: Plan) -> bool:
    """Whether running the plan would only write what is there."""
    files = [folder / name for name in (REPORT, JOURNAL, LISTING, "config.yaml", "tables")]
    for name, dataset in plan.datasets.items():
        files.append(folder / "best" / f"{name}.yaml")
        files += [folder / "tracks" / name / f"{each.name}.txt" for each in dataset.sequences]
    same = record["provenance"]["fingerprint"] == plan.fingerprint and not failures(record)
    return same and record["state"] == "finished" and all(file.exists() for file in files)


def first_record(plan: Plan) -> StudyRecord:
    datasets = plan.datasets
    return StudyRecord(
        format=FORMAT,
        simulated=any(dataset.simulated for dataset in datasets.values()),
        state="running",
        datasets=list(datasets),
        data={},
        settings=asdict(plan.protocol.settings) | {"tracker": plan.protocol.overrides},
        notes=list(plan.notes),
        planned=[step.name for step in plan.protocol.steps],
        baseline={},
        steps=[],
        final_online={},
        final={},
        final_verdict=None,
        removals=[],
        orders=[],
        provenance=Provenance(
            command=plan.command,
            versions={"python": platform.python_version()} | _versions(),
            inputs={n: {s.name: dict(s.hashes) for s in d.sequences} for n, d in datasets.items()},
            data=plan.data_hash,
            fingerprint=plan.fingerprint,
            started=_now(),
            updated=_now(),
        ),
    )


def write_record(folder: Path, record: StudyRecord) -> None:
    record["provenance"]["updated"] = _now()
    record["provenance"]["checksum"] = checksum(record)
    write_json(folder / "study.json", record)


def write_config(folder: Path, plan: Plan) -> None:
    protocol = plan.protocol
    content = asdict(protocol.settings) | {
        "first_tracker": {name: config.nested() for name, config in plan.first.items()},
        "grid": {key: asdict(axis) for key, axis in protocol.axes.items()},
        "step": {step.name: asdict(step) for step in protocol.steps},
    }
    write_file(folder / "config.yaml", yaml.safe_dump(content, sort_keys=False, allow_unicode=True))


def write_final(folder: Path, dataset: Dataset, tuned: Tuned, view: View) -> float:
    """Write the tracker and its tracks, and return TrackEval's HOTA for those files."""
    about: dict[str, Any] = {"simulated": dataset.simulated, "HOTA": tuned.outcome.hota}
    about |= {"tuned_on": frames_of([dataset])}
    write_file(folder / "best" / f"{dataset.name}.yaml", config_text(tuned.config, about))
    tracks = folder / "tracks" / dataset.name
    for each in dataset.sequences:
        write_tracks(
            tracks / f"{each.name}.txt", final_tracks(each, tuned.config), each.first_frame
        )
    try:
        return check_written(dataset, tracks, tuned.outcome.pooled, view).hota
    except Disagreement as error:
        raise StudyFailed(f"the scorers disagree: {error}") from None


class Line(NamedTuple):
    step: str
    variant: str
    dataset: str
    purpose: str
    jitter: int
    HOTA: float | None
    tracks_hash: str
    key: str
    error: str | None


class TrialLog:
    """Every trial of the study, for trials.csv and the Optuna journal."""

    def __init__(self) -> None:
        self._lines: list[tuple[Line, dict[str, Any]]] = []

    def add(self, step: str, variant: str, found: Found) -> None:
        for dataset, purpose, jitter, point, outcome in found.log:
            hota = None if outcome.error else outcome.hota
            rest = hota, outcome.tracks_hash, outcome.key, outcome.error
            self._lines.append((Line(step, variant, dataset, purpose, jitter, *rest), point))

    def write(self, folder: Path, simulated: bool) -> None:
        keys = list(dict.fromkeys(key for _, point in self._lines for key in point))
        rows = ([*line, simulated, *map(point.get, keys)] for line, point in self._lines)
        write_listing(folder, [*Line._fields, "simulated", *keys], rows)
        searches: dict[str, list[tuple[dict[str, Any], float | None]]] = {}
        for line, point in self._lines:
            if line.purpose == "grid":
                searches.setdefault("/".join(line[:3]), []).append((point, line.HOTA))
        write_journal(folder / JOURNAL, searches)


def dataset_info(dataset: Dataset, tuned: Tuned) -> DatasetInfo:
    sequences = worth(tuned)
    needs = {"an interval": ENOUGH_FOR_INTERVAL}
    if tuned.held_out is not None:
        needs["a held-out gain"] = ENOUGH_FOR_HELD_OUT
    lacking = " or ".join(name for name, least in needs.items() if sequences < least)
    note = (
        f"{dataset.name} has too few sequences for {lacking} (by weight, {sequences:.1f}), "
        "so its verdicts rest on the other evidence."
    )
    return DatasetInfo(
        rules=dataset.rules,
        split=dataset.split,
        det=dataset.det,
        seen_in_training=dict(dataset.seen_in_training),
        statistics=characteristics(dataset),
        effective_sequences=sequences,
        notes=[note] if lacking else [],
        sequences={
            name: SequenceInfo(frames=m["frames"], boxes=m["boxes"], OCOM=m["OCOM"], MCOM=m["MCOM"])
            for name, m in describe(dataset).items()
        },
    )


def _versions() -> dict[str, str]:
    installed = {}
    for name in VERSIONS:
        try:
            installed[name] = metadata.version(name)
        except metadata.PackageNotFoundError:  # motablate itself, when run from a checkout.
            installed[name] = "not installed"
    return installed


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
