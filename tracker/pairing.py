"""The sparse solver for callers in plain Python."""

import numpy as np

from tracker.assignment import COLUMN, NONE, solve
from tracker.boxes import Array
from tracker.jit import entry


def best_edges(rows: Array, columns: Array, gains: Array) -> Array:
    """The edges of the one-to-one matching of greatest total gain. `rows` must be sorted."""
    n_rows, n_columns = rows.max(initial=-1) + 1, columns.max(initial=-1) + 1
    starts = np.searchsorted(rows, np.arange(n_rows + 1)).astype(np.int32)
    work, chosen = np.empty(n_columns, COLUMN), np.empty(n_rows, np.int32)
    _solve(starts, columns.astype(np.int32), gains.astype(np.float64), work, chosen)
    return chosen.compress(chosen != NONE)


@entry
def _solve(starts: Array, columns: Array, gains: Array, work: Array, chosen: Array) -> None:
    solve(starts, columns, gains, len(chosen), len(work), work, chosen)
