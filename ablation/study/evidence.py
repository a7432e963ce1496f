"""How far a gain can be trusted. docs/evidence.md gives the reasons for each choice.

Arrays hold `Counts` vectors on their last axis and sequences on the one before.
"""

from collections.abc import Collection, Iterable
from statistics import fmean

import numpy as np

from ablation.scoring.counts import hota_of
from ablation.study.records import Evidence, Verdict
from tracker.boxes import Array

LEVEL = 0.05
LEAST_NOISE = 0.005  # Half the last digit of a table: a smaller gain cannot even be seen.
# The fewest effective sequences. Three equal ones are 3; two that weigh 2 to 1 are 1.8.
ENOUGH_FOR_INTERVAL = 2.5
ENOUGH_FOR_HELD_OUT = 1.8


def no_evidence(gain: float | None = None) -> Evidence:
    return Evidence(
        gain=gain, rerun_gain=None, noise=None, interval=None, held_out_gain=None, verdict=None
    )


def effective_sequences(boxes: Collection[int]) -> float:
    """How many equal sequences these are worth (Kish 1965): (Σ w)² / Σ w²."""
    return sum(boxes) ** 2 / max(sum(count**2 for count in boxes), 1)


def pooled_hota(vectors: Array) -> Array:
    return hota_of(vectors.sum(axis=-2))


def hota_without_each(vectors: Array) -> Array:
    """HOTA with each sequence left out in turn: (..., sequences)."""
    # Not the total minus one: rounding would let the sequence left out break ties.
    others = 1 - np.eye(vectors.shape[-2])
    return hota_of(others @ vectors)


def held_out_points(grid: Array, elsewhere: Array | float = 0.0) -> Array:
    """For each sequence of a (points, sequences, n) grid, the point that is best without it.

    `elsewhere` is each point's HOTA summed over other datasets that share the choice.
    """
    return np.asarray((hota_without_each(grid).T + elsewhere).argmax(axis=1))


def paired_gains(runs: Array, reference: Array) -> Array:
    """The gain in pooled HOTA, for each run of (..., sequences, n)."""
    return np.asarray(pooled_hota(runs) - pooled_hota(reference))


def jackknife_interval(run: Array, reference: Array, effective: float) -> list[float]:
    """Of the gain between two (sequences, n), leaving out the same sequence on both sides."""
    centre = float(paired_gains(run, reference))
    without = hota_without_each(run) - hota_without_each(reference)
    error = float(np.sqrt((len(without) - 1) * without.var()))
    reach = student(LEVEL / 2, effective - 1) * error
    return [centre - reach, centre + reach]


def student(tail: float, degrees: float) -> float:
    """The value that Student's t exceeds with probability `tail`."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - tail))


def bar(noise: float, reruns: int, comparisons: int) -> float:
    """What a mean gain over reruns must exceed.

    Tuning on noisy scores ends on a point that is truly better or worse than its rival's by up to
    about one noise, and reruns repeat that luck. So this tests that the gain exceeds one noise, by
    a one-sided t-test whose level is shared among the comparisons (Bonferroni).
    """
    margin = student(LEVEL / comparisons, reruns - 1) / reruns**0.5
    return float(max(noise, LEAST_NOISE) * (1 + margin))


def sequence_gains(runs: Array, reference: Array) -> Array:
    """Each sequence's mean gain over (runs, sequences, n)."""
    return np.asarray((hota_of(runs) - hota_of(reference)).mean(axis=0))


def dataset_verdict(
    evidence: Evidence, by_sequence: Array, reruns: int, comparisons: int
) -> Verdict | None:
    """A gain must clear the noise; then the rest of the evidence, where it exists, must agree."""
    mean, noise, interval = evidence["rerun_gain"], evidence["noise"], evidence["interval"]
    if mean is None or noise is None:
        return None
    if abs(mean) <= bar(noise, reruns, comparisons):
        return "within noise"

    def agree(values: Iterable[float | None]) -> bool:
        return all(value * mean > 0 for value in values if value is not None)

    # Over three sequences an interval spans zero even for gains of 2, 7 and 12.
    across_sequences = interval is None or agree(interval) or agree(by_sequence[by_sequence != 0])
    if not (across_sequences and agree([evidence["gain"], evidence["held_out_gain"]])):
        return "mixed"
    return "helps" if mean > 0 else "hurts"


def overall_verdict(results: Collection[Evidence]) -> Verdict | None:
    """One word for all datasets."""
    verdicts = {each["verdict"] for each in results}
    if None in verdicts or not verdicts:
        return None
    if verdicts <= {"inert", "within noise"}:
        return "inert" if verdicts == {"inert"} else "within noise"
    gains = [(each["rerun_gain"] or 0.0, each["verdict"]) for each in results]
    clear = [gain for gain, verdict in gains if verdict not in ("inert", "within noise")]
    clear += fmean(gain for gain, _ in gains), fmean(each["gain"] or 0.0 for each in results)
    if "helps" in verdicts and min(clear) > 0:
        return "helps"
    return "hurts" if "hurts" in verdicts and max(clear) < 0 else "mixed"
