"""The pair search against NumPy, and the solver against lap."""

import lap
import numba
import numpy as np
import pytest

from tracker import assignment, overlap

search = numba.njit(lambda index, n, box, found: overlap.touching(index, n, box, found, 0))
put = numba.njit(lambda index, position, box: overlap.put(index, position, box))
solve = numba.njit(lambda *args: assignment.solve(*args))


@pytest.mark.parametrize("n", [0, 1, 15, 16, 17, 63, 64, 65, 200])
def test_search_finds_exactly_the_boxes_that_touch(n):
    rng = np.random.default_rng(n)
    corners = rng.integers(-50, 50, (n + 20, 2))
    boxes = np.hstack([corners, corners + rng.integers(0, 40, (n + 20, 2))]).astype(float)
    index, found = overlap.new_index(len(boxes)), np.empty(n, np.int32)
    for position, box in enumerate(boxes):
        put(index, position, tuple(box))
    for box in boxes:
        touches = (boxes[:n, :2] <= box[2:]).all(1) & (boxes[:n, 2:] >= box[:2]).all(1)
        assert list(found[: search(index, n, tuple(box), found)]) == list(np.flatnonzero(touches))


@pytest.mark.parametrize("density", [0.1, 0.4, 1.0])
@pytest.mark.parametrize("decimals", [1, 12], ids=["ties", "no ties"])
def test_solver_reaches_the_optimum_of_lapjv(density, decimals):
    rng = np.random.default_rng(decimals)
    for _ in range(300):
        n_rows, n_columns = rng.integers(1, 25, 2)
        limit = rng.choice([0.3, 0.8, 5.0])
        cost = rng.random((n_rows, n_columns)).round(decimals)
        cost[rng.random(cost.shape) > density] = 99
        rows, columns = np.nonzero(cost < 99)
        gains = limit - cost[rows, columns]
        starts = np.searchsorted(rows, np.arange(n_rows + 1))
        work = np.zeros(n_columns, assignment.COLUMN).view(np.recarray)
        chosen = np.empty(n_rows, np.int32)
        solve(starts, columns.copy(), gains, n_rows, n_columns, work, chosen)

        taken = chosen[chosen >= 0]
        assert list(rows[taken]) == list(np.flatnonzero(chosen >= 0))
        assert len(set(columns[taken])) == len(taken)
        best = lap.lapjv(cost, extend_cost=True, cost_limit=limit)[1]
        optimum = sum(limit - cost[r, c] for r, c in enumerate(best) if c >= 0)
        assert gains[taken].sum() == pytest.approx(optimum, abs=1e-9)
