"""MOTChallenge text: ground truth, detections and results. See docs/formats.md."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ablation.data.limits import MAX_BOXES_IN_FRAME, MAX_COORDINATE, MAX_FRAMES, MAX_ID
from ablation.data.mot_columns import LAYOUT, POSITIONS, name_columns
from ablation.data.sequence import Sequence
from ablation.data.table import Table, read_table
from tracker.boxes import DECIMALS, Array, Boxes
from tracker.errors import InputError, InputWarning

SCORE_DECIMALS = 4
Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Rows:
    """Every row of a file, in the order stored."""

    frames: Array  # From 1.
    ids: Array
    xywh: Array
    scores: Array
    classes: Array  # 1 where the file has none.
    usable: Array  # False for a row that is left out.
    visibility: Array | None = None
    has_classes: bool = False

    def __len__(self) -> int:
        return len(self.frames)

    def select(
        self, first: int, last: int, class_map: Mapping[int, int | None]
    ) -> tuple[Boxes, Array]:
        """The usable rows of these frames, in frame order, and the stored position of each."""
        keep = self.usable & (self.frames >= first) & (self.frames <= last)
        classes = self.classes.copy()
        for old, new in class_map.items():
            if new is None:
                keep &= self.classes != old
            else:
                classes[self.classes == old] = new
        index = np.flatnonzero(keep)
        index = index[np.argsort(self.frames[index], kind="stable")]
        offsets = np.searchsorted(self.frames[index], np.arange(first, last + 2))
        xywh = self.xywh.take(index, axis=0)
        return Boxes(offsets, xywh, self.ids[index], self.scores[index], classes[index]), index


def read_truth(source: Path | Table, length: int | None = None, size: Size | None = None) -> Rows:
    table, rows, _ = _read(source, length, size, identities=True)
    table.refuse(
        rows.ids < 0,
        lambda i: f"id is {rows.ids[i]}; ground truth needs an identity of 0 or more in each row",
    )
    table.refuse(
        rows.scores != np.rint(rows.scores),
        lambda i: f"column 7 is {rows.scores[i]:g}; expected 1, or 0 for a box that is not scored",
    )
    table.settle()
    return rows


def read_occlusion(path: Path, truth: Rows) -> Array:
    """The level of each truth row, from lines of `frame,id,level`; -1 where there is no line."""
    table = read_table(path)
    if len(table.values) and table.values.shape[1] != 3:
        raise InputError(f"{path}: {table.values.shape[1]} columns; expected frame,id,level")
    lines = table.values.reshape(-1, 3)
    _check_whole(table, "the level", lines[:, 2])
    table.settle()
    levels = {(frame, identity): level for frame, identity, level in lines.tolist()}
    keys = zip(truth.frames.tolist(), truth.ids.tolist(), strict=True)
    return np.array([levels.get(key, -1) for key in keys])


def read_detections(
    source: Path | Table, length: int | None = None, size: Size | None = None
) -> Rows:
    """The rows as stored, which is the order of the embeddings. Scores are not yet rescaled."""
    table, rows, has_scores = _read(source, length, size, identities=False)
    table.settle()
    if not has_scores:
        message = f"{table.path}: no score column; every detection counts as 1"
        warnings.warn(message, InputWarning, stacklevel=2)
    flat = (rows.xywh[:, 2] <= 0) | (rows.xywh[:, 3] <= 0)
    table.warn(flat, lambda i: "left out a box of size {:g} × {:g}".format(*rows.xywh[i, 2:]))
    return replace(rows, usable=~flat)


def read_results(source: Path | Table, sequence: Sequence) -> Boxes:
    """A tracker's output on the frames of `sequence` that are in use."""
    first, last = sequence.first_frame, sequence.last_frame
    table, rows, _ = _read(source, sequence.length or last, sequence.image_size, identities=True)
    table.settle()
    unconfirmed = rows.ids < 0
    if len(rows) and unconfirmed.all():
        raise InputError(
            f"{table.path}: every id is -1, so this is a detection file; expected tracks"
        )
    table.warn(unconfirmed, lambda i: f"left out a row with id {rows.ids[i]} (unconfirmed)")
    if len(rows) and rows.frames.max() < first and rows.frames.max() <= last - first + 2:
        raise InputError(
            f"{table.path}: no row is in frames {first}–{last}; its frames {rows.frames.min()}–"
            f"{rows.frames.max()} look renumbered. Add {first - 1} to each frame number"
        )
    require_classes(rows, table.path, sequence.class_map)
    return replace(rows, usable=~unconfirmed).select(first, last, sequence.class_map)[0]


def require_classes(rows: Rows, path: Path | str, class_map: Mapping[int, int | None]) -> None:
    """Rows without a class count as class 1, and must not vanish with it."""
    if len(rows) and not rows.has_classes and class_map.get(1, 1) is None:
        raise InputError(f"{path}: dataset.yaml drops class 1, so column 8 must hold the class")


def _read(
    source: Path | Table, length: int | None, size: Size | None, identities: bool
) -> tuple[Table, Rows, bool]:
    """What is checked alike in all three kinds of file; also whether there is a score column."""
    table = source if isinstance(source, Table) else read_table(source)
    columns = name_columns(table)
    ones = np.ones(len(table.values))
    frames, ids = columns["frame"], columns["id"] if identities else -ones
    xywh = np.column_stack([columns[name] for name in POSITIONS[2:6]])
    scores, classes = columns.get("score", ones), columns.get("class", ones)
    _check_frames(table, frames, length)
    _check_whole(table, "id", ids)
    _check_whole(table, "the class", classes)
    table.refuse(~np.isfinite(scores), lambda i: f"column 7 is {scores[i]}; expected a number")
    _check_boxes(table, xywh, size)
    table.settle()
    rows = Rows(
        frames.astype(np.int64),
        ids.astype(np.int64),
        xywh,
        scores.copy(),
        np.where(classes < 0, 1, classes).astype(np.int64),
        ones > 0,
        columns["visibility"].copy() if "visibility" in columns else None,
        "class" in columns and bool((classes >= 0).any()),
    )
    _check_crowding(table, rows.frames)
    if identities:
        _check_repeats(table, rows)
    return table, rows, "score" in columns


def _check_whole(table: Table, name: str, values: Array) -> None:
    table.refuse(
        (values != np.rint(values)) | (np.abs(values) > MAX_ID),
        lambda i: f"{name} is {values[i]:.16g}; expected a whole number below 2^53",
    )


def _check_frames(table: Table, frames: Array, length: int | None) -> None:
    table.refuse(
        frames != np.rint(frames), lambda i: f"frame is {frames[i]:.16g}; expected a whole number"
    )
    table.refuse(
        frames < 1, lambda i: f"frame is {frames[i]:.16g}; frames count from 1, so renumber them"
    )
    end = f"the end: seqLength is {length}" if length else f"the limit of {MAX_FRAMES:,}"
    table.refuse(frames > (length or MAX_FRAMES), lambda i: f"frame {frames[i]:.16g} is past {end}")


def _check_boxes(table: Table, xywh: Array, size: Size | None) -> None:
    if not len(xywh):
        return
    extent = np.abs(xywh).max()
    left, top, width, height = xywh.T
    if not extent <= MAX_COORDINATE:
        table.refuse(
            ~(np.abs(xywh).max(axis=1) <= MAX_COORDINATE),
            lambda i: "the box is {:g},{:g},{:g},{:g}; expected finite pixels".format(*xywh[i]),
        )
    elif extent <= 2 and 0 < width.mean() < 1:
        table.faults.append(
            f"{table.path}: the boxes look normalised to 0..1; multiply them by the image size"
        )
    elif table.values.shape[1] == 6 and 0 < height.min() <= height.max() <= 1 < width.min():
        table.faults.append(
            f"{table.path}: column 6 looks like a score, so the id is missing; expected {LAYOUT}"
        )
    elif size and len(xywh) >= 20 and (width > left).all() and (height > top).all():
        outside = (left + width > 1.1 * size[0]) | (top + height > 1.1 * size[1])
        if outside.mean() > 0.25 and left.max() > size[0] / 2:
            table.faults.append(
                f"{table.path}: columns 5 and 6 look like right and bottom, not width and height; "
                "if so, add the first line frame,id,left,top,right,bottom,... to say it"
            )


def _check_crowding(table: Table, frames: Array) -> None:
    counts = np.bincount(frames, minlength=1)
    if counts.max() > MAX_BOXES_IN_FRAME:
        raise InputError(
            f"{table.path}: frame {counts.argmax()} has {counts.max():,} boxes; the limit is "
            f"{MAX_BOXES_IN_FRAME:,}"
        )


def _check_repeats(table: Table, rows: Rows) -> None:
    """An identity is in one place at a time."""
    frames, ids = rows.frames, rows.ids
    small = np.abs(ids).max(initial=0) < 2**39  # Then the key fits; else ranks stand in for ids.
    key = (ids if small else np.unique(ids, return_inverse=True)[1]) * (MAX_FRAMES + 1) + frames
    if np.diff(np.sort(key[ids >= 0])).all():
        return
    _, firsts, group = np.unique(key, return_index=True, return_inverse=True)
    earlier = firsts[group]
    table.refuse(
        (earlier != np.arange(len(rows))) & (ids >= 0),
        lambda i: (
            f"frame {frames[i]} has id {ids[i]} twice, on lines {table.line(earlier[i])} and "
            f"{table.line(i)}; keep one row for each frame and id"
        ),
    )


def write_tracks(path: Path, tracks: Boxes, first_frame: int = 1) -> None:
    """Write tracks or detections. Column 8 holds the class, or -1 if all are of class 1."""
    from ablation.data.table_writer import write_table  # Imports numba.

    classes = tracks.classes if (tracks.classes != 1).any() else -1
    write_table(
        path,
        [tracks.frames + first_frame, tracks.ids, *tracks.xywh.T, tracks.scores, classes, -1, -1],
        [0, 0, *[DECIMALS] * 4, SCORE_DECIMALS, 0, 0, 0],
    )


def write_truth(path: Path, truth: Boxes, visibility: Array | None = None) -> None:
    from ablation.data.table_writer import write_table  # Imports numba.

    seen = -1 if visibility is None else visibility
    write_table(
        path,
        [truth.frames + 1, truth.ids, *truth.xywh.T, truth.scores, truth.classes, seen],
        [0, 0, *[DECIMALS] * 4, 0, 0, SCORE_DECIMALS],
    )
