"""The ways in which trackers turn one pass's gains into matches. Each fills `pairs.chosen`."""

from tracker import assignment
from tracker.assignment import NONE
from tracker.jit import kernel
from tracker.records import Pairs, Record

SOLVERS = ("limit", "reject", "cascade", "rounds")
LIMIT, REJECT, CASCADE, ROUNDS = range(4)

ROUND_STEP = 0.05  # By which TrackTrack lowers the limit after each round.


@kernel
def choose(pairs: Pairs, n_rows: int, n_columns: int, p: Record) -> None:
    if p.solver == ROUNDS:
        _mutual_best_in_rounds(pairs, n_rows, n_columns)
    elif p.solver != REJECT or not _take_if_one_to_one(pairs, n_rows, n_columns):
        assignment.solve(
            pairs.starts, pairs.columns, pairs.gains, n_rows, n_columns, pairs.work, pairs.chosen
        )
        if p.solver == REJECT:
            for row in range(n_rows):
                if pairs.chosen[row] != NONE and not pairs.acceptable[pairs.chosen[row]]:
                    pairs.work[pairs.columns[pairs.chosen[row]]].owner = pairs.chosen[row] = NONE


@kernel
def _take_if_one_to_one(pairs: Pairs, n_rows: int, n_columns: int) -> bool:
    """SORT takes the acceptable pairs without solving if no two of them compete."""
    for column in pairs.work[:n_columns]:
        column.owner = NONE
    for row in range(n_rows):
        pairs.chosen[row] = NONE
        for edge in range(pairs.starts[row], pairs.starts[row + 1]):
            if pairs.acceptable[edge]:
                column = pairs.work[pairs.columns[edge]]
                if column.owner != NONE or pairs.chosen[row] != NONE:
                    return False
                column.owner, pairs.chosen[row] = row, edge
    return True


@kernel
def _mutual_best_in_rounds(pairs: Pairs, n_rows: int, n_columns: int) -> None:
    """Match the pairs that are each other's best, ask more of the rest, repeat (TrackTrack)."""
    for column in pairs.work[:n_columns]:
        column.owner = NONE
    pairs.chosen[:n_rows] = NONE
    least_gain, matched = 0.0, True
    while matched:
        for column in pairs.work[:n_columns]:
            column.price, column.via_edge = least_gain, NONE
        for row in range(n_rows):
            if pairs.chosen[row] == NONE:
                _bid(pairs, row)
        matched = False
        for column in pairs.work[:n_columns]:
            if column.via_edge != NONE:
                column.owner, pairs.chosen[column.via_row] = column.via_row, column.via_edge
                matched = True
        least_gain += ROUND_STEP


@kernel
def _bid(pairs: Pairs, row: int) -> None:
    """A free column is priced at its best gain, and names that edge if it is its row's best."""
    best = NONE
    edges = range(pairs.starts[row], pairs.starts[row + 1])
    for edge in edges:
        free = pairs.work[pairs.columns[edge]].owner == NONE
        if free and (best == NONE or pairs.gains[edge] > pairs.gains[best]):
            best = edge
    for edge in edges:
        column = pairs.work[pairs.columns[edge]]
        if column.owner == NONE and pairs.gains[edge] > column.price:
            column.price, column.via_row = pairs.gains[edge], row
            column.via_edge = edge if edge == best else NONE


@kernel
def is_ambiguous(pairs: Pairs, row: int, p: Record) -> bool:
    """Whether a track left unmatched wanted the row's detection almost as much (MAATrack)."""
    least_gain = max(pairs.gains[pairs.chosen[row]] - p.ambiguity, 0.0)
    for edge in range(pairs.starts[row], pairs.starts[row + 1]):
        wanted = pairs.gains[edge] > least_gain and (p.solver != REJECT or pairs.acceptable[edge])
        if wanted and pairs.work[pairs.columns[edge]].owner == NONE:
            return True
    return False
