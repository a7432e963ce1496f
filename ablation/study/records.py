"""The shape of `study.json`, which docs/study-folder.md describes. Scores are in percent."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

from tracker.errors import InputError

FORMAT = 1

Status = Literal["ok", "inert", "not_run", "not_applicable", "failed"]
Verdict = Literal["helps", "hurts", "mixed", "within noise", "inert"]
Metrics = dict[str, float]


class Surface(TypedDict):
    """HOTA at each point of a grid, in row-major order: the last axis varies fastest."""

    axes: dict[str, list[float]]
    HOTA: list[float]


class Evidence(TypedDict):
    """A gain in HOTA on one dataset, and how far it can be trusted."""

    gain: float | None
    rerun_gain: float | None
    noise: float | None
    interval: list[float] | None
    held_out_gain: float | None
    verdict: Verdict | None


class Result(Evidence):
    """One tuned tracker on one dataset. It also has the scorer's other metrics, by name."""

    HOTA: float
    MOTA: float
    IDF1: float
    DetA: float
    AssA: float
    IDSW: int
    params: dict[str, Any]
    trials: int
    edge: list[str]
    surface: Surface
    sequences: dict[str, Metrics]


class VariantRecord(TypedDict):
    """One row of a table."""

    name: str
    label: str
    status: Status
    verdict: Verdict | None
    reason: str | None
    commands: list[str]
    notes: list[str]
    overrides: dict[str, Any]
    not_applicable: dict[str, str]
    results: dict[str, Result]


class StepRecord(TypedDict):
    name: str
    title: str
    table: int | None
    kind: Literal["promote", "choose"]
    incumbent: str | None
    promoted: str | None
    promoted_by_dataset: NotRequired[dict[str, str]]
    decision: str
    on_paper_path: bool
    notes: list[str]
    variants: list[VariantRecord]


class Removal(TypedDict):
    """What a promoted variant is worth in the final tracker: with it minus without it."""

    step: str
    variant: str
    replaced_by: str
    status: Status
    verdict: Verdict | None
    HOTA_without: dict[str, float]
    results: dict[str, Evidence]


class Order(TypedDict):
    """The study run again with its steps in another order."""

    steps: list[str]
    kept: dict[str, str | None]
    holds: dict[str, bool]
    HOTA: dict[str, float]


class SequenceInfo(TypedDict):
    frames: int
    boxes: int
    OCOM: float | None
    MCOM: float | None


class DatasetInfo(TypedDict):
    rules: str
    split: str
    det: str | None
    seen_in_training: dict[str, bool | None]
    statistics: dict[str, Any]
    effective_sequences: float
    notes: list[str]
    sequences: dict[str, SequenceInfo]


class Provenance(TypedDict):
    command: str
    versions: dict[str, str]
    inputs: dict[str, dict[str, dict[str, str]]]
    data: str
    fingerprint: str
    started: str
    updated: str
    trackeval: NotRequired[dict[str, float]]
    checksum: NotRequired[str]


class StudyRecord(TypedDict):
    format: int
    simulated: bool
    state: Literal["running", "stopped", "failed", "finished"]
    datasets: list[str]
    data: dict[str, DatasetInfo]
    settings: dict[str, Any]
    notes: list[str]
    planned: list[str]
    baseline: dict[str, Result]
    steps: list[StepRecord]
    final_online: dict[str, Result]
    final: dict[str, Result]
    final_verdict: Verdict | None
    removals: list[Removal]
    orders: list[Order]
    provenance: Provenance


def read_study(folder: Path) -> StudyRecord:
    """The record of a study, finished or not."""
    path = folder / "study.json"
    if not path.is_file():
        raise InputError(f"{folder} is not a study folder: it has no study.json")
    try:
        record = json.loads(path.read_text(encoding="utf-8-sig"))
        newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not the record of a study: {error}") from None
    if newer:
        raise InputError(
            f"{path} has format {record['format']}, and this motablate reads format {FORMAT}; "
            "upgrade motablate"
        )
    if missing := sorted(StudyRecord.__required_keys__ - record.keys()):
        raise InputError(f"{path} is not the record of a study: it lacks {', '.join(missing)}")
    return cast(StudyRecord, record)


@contextmanager
def opened_study(folder: Path) -> Iterator[StudyRecord]:
    """For code that walks the record: if that fails on a changed file, the file is to blame."""
    record = read_study(folder)
    try:
        yield record
    except (InputError, OSError):
        raise
    except Exception as error:
        if is_intact(record):
            raise
        raise InputError(
            f"{folder / 'study.json'} was changed or damaged ({error!r}); delete that file, and "
            "the same `motablate run` writes it anew from the stored trials"
        ) from None


def checksum(record: StudyRecord) -> str:
    content = {**record, "provenance": {**record["provenance"], "checksum": None}}
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def is_intact(record: StudyRecord) -> bool:
    """Whether it is as the study wrote it."""
    provenance: object = record["provenance"]
    return isinstance(provenance, dict) and provenance.get("checksum") == checksum(record)


def failures(record: StudyRecord) -> list[str]:
    """The rows and checks in which a trial failed."""
    rows = [
        f"{step['name']}/{row['name']}: {row['reason']}"
        for step in record["steps"]
        for row in step["variants"]
        if row["status"] == "failed"
    ]
    removals = [each for each in record["removals"] if each["status"] == "failed"]
    return rows + [f"the removal of {each['variant']}: see trials.csv" for each in removals]
