"""Where detections, embeddings and weights came from, and which frames their model has seen.

A sidecar, `det/<name>.json`, `emb/<name>.json` or `aflink.json`, holds `source`, `model` and
`trained_on`. The last maps each dataset to "all", to a list of sequences, or to
`{sequence: frames}` as in a split. Null means unknown, and `{}` none of this data.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ablation.data.documents import as_mapping
from ablation.data.layout import benchmark_of, sequence_name
from ablation.data.manifest import manifest
from ablation.data.sequence import Sequence
from ablation.data.splits import ANY, frame_range, read_part
from ablation.files import read_json, write_json


def write_sidecar(
    file: Path, source: str, model: str | None, trained_on: object, **more: object
) -> None:
    """Record the origin of `file` beside it."""
    record = {"source": source, "model": model, "trained_on": trained_on, **more}
    write_json(file.with_suffix(".json"), record)


def parse_trained_on(items: list[str]) -> dict[str, object] | None:
    """From `--trained-on`: DATASET, DATASET/SEQUENCE, or `none`. Nothing at all means unknown."""
    parts: dict[str, list[str]] = {}
    for item in (each for each in items if each.lower() != "none"):
        dataset, _, sequence = item.partition("/")
        parts.setdefault(dataset, []).append(sequence or ANY)
    return {name: "all" if ANY in its else its for name, its in parts.items()} if items else None


def read_sidecar(file: Path) -> dict[str, Any]:
    sidecar = file.with_suffix(".json")
    return as_mapping(read_json(sidecar), str(sidecar)) if sidecar.exists() else {}


def was_seen(trained_on: object, dataset: str, sequence: Sequence, where: str) -> bool | None:
    """Whether a model with this `trained_on` has seen any of the frames in use."""
    if trained_on is None:
        return None
    for name, part in as_mapping(trained_on, f"{where}: trained_on").items():
        if (benchmark_of(name) or name) != (benchmark_of(dataset) or dataset):
            continue
        listed = read_part(ANY if part == "all" else part, f"{where}: trained_on.{name}")
        for each, frames in listed.items():
            if sequence_name(each) in (sequence.name, ANY):
                length = sequence.length or sequence.last_frame
                first, last = (
                    frame_range(frames, length, each) if isinstance(frames, str) else frames
                )
                if first <= sequence.last_frame and last >= sequence.first_frame:
                    return True
    return False


def stated_in_sidecar(file: Path, dataset: str, sequence: Sequence) -> bool | None:
    where = str(file.with_suffix(".json"))
    return was_seen(read_sidecar(file).get("trained_on"), dataset, sequence, where)


def known_from_checksum(file: Path, sequence: Sequence) -> bool | None:
    """For the published YOLOX detections, which are recognised whatever their file is called."""
    for dataset in ("MOT17", "MOT20", "DanceTrack"):
        download = manifest().get(f"{dataset}/{sequence.name}/det/yolox_x.txt")
        if download and download.matches(file):
            if dataset == "MOT17":  # ByteTrack's ablation weights saw each first half.
                length = sequence.length or sequence.last_frame
                return sequence.first_frame <= frame_range("first_half", length, sequence.name)[1]
            return dataset == "MOT20"  # Those weights probably saw all of its training set.
    return None


def any_seen(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return True if True in distinct else False if distinct == {False} else None
