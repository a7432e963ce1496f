"""A configuration as the records that kernels read, with all that follows from it worked out."""

import functools
import math
from typing import Any

import numpy as np

from tracker import kalman
from tracker.boxes import Array
from tracker.components import PARAMETERS
from tracker.config import Config
from tracker.costs import BOOST_MIN_IOU
from tracker.distances import REACH, Reach
from tracker.hooks import KINDS
from tracker.parameters import Parameter, Values
from tracker.passes import COST, PASS, SLOTS, uses_appearance
from tracker.plugins.declare import Plugin
from tracker.records import CONFIRMED, HIGH, LOST, LOW, UNCONFIRMED, floats, record

TRACK_BITS = {"confirmed": CONFIRMED, "lost": LOST, "unconfirmed": UNCONFIRMED}
DETECTION_BITS = {"all": HIGH | LOW, "high": HIGH, "low": LOW}

BOOSTS = ("boost_confidence", "boost_shape", "boost_mahalanobis")
PENALTIES = ("confidence_cost", "shape_cost", "depth_cost", "usual_depth_cost", "low_penalty")
ALWAYS_MATCH = 1e3  # A cost above every real one: under it, a solver leaves no pair out.


def _field_types(parameters: dict[str, Parameter]) -> dict[str, Any]:
    """A choice is stored as its place among the choices."""
    return {name: "i8" if p.kind is str else p.kind for name, p in parameters.items()}


def _stored(parameters: dict[str, Parameter], values: Values) -> list[Any]:
    return [
        p.choices.index(values[k]) if p.kind is str else values[k] for k, p in parameters.items()
    ]


_GLOBAL = {
    key: parameter
    for key, parameter in PARAMETERS.items()
    if parameter.default is not None and key.split(".")[0] not in (*SLOTS, "association", "post")
}
_OF_A_PASS = {k: p for k, p in (COST | PASS).items() if k not in ("tracks", "detections")}

SETTINGS = record(
    **{key.replace(".", "_"): kind for key, kind in _field_types(_GLOBAL).items()},
    lost_frames="i8",
    max_aspect="f8",
    start_groups="i8",  # The detections that some pass offers to unconfirmed tracks.
    within_classes="?",
    uses_appearance="?",
    keeps_past="?",
    keeps_history="?",
    keeps_headings="?",
    keeps_corner_headings="?",
)

PASS_RECORD = record(
    **_field_types(_OF_A_PASS),
    tracks="i8",
    detections="i8",
    within_classes="?",
    uses_appearance="?",
    has_terms="?",
    asks_plugins="?",
    has_own_distance="?",
    plain="?",  # The cost is 1 - IoU, fused or not, and nothing else.
    scale="f8",  # Brings the similarity with its terms back to at most 1.
    least_spatial="f8",
    free_cost="f8",  # An edge gains (free_cost - cost) * gain_scale.
    gain_scale="f8",
    least_acceptable="f8",
    least_score="f8",  # A predicted score is kept to the range of the pass's own (Hybrid-SORT).
    most_score="f8",
    **floats(" ".join(Reach._fields)),
    far_cosine="f8",  # Above this a pair is a candidate even out of reach.
)


@functools.lru_cache(maxsize=64)
def plan(config: Config) -> tuple[Array, Array]:
    """The settings and the passes. `lost_frames` is left to whoever knows the frame rate."""
    config = config.normalised()  # What cannot act must not: it is not part of the key.
    passes, within = config.passes, config["association.classes"] == "within"

    def any_pass(*names: str) -> bool:
        return any(each[name] for each in passes for name in names)

    track_boxes = {each["track_box"] for each in passes}
    start_groups = 0
    for each in passes:
        start_groups |= DETECTION_BITS[each["detections"]] * ("unconfirmed" in each["tracks"])
    plugins = [plugin for plugin, _ in config.plugins("distance", "cost")]
    max_aspect = config["output.max_aspect"]
    settings = (
        *_stored(_GLOBAL, config),
        0,
        math.inf if max_aspect is None else max_aspect,
        start_groups or HIGH | LOW,
        within,
        config.uses_appearance,
        "past" in track_boxes,
        bool(config.plugins(*KINDS))
        or config["oru.enabled"]
        or "observed" in track_boxes
        or any_pass("ocm", "rocm", *BOOSTS[:2]),
        any_pass("ocm"),
        any_pass("rocm"),
    )
    records = [
        _pass_record(each, before, config, plugins if each["cost"] == "main" else [])
        for each, before in zip(passes, [None, *passes], strict=False)
    ]
    return np.array([settings], SETTINGS), np.array(records, PASS_RECORD)


def _pass_record(
    each: Values, before: Values | None, config: Config, plugins: list[Plugin]
) -> tuple[Any, ...]:
    within, high = config["association.classes"] == "within", config["detections.high"]
    own_reach = next((plugin.reach for plugin in plugins if plugin.kind == "distance"), None)
    own_cost = any(plugin.kind == "cost" for plugin in plugins)
    # The most that terms can add to a pair however far apart it is.
    anywhere = 0.5 * each["ocm"] + 2 * each["rocm"] - sum(plugin.least for plugin in plugins)
    penalised = own_cost or any(each[name] for name in PENALTIES)
    most = 1 + anywhere + sum(each[name] for name in BOOSTS)
    has_terms = most > 1 or penalised
    rejects = each["solver"] == "reject"
    joined = before is not None and before["joins_next"]
    gain_scale = before["limit"] / each["limit"] if before and joined and each["limit"] else 1.0
    if rejects:
        # SORT's solver weighs every pair, also those that it then rejects. Only pairs that are all
        # worth exactly nothing can be left out.
        special = penalised or joined or each["joins_next"] or each["mahalanobis_gate"]
        dense = anywhere > 0 or uses_appearance(each) or special
        reach, far_cosine = _reach(each, -1.0 if dense else 0.0, own_reach), 1.0
        free_cost = ALWAYS_MATCH / (gain_scale or 1.0) if dense else 1.0
    else:
        least = (1 - each["limit"]) * most - anywhere
        reach = _reach(each, least, own_reach)
        far_cosine = _far_cosine(each) if reach.grow < math.inf else 1.0
        free_cost = each["limit"]
    plain = (each["distance"], each["track_box"]) == ("iou", "predicted") and not (
        has_terms or plugins or within or uses_appearance(each) or each["mahalanobis_gate"]
    )
    return (
        *_stored(_OF_A_PASS, each),
        sum(TRACK_BITS[group] for group in each["tracks"]),
        DETECTION_BITS[each["detections"]],
        within,
        uses_appearance(each),
        has_terms,
        bool(plugins),
        own_reach is not None,
        plain,
        1.0 if rejects else 1 / most,
        -math.inf if rejects else 0.0,
        free_cost,
        gain_scale,
        round(1 - each["limit"], 12),
        *{"all": (0, 1), "high": (high, 1), "low": (0, high)}[each["detections"]],
        *reach,
        far_cosine,
    )


def _reach(each: Values, least: float, own_reach: float | None) -> Reach:
    """Covers the pairs whose base similarity is above `least`, and those that a boost lifts."""
    if each["summation"] == "appearance_only" and each["solver"] != "reject":
        return Reach(-0.499)
    boosted = each["boost_confidence"] or each["boost_shape"]
    gated = each["summation"] in ("thresholded_weighted_sum", "gated_minimum")
    # Boosts and gates look at the predicted box, which the reach of the observed one may miss.
    if least < 0 or (each["track_box"] == "observed" and (boosted or gated)):
        return Reach(math.inf)
    base = REACH[each["distance"]](min(least, 1.0), each) if own_reach is None else Reach(own_reach)
    grow, diagonals, sigmas = base
    if boosted:
        grow = max(grow, -0.499 * BOOST_MIN_IOU)
    if gated:
        grow = max(grow, 0.0)
    if each["boost_mahalanobis"]:
        sigmas = max(sigmas, math.sqrt(kalman.GATE_99))
    if sigmas:  # A detection's reach must hold the point that the filter measures.
        grow = max(grow, 0.0)
    return Reach(grow, diagonals, sigmas)


def _far_cosine(each: Values) -> float:
    """Out of reach the spatial distance is at the limit or above, and no summation is less than
    both distances. So appearance must bring the pair under the limit."""
    if each["summation"] in ("spatial_only", "thresholded_weighted_sum", "gated_minimum"):
        return 1.0
    return float(1 - each["limit"] - 1e-6)
