"""Camera motion in BoT-SORT's format: a line `index a11 a12 tx a21 a22 ty` for each frame."""

from pathlib import Path

import numpy as np

from ablation.data.table import read_table
from ablation.files import write_file
from tracker.boxes import Array, frozen
from tracker.errors import InputError


def read_warps(path: Path, length: int, first: int = 1, last: int | None = None) -> Array:
    """The (frames, 2, 3) maps from the frame before to each frame in use; the first is identity.

    Published files cover a whole sequence or just its validation half, and number their lines in
    several ways, so only the number of lines says which it is.
    """
    last = last or length
    table = read_table(path)
    values = table.values
    if len(values) not in (length, last - first + 1):
        raise InputError(
            f"{path}: {len(values)} lines, but the sequence has {length} frames; expected one "
            "line for each frame, the first being the identity"
        )
    if values.shape[1] != 7:
        raise InputError(f"{path}: {values.shape[1]} columns; expected index a11 a12 tx a21 a22 ty")
    table.refuse(~np.isfinite(np.abs(values).max(axis=1)), lambda _: "expected finite numbers")
    table.settle()
    index = values[:, 0]
    table.refuse(
        index != index[0] + np.arange(len(index)),
        lambda i: f"index is {index[i]:g}; expected {index[0] + i:g}, one more on each line",
    )
    table.refuse(
        ~(values[:, 1] * values[:, 5] > values[:, 2] * values[:, 4]),
        lambda _: "the warp flattens or mirrors the image; expected index a11 a12 tx a21 a22 ty",
    )
    table.settle()
    warps = (values[first - 1 : last] if len(values) == length else values)[:, 1:].copy()
    warps[0] = np.eye(2, 3).ravel()
    return frozen(warps.reshape(-1, 2, 3), np.float64)


def write_warps(path: Path, warps: Array) -> None:
    """Write (frames, 2, 3) warps, each from the frame before to its own."""
    line = "{}" + "\t{:.6f}" * 6 + "\n"
    rows = enumerate(warps.reshape(-1, 6).tolist())
    write_file(path, "".join(line.format(index, *row) for index, row in rows))
