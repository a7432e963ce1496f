"""Sufficient statistics of a score. They pool by addition, exactly as TrackEval pools sequences.

A vector has one block of HOTA sums for each class of its view. A full vector goes on with one
block of extra sums for each class, and ends in the number of sequences pooled; so the length is
odd exactly when the vector is full.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from tracker.boxes import Array, frozen

ALPHAS = np.arange(0.05, 0.99, 0.05)
"""HOTA's IoU thresholds, built as TrackEval builds them: nine differ from k/20 in the last bit."""
N = len(ALPHAS)

# A HOTA block. ASS_A is the sum of the association score over the true positives.
TRUTH_BOXES, TRACK_BOXES = 0, 1
TP, ASS_A = slice(2, 2 + N), slice(2 + N, 2 + 2 * N)
HOTA_SIZE = ASS_A.stop

# An extra block: three more sums over the true positives at each threshold, then TOTALS.
ASS_RE, ASS_PR, LOC_A = slice(0, N), slice(N, 2 * N), slice(2 * N, 3 * N)
TOTALS = (
    "CLR_TP",
    "IDSW",
    "MT",
    "PT",
    "ML",
    "Frag",
    "CLR_Frames",
    "MOTP_sum",
    "IDTP",
    "GT_IDs",
    "IDs",
)
EXTRA_SIZE = LOC_A.stop + len(TOTALS)  # Both sizes must be even.


@dataclass(frozen=True, eq=False)
class Counts:
    """The statistics of one or more sequences under one class view."""

    vector: Array

    def __post_init__(self) -> None:
        object.__setattr__(self, "vector", frozen(self.vector, np.float64))

    @classmethod
    def of_classes(cls, parts: Iterable["Counts"]) -> "Counts":
        """Join the counts of single classes into those of their mean."""
        vectors = [part.vector for part in parts]
        blocks = [v[:HOTA_SIZE] for v in vectors] + [v[HOTA_SIZE:-1] for v in vectors]
        return cls(np.concatenate([*blocks, vectors[0][HOTA_SIZE + EXTRA_SIZE :]]))

    @property
    def full(self) -> bool:
        """Whether CLEAR, Identity, AssRe, AssPr and LocA are present."""
        return len(self.vector) % 2 == 1

    @property
    def hota(self) -> float:
        """In percent."""
        return float(hota_of(self.vector))

    @property
    def truth_boxes(self) -> int:
        return int(_hota_blocks(self.vector)[:, TRUTH_BOXES].sum())

    def hota_only(self) -> "Counts":
        """What `score(full=False)` gives."""
        return Counts(_hota_blocks(self.vector).ravel())

    def classes(self) -> list["Counts"]:
        """The counts of each class of the view, in its order."""
        blocks = _hota_blocks(self.vector)
        if not self.full:
            return [Counts(block) for block in blocks]
        extras = self.vector[blocks.size : -1].reshape(-1, EXTRA_SIZE)
        pairs = zip(blocks, extras, strict=True)
        return [Counts(np.concatenate([*pair, self.vector[-1:]])) for pair in pairs]

    def metrics(self) -> dict[str, float]:
        """Scores in percent and counts as ints, by TrackEval's names.

        `MOTP_sum` (of IoUs) and `FP_per_frame` are plain numbers.
        Over several classes, counts add up and scores are the mean of the classes that have truth.
        """
        each = [_metrics(part.vector) for part in self.classes()]
        present = [metrics for metrics in each if metrics["GT_Dets"]] or each
        return {
            name: sum(metrics[name] for metrics in each)
            if isinstance(value, int) or name == "MOTP_sum"
            else sum(metrics[name] for metrics in present) / len(present)
            for name, value in each[0].items()
        }

    def __add__(self, other: "Counts") -> "Counts":
        """Pool. The sum is full only if both are."""
        if self.full != other.full:
            return self.hota_only() + other.hota_only()
        return Counts(self.vector + other.vector)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Counts) and np.array_equal(self.vector, other.vector)


def pool(counts: Iterable[Counts]) -> Counts:
    """The counts of these sequences together; there must be at least one."""
    return reduce(Counts.__add__, counts)


def hota_of(vectors: Array) -> Array:
    """HOTA in percent of each vector along the last axis; sums of vectors are vectors too."""
    blocks = _hota_blocks(vectors)
    truth, tracks = blocks[..., TRUTH_BOXES, None], blocks[..., TRACK_BOXES, None]
    # DetA × AssA = TP / (TP + FN + FP) × ASS_A / TP. Subtracting vectors can leave a sum of -1e-17.
    squared = blocks[..., ASS_A] * (blocks[..., TP] > 0) / _one_up(truth + tracks - blocks[..., TP])
    by_class = 100 * np.sqrt(squared).mean(axis=-1)
    return np.asarray(by_class.sum(axis=-1) / _one_up((truth > 0).sum(axis=(-1, -2))))


def _hota_blocks(vectors: Array) -> Array:
    """(..., classes, HOTA_SIZE)"""
    length = vectors.shape[-1]
    classes = length // (HOTA_SIZE + EXTRA_SIZE * (length % 2))
    return vectors[..., : classes * HOTA_SIZE].reshape(*vectors.shape[:-1], classes, HOTA_SIZE)


def _one_up(divisor: Array) -> Array:
    return np.maximum(divisor, 1)


def _metrics(vector: Array) -> dict[str, float]:
    """Of one class."""
    truth, tracks, tp = vector[TRUTH_BOXES], vector[TRACK_BOXES], vector[TP]
    det_a, det_re = tp / _one_up(truth + tracks - tp), tp / _one_up(truth)
    ass_a = vector[ASS_A] / _one_up(tp)
    curves = {"HOTA": np.sqrt(det_a * ass_a), "DetA": det_a, "AssA": ass_a, "DetRe": det_re}
    curves |= {"DetPr": tp / _one_up(tracks), "OWTA": np.sqrt(det_re * ass_a)}
    others: dict[str, float] = {"Dets": int(tracks), "GT_Dets": int(truth)}
    if len(extra := vector[HOTA_SIZE:-1]):
        curves |= {"AssRe": extra[ASS_RE] / _one_up(tp), "AssPr": extra[ASS_PR] / _one_up(tp)}
        curves["LocA"] = np.where(tp > 0, extra[LOC_A] / _one_up(tp), 1.0)
        hota, loc_a = float(curves["HOTA"][0]), float(curves["LocA"][0])
        others |= {"HOTA(0)": 100 * hota, "LocA(0)": 100 * loc_a, "HOTALocA(0)": 100 * hota * loc_a}
        totals = dict(zip(TOTALS, extra[LOC_A.stop :].tolist(), strict=True))
        others |= _clear_and_identity(int(truth), int(tracks), totals, alone=vector[-1] == 1)
    return {name: 100 * float(curve.mean()) for name, curve in curves.items()} | others


def _clear_and_identity(
    truth: int, tracks: int, totals: dict[str, float], alone: bool
) -> dict[str, float]:
    overlap = totals.pop("MOTP_sum")
    counts = {name: int(value) for name, value in totals.items()}
    tp, id_tp, switches = counts["CLR_TP"], counts["IDTP"], counts["IDSW"]
    fp = tracks - tp
    counts |= {"CLR_FN": truth - tp, "CLR_FP": fp, "IDFN": truth - id_tp, "IDFP": tracks - id_tp}
    fractions = {
        "MOTA": (tp - fp - switches, truth),
        "MOTP": (overlap, tp),
        "MODA": (tp - fp, truth),
        "sMOTA": (overlap - fp - switches, truth),
        "MOTAL": (tp - fp - math.log10(max(switches, 1)), truth),
        "CLR_F1": (2 * tp, truth + tracks),
        "CLR_Re": (tp, truth),
        "CLR_Pr": (tp, tracks),
        **{f"{name}R": (counts[name], counts["GT_IDs"]) for name in ("MT", "PT", "ML")},
        "IDF1": (2 * id_tp, truth + tracks),
        "IDR": (id_tp, truth),
        "IDP": (id_tp, tracks),
    }
    scores = {name: 100 * part / max(whole, 1) for name, (part, whole) in fractions.items()}
    scores |= {"MOTP_sum": overlap, "FP_per_frame": fp / max(counts["CLR_Frames"], 1)}
    if alone and not truth:  # TrackEval charges such false positives only when it pools.
        scores |= dict.fromkeys(("MOTA", "MODA", "sMOTA", "MOTAL", "FP_per_frame"), 0.0)
        scores["MLR"] = 100.0
    return scores | counts
