"""The one-to-one matching of greatest total gain, on lists of edges.

Row r has the edges `starts[r]:starts[r + 1]`, and edge e joins it to `columns[e]` for `gains[e]`.
Any row or column may stay unmatched, for no gain, so an edge whose gain is not positive is never
taken. With gain = limit - cost this is `lap.lapjv(cost, extend_cost=True, cost_limit=limit)`.

The method is shortest augmenting paths (Jonker and Volgenant 1987). Each column has a price, and
each row holds the edge that leaves it most after paying. Few rows ever want the same column.
"""

import numpy as np

from tracker.boxes import Array
from tracker.jit import kernel

NONE = -1
UNSEEN, REACHED, SETTLED = range(3)

_COLUMN_FIELDS = [
    ("price", "f8"),
    ("distance", "f8"),  # What the search gives up to get here.
    ("owner", "i4"),  # The row matched to this column.
    ("mark", "i4"),
    ("via_row", "i4"),
    ("via_edge", "i4"),
    ("queue", "i8"),  # Not about this column: the search's list of columns lives here.
]
COLUMN = np.dtype((np.record, _COLUMN_FIELDS))
"""The solver's workspace is an array of these, one for each column."""


@kernel
def solve(
    starts: Array,
    columns: Array,
    gains: Array,
    n_rows: int,
    n_columns: int,
    work: Array,
    chosen: Array,
) -> None:
    """Set `chosen[r]` to row r's edge, or NONE. Afterwards `work` has each column's owner."""
    for c in range(n_columns):
        work[c].price, work[c].owner, work[c].mark = 0.0, NONE, UNSEEN
    for row in range(n_rows):
        best, profit = NONE, 0.0
        for edge in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            offer = gains[edge] - work[np.uint64(columns[edge])].price
            best = np.int64(edge) if offer > profit else best  # type: ignore[assignment]
            profit = max(profit, offer)
        chosen[row] = best
        if best == NONE:
            continue
        if work[columns[best]].owner == NONE:
            work[columns[best]].owner = row
        else:
            chosen[row] = NONE
            _augment(starts, columns, gains, row, profit, work, chosen)


@kernel
def _augment(
    starts: Array, columns: Array, gains: Array, row: int, profit: float, work: Array, chosen: Array
) -> None:
    """Dijkstra's search from `row` for the cheapest way out: a free column, or a row that quits."""
    n_settled = n_reached = 0
    quitter, shortest = row, profit
    end = NONE
    base = profit  # The distance to `row`, plus its profit.
    while True:
        for edge in range(starts[row], starts[row + 1]):
            column = work[columns[edge]]
            distance = base - gains[edge] + column.price
            if distance >= shortest or column.mark == SETTLED:
                continue
            if column.mark == UNSEEN:
                work[n_reached].queue = columns[edge]
                n_reached += 1
            elif distance >= column.distance:
                continue
            column.mark, column.distance = REACHED, distance
            column.via_row, column.via_edge = row, edge
            if column.owner == NONE:
                end, shortest = columns[edge], distance
        if n_settled == n_reached:
            break
        column = work[_take_nearest(work, n_settled, n_reached)]
        if column.distance >= shortest:
            break
        column.mark = SETTLED
        n_settled += 1
        row = column.owner
        base = column.distance + gains[chosen[row]] - column.price
        if base < shortest:
            quitter, shortest, end = row, base, NONE

    for k in range(n_reached):
        column = work[work[k].queue]
        column.price += shortest - column.distance if k < n_settled else 0.0
        column.mark = UNSEEN
    if end == NONE and chosen[quitter] != NONE:
        end, chosen[quitter] = columns[chosen[quitter]], NONE
    _shift_along_path(columns, end, work, chosen)


@kernel
def _take_nearest(work: Array, first: int, last: int) -> int:
    """Move the nearest column of the queue's `first:last` to the front, and return it."""
    nearest = first
    for k in range(first + 1, last):
        if work[work[k].queue].distance < work[work[nearest].queue].distance:
            nearest = k
    work[first].queue, work[nearest].queue = work[nearest].queue, work[first].queue
    return np.int64(work[first].queue)  # type: ignore[return-value]


@kernel
def _shift_along_path(columns: Array, end: int, work: Array, chosen: Array) -> None:
    """Give column `end` to the row that reached it, that row's old column to the one before, ..."""
    while end != NONE:
        column = work[end]
        column.owner = column.via_row
        given_up = chosen[column.owner]
        chosen[column.owner] = column.via_edge
        end = NONE if given_up == NONE else columns[given_up]
