"""Published detections with embeddings: StrongSORT's arrays and TrackTrack's pickles."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.embeddings import open_matrix
from ablation.data.importers.clip import CLASS, ID, SCORE, Clip, Request, as_rows, files_of
from ablation.data.layout import sequence_name
from ablation.data.limits import MAX_ARCHIVE_BYTES, within_size
from ablation.data.splits import load_split
from tracker.boxes import Array
from tracker.errors import InputError


def read_strongsort(request: Request) -> Iterator[Clip]:
    """Rows of `frame, id, left, top, width, height, score`, 3 unused, then the embedding."""
    for path in files_of(request.source, ".npy"):
        matrix = open_matrix(path)
        if matrix.shape[1] < 10:
            raise InputError(f"{path}: {matrix.shape[1]} columns; expected 10, then the embedding")
        rows = as_rows(matrix[:, : SCORE + 1])
        rows[:, [ID, CLASS]] = -1, 1
        published = path.resolve().parent.name == "MOT17_val_YOLOX+BoT"
        yield Clip(
            sequence_name(path.stem), str(path), rows,
            embeddings=matrix[:, 10:] if matrix.shape[1] > 10 else None,
            trained_on={"MOT17": {"*": "first_half"}} if published else None,
        )  # fmt: skip


def read_tracktrack(request: Request) -> Iterator[Clip]:
    """`{sequence: {frame: rows of x1, y1, x2, y2, score, class and the embedding, or None}}`."""
    path = within_size(request.source, MAX_ARCHIVE_BYTES)
    survey = {name: parts["train"] for name, parts in load_split("survey").datasets.items()}
    published = path.name.startswith(("mot17_val_", "mot20_val_", "dance_val_"))
    for name, arrays in _unpickle(path).items():
        filled = [array for array in arrays.values() if len(array)] or [np.empty((0, 6))]
        if len({each.shape[1:] for each in filled}) > 1 or filled[0].shape[1:] < (6,):
            raise InputError(f"{path}: {name}: expected rows of one length, at least 6")
        matrix = np.vstack(filled)
        frames = np.repeat(list(arrays), [len(each) for each in arrays.values()])
        near, far = matrix[:, :2].astype(np.float64), matrix[:, 2:4].astype(np.float64)
        ones = np.ones(len(frames))
        rows = as_rows(np.column_stack([frames, -ones, near, far - near, matrix[:, 4], ones]))
        yield Clip(
            sequence_name(name), str(path), rows,
            embeddings=matrix[:, 6:] if matrix.shape[1] > 6 else None,
            trained_on=survey if published else None,
        )  # fmt: skip


class _Call:
    """Stands in for each of NumPy's constructors, and only notes what it was given."""

    def __init__(self, *arguments: object) -> None:
        self.arguments: Any = arguments
        self.state: Any = None

    def __setstate__(self, state: object) -> None:
        self.state = state


class _Unpickler(pickle._Unpickler):  # The C version allocates whatever a memo index asks for.
    def find_class(self, module: str, name: str) -> type[_Call]:
        constructors = ("_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar")
        if module.partition(".")[0] == "numpy" and name in constructors:
            return _Call
        raise pickle.UnpicklingError(f"it would run {module}.{name}")


def _unpickle(path: Path) -> dict[str, dict[int, Array]]:
    """Nothing that the file names is imported or called: arrays are rebuilt from their bytes."""
    try:
        with path.open("rb") as file:
            loaded = _Unpickler(file).load()
        sequences: dict[str, dict[int, Array]] = {}
        room = path.stat().st_size  # One array can be listed many times.
        for name, frames in loaded.items():
            arrays = sequences[name + ""] = {}
            for frame, call in frames.items():
                array = np.empty((0, 6)) if call is None else _array(call)
                arrays[int(frame if isinstance(frame, int) else _numbers(*frame.arguments)[0])] = (
                    array
                )
                if (room := room - array.nbytes - 1) < 0:
                    raise ValueError("it repeats its arrays")
    except Exception as error:  # A damaged pickle fails in any way.
        raise InputError(
            f"{path}: not TrackTrack's pickle of NumPy arrays by sequence and frame: {error}"
        ) from None
    return sequences


def _array(call: _Call) -> Array:
    if call.state:  # Up to protocol 4.
        _, shape, dtype, fortran, data = call.state
        order = "F" if fortran else "C"
    else:
        data, dtype, shape, order = call.arguments
    array = _numbers(dtype, data).reshape(shape, order="F" if order == "F" else "C")
    if array.size and array.ndim != 2:
        raise ValueError(f"an array has the shape {array.shape}")
    return array


def _numbers(dtype: _Call, data: bytes) -> Array:
    code, byte_order = dtype.arguments[0], dtype.state[1]
    if code not in ("f2", "f4", "f8", "i4", "i8") or byte_order not in ("<", ">"):
        raise ValueError("an array does not hold numbers")
    return np.frombuffer(data, byte_order + code)
