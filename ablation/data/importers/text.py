"""Text formats: MOTChallenge as CVAT exports it, KITTI tracking, and Ultralytics' predictions."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ablation.data.description import read_labels
from ablation.data.documents import as_number, as_numbered_names, read_document
from ablation.data.importers.clip import (
    CLASS,
    FRAME,
    Clip,
    Request,
    as_rows,
    files_of,
    first_number,
    numbered,
)
from ablation.data.layout import Location, sequence_name
from ablation.data.limits import MAX_TEXT_BYTES, within_size
from ablation.data.mot_text import read_detections, read_truth
from ablation.data.table import read_table
from ablation.files import read_text
from tracker.boxes import Array
from tracker.errors import InputError, InputWarning

KITTI_CLASSES = ("Pedestrian", "Car", "Cyclist", "Van", "Truck", "Tram", "Person", "Misc")
KITTI_FRAME_RATE = 10


def read_mot(request: Request) -> Iterator[Clip]:
    """A folder with gt/gt.txt, or else one text file for each sequence."""
    source = request.source
    if request.det or not (source / "gt" / "gt.txt").exists():
        files = {path: path.stem for path in files_of(source, ".txt") if path.stem != "labels"}
    else:
        files = {source / "gt" / "gt.txt": source.resolve().name}
    for path, name in files.items():
        at = Location(name, (path.resolve().parent.parent,)) if path.stem == "gt" else None
        info = at.info() if at else None
        read = read_detections if request.det else read_truth
        rows = read(path, info.length if info else None)
        labels = request.names or path.with_name("labels.txt")
        classes = read_labels(labels) if request.names or labels.exists() else {}
        seen = np.full(len(rows), -1) if rows.visibility is None else rows.visibility
        table = np.column_stack([rows.frames, rows.ids, rows.xywh, rows.scores, rows.classes, seen])
        images = at.images() if at else []
        length = (info and info.length) or len(images)
        yield Clip(
            sequence_name(at.folder.name if at else name), str(path), as_rows(table[rows.usable]),
            classes, range(1, length + 1) if length else None,
            frame_rate=info.frame_rate if info else None,
            image_size=info.image_size if info else None,
            images=images[0].parent if images else None,
        )  # fmt: skip


def read_kitti(request: Request) -> Iterator[Clip]:
    """Lines of `frame id type truncated occluded alpha left top right bottom`, 7 more, a score."""
    for path in files_of(request.source, ".txt"):
        classes = {name: number for number, name in enumerate(KITTI_CLASSES, 1)}
        rows, columns = [], 18 if request.det else 17
        for line, text in enumerate(read_text(within_size(path, MAX_TEXT_BYTES)).splitlines(), 1):
            if not (words := text.split()):
                continue
            if len(words) != columns:
                raise InputError(
                    f"{path}:{line}: {len(words)} columns; expected 17 in KITTI's ground truth, "
                    "and 18 in detections, which need --det"
                )
            frame, identity, level, left, top, right, bottom, last = (
                as_number(words[i], f"{path}:{line}: column {i + 1}")
                for i in (0, 1, 4, 6, 7, 8, 9, columns - 1)
            )
            number = 0 if words[2] == "DontCare" else classes.setdefault(words[2], len(classes) + 1)
            box = [left, top, right - left, bottom - top, last if request.det else 1]
            rows.append([frame + 1, identity + 1, *box, number, -1, level if level < 3 else -1])
        table = as_rows(rows)
        span = range(1, int(table[:, FRAME].max(initial=1)) + 1)
        names = {number: name for name, number in classes.items()}
        clip = Clip(path.stem, str(path), table, names, span, 0, KITTI_FRAME_RATE)
        if regions := np.count_nonzero(table[:, CLASS] == 0):
            message = f"{path}: left out {regions:,} DontCare regions"
            warnings.warn(message, InputWarning, stacklevel=2)
        yield clip.where(table[:, CLASS] != 0)


def read_ultralytics(request: Request) -> Iterator[Clip]:
    """`<video>_<frame>.txt` or `<image>.txt`, with lines `class x y width height score [id]`."""
    source = request.source / "labels" if (request.source / "labels").is_dir() else request.source
    classes = _class_names(request.names) if request.names else {}
    videos: dict[str, dict[int, Path]] = {}
    for path in files_of(source, ".txt"):
        if path.name == "classes.txt":
            continue
        if not (parts := numbered(path.stem)):
            raise InputError(f"{path}: the name holds no frame number; expected e.g. clip_1.txt")
        if (other := videos.setdefault(parts[0], {}).setdefault(parts[1], path)) != path:
            raise InputError(f"{path} and {other.name} have the same frame number; keep one")
    for prefix, files in videos.items():
        base = first_number([path.stem for path in files.values()], list(files))
        rows = np.vstack([_predictions(files[n], n + 1 - base) for n in sorted(files)])
        names = classes or {int(n): str(int(n)) for n in np.unique(rows[:, CLASS])}
        name = prefix.strip("_-. ") or request.source.resolve().name
        yield Clip(
            name, str(source), rows, names, None, base, normalised=True, follows_truth=bool(prefix)
        )


def _predictions(path: Path, frame: int) -> Array:
    table = read_table(path)
    if not len(values := table.values):
        return as_rows([])
    if values.shape[1] not in (6, 7):
        raise InputError(
            f"{path}: {values.shape[1]} columns; expected class x y width height score, which "
            "Ultralytics writes for boxes with save_txt=True save_conf=True"
        )
    table.refuse(~np.isfinite(values.sum(axis=1)), lambda _: "expected finite numbers")
    table.refuse(values[:, 1:5].max(axis=1) > 2, lambda _: "expected a box normalised to 0..1")
    table.refuse(
        values[:, 5] > 1, lambda _: "column 6 is an id, not a score; save with save_conf=True"
    )
    table.settle()
    corner, ones = values[:, 1:3] - values[:, 3:5] / 2, np.ones(len(values))
    return as_rows(np.column_stack([frame * ones, -ones, corner, values[:, 3:6], values[:, 0]]))


def _class_names(path: Path) -> dict[int, str]:
    """From `names` in a data.yaml, or from one name on each line. They count from 0."""
    if path.suffix not in (".yaml", ".yml"):
        return {number - 1: name for number, name in read_labels(path).items()}
    return as_numbered_names(read_document(path).get("names"), f"{path}: names", start=0)
