"""A configuration as the records that kernels read, with all that follows from it worked out."""

import functools
import math
from typing import Any

import numpy as np

from tracker.bounds import bounds_of
from tracker.boxes import Array
from tracker.components import PARAMETERS
from tracker.config import Config
from tracker.distances import Reach
from tracker.hooks import KINDS
from tracker.parameters import Parameter, Values
from tracker.passes import COST, PASS, SLOTS, uses_appearance
from tracker.records import CONFIRMED, HIGH, LOST, LOW, UNCONFIRMED, floats, record

TRACK_BITS = {"confirmed": CONFIRMED, "lost": LOST, "unconfirmed": UNCONFIRMED}
DETECTION_BITS = {"all": HIGH | LOW, "high": HIGH, "low": LOW}

SCORE_THRESHOLDS = ("detections.floor", "detections.high", "start.score")
READ_HISTORY = ("ocm", "rocm", "filtered_confidence_cost", "boost_confidence", "boost_shape")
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
    given_thresholds=("f8", 3),  # Floor, high and start, before `follow_scores` lowers them.
    start_groups="i8",  # The detections that some pass offers to unconfirmed tracks.
    within_classes="?",
    uses_appearance="?",
    keeps_past="?",
    keeps_history="?",
    filters_scores="?",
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
    pairs = zip(config.passes, [None, *config.passes], strict=False)
    passes = [_pass(each, before, config) for each, before in pairs]
    return np.array([_settings(config)], SETTINGS), np.array(passes, PASS_RECORD)


def _settings(config: Config) -> tuple[Any, ...]:
    def any_pass(*names: str) -> bool:
        return any(each[name] for each in config.passes for name in names)

    track_boxes = {each["track_box"] for each in config.passes}
    offered = {each["detections"] for each in config.passes if "unconfirmed" in each["tracks"]}
    history = config["oru.enabled"] or "observed" in track_boxes or bool(config.plugins(*KINDS))
    derived = {
        "lost_frames": 0,
        "max_aspect": math.inf
        if config["output.max_aspect"] is None
        else config["output.max_aspect"],
        "given_thresholds": [config[key] for key in SCORE_THRESHOLDS],
        "start_groups": DETECTION_BITS[offered.pop() if len(offered) == 1 else "all"],
        "within_classes": config["association.classes"] == "within",
        "uses_appearance": config.uses_appearance,
        "keeps_past": "past" in track_boxes,
        "keeps_history": history or any_pass(*READ_HISTORY),
        "filters_scores": any_pass("filtered_confidence_cost"),
        "keeps_headings": any_pass("ocm"),
        "keeps_corner_headings": any_pass("rocm"),
    }
    return _filled(SETTINGS, _stored(_GLOBAL, config), derived)


def _pass(each: Values, before: Values | None, config: Config) -> tuple[Any, ...]:
    plugins = [p for p, _ in config.plugins("distance", "cost") if each["cost"] == "main"]
    leader = before if before and before["joins_next"] else None
    bounds = bounds_of(each, bool(leader or each["joins_next"]), plugins)
    within, high = config["association.classes"] == "within", config["detections.high"]
    special = (
        bounds.has_terms or plugins or within or uses_appearance(each) or each["mahalanobis_gate"]
    )
    rejects = each["solver"] == "reject"
    gain_scale = leader["limit"] / each["limit"] if leader and each["limit"] else 1.0
    free_cost = 1.0 if rejects else each["limit"]
    derived = {
        "tracks": sum(TRACK_BITS[group] for group in each["tracks"]),
        "detections": DETECTION_BITS[each["detections"]],
        "within_classes": within,
        "uses_appearance": uses_appearance(each),
        "has_terms": bounds.has_terms,
        "asks_plugins": bool(plugins),
        "has_own_distance": any(plugin.kind == "distance" for plugin in plugins),
        "plain": (each["distance"], each["track_box"]) == ("iou", "predicted") and not special,
        "scale": 1.0 if rejects else 1 / bounds.most,
        "least_spatial": -math.inf if rejects else 0.0,
        "free_cost": ALWAYS_MATCH / (gain_scale or 1.0) if bounds.weighs_all else free_cost,
        "gain_scale": gain_scale,
        "least_acceptable": round(1 - each["limit"], 12),
        "least_score": high if each["detections"] == "high" else 0.0,
        "most_score": high if each["detections"] == "low" else 1.0,
        "far_cosine": bounds.far_cosine,
    }
    return _filled(PASS_RECORD, _stored(_OF_A_PASS, each), derived | bounds.reach._asdict())


def _filled(kind: np.dtype[Any], declared: list[Any], derived: Values) -> tuple[Any, ...]:
    """A record's fields: those of the declared parameters come first."""
    return (*declared, *(derived[name] for name in (kind.names or ())[len(declared) :]))
