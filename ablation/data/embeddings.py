"""Appearance vectors: a .npy array with one row for each row of the detection file, as stored."""

from pathlib import Path

import numpy as np

from ablation.files import atomic, reading
from tracker.boxes import Array, frozen
from tracker.errors import InputError

VALUES_AT_ONCE = 1 << 20


def open_matrix(path: Path) -> Array:
    """Map a two-dimensional array of numbers from a .npy file, without reading it."""
    try:
        with reading(path):
            matrix: Array = np.lib.format.open_memmap(path, mode="r")
    except InputError:
        raise
    except Exception as error:  # A damaged header is parsed as Python, and fails in many ways.
        raise InputError(f"{path}: not a whole .npy array of numbers ({error})") from None
    _require_matrix(str(path), matrix)
    return matrix


def _require_matrix(name: str, matrix: Array) -> None:
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub" or not matrix.shape[1]:
        raise InputError(
            f"{name}: an array of shape {matrix.shape} and type {matrix.dtype}; expected numbers "
            "in one row for each detection"
        )


def read_embeddings(path: Path, det_file: Path, det_rows: int, index: Array) -> Array:
    return unit_rows(str(path), open_matrix(path), det_rows, index, str(det_file))


def unit_rows(
    name: str, stored: Array, det_rows: int, index: Array, det_name: str = "detections"
) -> Array:
    """The stored rows `index`, as float32 of unit length, or zero where the stored row is zero.

    Rows that are stored just so stay mapped from the file, and cost no memory of our own.
    """
    _require_matrix(name, stored)
    if len(stored) != det_rows:
        raise InputError(
            f"{name} has {len(stored):,} rows, but {det_name} has {det_rows:,}; expected one "
            "embedding for each detection, in the same order"
        )
    step = max(1, VALUES_AT_ONCE // stored.shape[1])
    blocks = [slice(start, start + step) for start in range(0, len(index), step)]
    norms = np.empty(len(index))
    for block in blocks:
        with np.errstate(over="ignore", invalid="ignore"):
            norms[block] = np.linalg.norm(stored[index[block]].astype(np.float64), axis=1)
    if not np.isfinite(norms).all():
        row = index[np.isfinite(norms).argmin()] + 1
        raise InputError(f"{name}: row {row} is not finite; use zeros for 'no appearance'")
    norms[(norms == 0) | (np.abs(norms - 1) < 1e-6)] = 1
    if len(index) and (norms == 1).all() and (np.diff(index) == 1).all():
        return frozen(stored[index[0] : index[-1] + 1], np.float32)
    vectors = np.empty((len(index), stored.shape[1]), np.float32)
    for block in blocks:
        vectors[block] = stored[index[block]] / norms[block, None]
    return frozen(vectors, np.float32)


def write_embeddings(path: Path, vectors: Array) -> None:
    with atomic(path) as temporary:
        np.save(temporary, np.asarray(vectors, np.float32))
