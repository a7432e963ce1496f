"""The solvers, on dense matrices. Each returns a list of (row, column)."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def under_limit(costs, limit):
    pairs = zip(*linear_sum_assignment(np.minimum(costs, limit)), strict=True)
    return [pair for pair in pairs if costs[pair] < limit]


def solve_then_reject(costs, base, limit):
    good = (base <= limit) & np.isfinite(costs)
    if good.sum(0).max() == good.sum(1).max() == 1:
        return list(zip(*np.nonzero(good), strict=True))
    return [pair for pair in under_limit(costs, 1e3) if good[pair]]


def rounds(costs, limit):
    costs, pairs = costs.copy(), []
    while best := [
        (row, column)
        for row, column in enumerate(costs.argmin(1))
        if costs[:, column].argmin() == row and costs[row, column] < limit
    ]:
        for row, column in best:
            costs[row] = costs[:, column] = np.inf
        pairs, limit = pairs + best, limit - 0.05
    return pairs


def solve(costs, base, cost):
    if cost["solver"] == "reject":
        return solve_then_reject(costs, base, cost["limit"])
    return (rounds if cost["solver"] == "rounds" else under_limit)(costs, cost["limit"])


def ambiguous(costs, base, pairs, cost):
    """The pairs whose detection a track left unmatched could have had, and wants about as much."""
    possible = base <= cost["limit"] if cost["solver"] == "reject" else costs < cost["limit"]
    others = np.delete(np.where(possible, costs, np.inf), [row for row, _ in pairs], axis=0)
    wanted = others.min(axis=0, initial=np.inf) < costs + cost["ambiguity"]
    return [pair for pair in pairs if cost["ambiguity"] and wanted[pair]]
