"""How well a measure of complexity ranks sequences by a tracker's HOTA."""

from collections.abc import Sequence

import numpy as np


def agreement(measure: Sequence[float | None], hota: Sequence[float]) -> dict[str, float] | None:
    """Spearman's correlation (negative where the measure works) and footrule (0 at best).

    Sequences without a value are left out. None if fewer than three remain, or all are equal.
    """
    from scipy import stats

    pairs = np.array([pair for pair in zip(measure, hota, strict=True) if pair[0] is not None])
    n = len(pairs)
    if n < 3 or not np.ptp(pairs, axis=0).all():
        return None
    ranks = stats.rankdata(pairs, axis=0)
    footrule = float(np.abs(ranks[:, 0] - (n + 1 - ranks[:, 1])).sum())
    centred = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    # With few sequences, the t approximation would call a perfect order impossible by chance.
    test = stats.permutation_test(
        (centred[:, 0],),
        lambda shuffled, axis: np.round(np.mean(shuffled * centred[:, 1], axis=axis), 12),
        permutation_type="pairings",
        n_resamples=50_000,
        batch=1000,
        random_state=0,
    )
    return {
        "n": n,
        "spearman": float(test.statistic),
        "p": float(test.pvalue),
        "footrule": footrule,
        "normalised_footrule": footrule / (n * n // 2),
    }
