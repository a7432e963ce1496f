"""Association as data: a list of passes, each with its tracks, its detections and a cost.

A pass takes its cost from a slot (`main`, `low` or `unconfirmed`) and may override any of that
slot's parameters. So a change of strategy keeps whatever was done to the costs, and the reverse.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from tracker.costs import SUMMATIONS
from tracker.distances import REACH, TRACK_BOXES
from tracker.errors import InputError, unknown
from tracker.parameters import Parameter, Values, choice, number, switch
from tracker.solvers import SOLVERS

UNIT = (0.0, 1.0)
WEIGHT = (0.0, 10.0)
SLOTS = ("main", "low", "unconfirmed")
TRACK_GROUPS = ("confirmed", "lost", "unconfirmed")


def is_spatial(values: Values) -> bool:
    return bool(values["summation"] != "appearance_only")


def _where(name: str, *options: str) -> Any:
    return lambda values: values[name] in options and is_spatial(values)


def _on_boxes(values: Values) -> bool:
    return is_spatial(values) and values["distance"] != "mahalanobis"


def _term(doc: str, most: float) -> Parameter:
    return number(0.0, WEIGHT, f"Weight of {doc}.", (0.0, most), is_spatial)


# fmt: off
COST: dict[str, Parameter] = {
    "limit": number(0.8, UNIT, "A pair may match only at a lower cost.", (0.5, 0.95)),
    "solver": choice(SOLVERS, "Best total under the limit; solve, then reject (SORT); freshest tracks first (DeepSORT); mutual best in rounds (TrackTrack).", ("limit", "rounds")),
    "distance": choice(tuple(REACH), "The base similarity. bhmiou is hmiou on buffered boxes.", when=is_spatial),
    "buffer": number(0.3, WEIGHT, "Each side of both boxes moves out by this share of the box (C-BIoU).", (0.05, 0.6), _where("distance", "biou", "bhmiou")),
    "height_power": number(1.0, WEIGHT, "Power on the vertical IoU (Hybrid-SORT).", (0.5, 4.0), _where("distance", "hmiou", "bhmiou")),
    "track_box": choice(TRACK_BOXES, "The prediction; the last detection (OC-SORT); the mean distance to the predictions from the last three matches (a stand-in for PIA).", ("predicted", "past"), _on_boxes),
    "ocm": _term("the direction of the centre (OC-SORT: 0.2)", 0.4),
    "rocm": _term("the direction of each corner (Hybrid-SORT: 0.05)", 0.1),
    "confidence_cost": _term("the gap between predicted and detected score (Hybrid-SORT)", 1.0),
    "filtered_confidence_cost": _term("the same, with the score predicted by a Kalman filter, not from the last two", 1.0),
    "boost_confidence": _term("the confidence boost (BoostTrack: 0.5)", 1.0),
    "boost_shape": _term("the shape boost (BoostTrack: 0.25)", 1.0),
    "boost_mahalanobis": _term("the Mahalanobis boost (BoostTrack: 0.25)", 0.5),
    "depth_cost": _term("the gap between the bottom edges, in heights", 2.5),
    "usual_depth_cost": _term("the same from a running mean of the track's bottom edge", 1.5),
    "low_penalty": _term("being a low detection (TrackTrack)", 0.6),
    "fuse_score": switch("Multiply similarities by the detection's score (ByteTrack, ConfTrack)."),
    "summation": choice(SUMMATIONS, "How the spatial and the appearance distance combine; all but the first need embeddings."),
    "appearance_weight": number(0.7, UNIT, "Weight of appearance in the sum.", (0.1, 0.9), _where("summation", "weighted_sum", "thresholded_weighted_sum")),
    "min_iou": number(0.1, UNIT, "The IoU that a pair must exceed; in gated_minimum, for its appearance to count.", (0.0, 0.6), _where("summation", "thresholded_weighted_sum", "gated_minimum")),
    "adaptive_weight": number(0.75, WEIGHT, "Least weight of appearance (Deep OC-SORT).", (0.25, 1.5), _where("summation", "adaptive_weighting")),
    "adaptive_cap": number(0.5, WEIGHT, "The most that a clear best candidate adds to it.", (0.25, 1.0), _where("summation", "adaptive_weighting")),
    "mahalanobis_gate": switch("Forbid pairs outside the 95% gate (DeepSORT).", searched=False),
    "appearance_gate": number(1.0, UNIT, "Forbid pairs at a greater appearance distance; 1 forbids none."),
    "ambiguity": number(0.0, UNIT, "Discard a detection if a track left unmatched wants it within this much (MAATrack)."),
}
"""The parameters of each cost slot."""


def _track_groups(groups: Any) -> list[str]:
    groups = [groups] if isinstance(groups, str) or not isinstance(groups, Sequence) else groups
    for group in groups:
        if group not in TRACK_GROUPS:
            raise unknown("group of tracks", group, TRACK_GROUPS)
    return [group for group in TRACK_GROUPS if group in groups]


PASS: dict[str, Parameter] = {
    "tracks": Parameter(["confirmed", "lost"], "Which unmatched tracks take part.", choices=TRACK_GROUPS, parse=_track_groups),
    "detections": choice(("all", "high", "low"), "Which unmatched detections take part."),
    "above": number(0.0, UNIT, "Of those, only the ones scored above this."),
    "cost": choice(SLOTS, "The slot that supplies every parameter not given here."),
    "fusion_power": number(1.0, WEIGHT, "Power on the score that fusion applies to the spatial similarity."),
    "updates_features": choice((True, False), "Whether a match updates the track's appearance."),
    "joins_next": switch("Solve together with the next pass, whose costs are scaled to this one's limit."),
}
"""What a pass says beside its cost."""

_LOW = {"detections": "low", "cost": "low", "updates_features": False}
_GATED_APPEARANCE = {"summation": "appearance_only", "fuse_score": True, "mahalanobis_gate": True, "limit": 0.5}
_OBJECTNESS = {"fuse_score": True, "fusion_power": 0.5}
_ALL = list(TRACK_GROUPS)

STRATEGIES: dict[str, list[dict[str, Any]]] = {
    "one_stage": [{}, {"tracks": ["unconfirmed"]}],
    "one_stage_unconfirmed": [{"tracks": _ALL}],
    "one_stage_boosttrack": [{"detections": "high"}, {"tracks": ["unconfirmed"], "detections": "high"}],
    "combined_matching": [{"detections": "high", "joins_next": True}, _LOW, {"tracks": ["unconfirmed"]}],
    "two_stage": [
        {"detections": "high"},
        {"tracks": ["confirmed"], **_LOW},
        {"tracks": ["unconfirmed"], "detections": "high", "cost": "unconfirmed"},
    ],
    # LG-Track splits by objectness (0.55) and class score (0.75). With one score, each is taken
    # as its square root, which squares the thresholds and leaves the third stage empty.
    "four_stage": [
        {"tracks": _ALL, "above": 0.5625, **_OBJECTNESS},
        {"tracks": _ALL, "above": 0.5625, **_GATED_APPEARANCE},
        {"above": 0.3025, "appearance_gate": 0.5, **_OBJECTNESS},
        {"tracks": ["confirmed"], "summation": "weighted_sum", "appearance_weight": 0.5, "limit": 0.55, **_OBJECTNESS},
    ],
}
# fmt: on


def parse_passes(value: Any) -> str | list[dict[str, Any]]:
    """Check a strategy's name or a list of passes. A list that has a name becomes that name."""
    if isinstance(value, str):
        if value not in STRATEGIES:
            raise unknown("association.passes", value, STRATEGIES)
        return str(value)
    if not (value and isinstance(value, Sequence) and all(isinstance(p, Mapping) for p in value)):
        raise InputError(f"association.passes is {value!r}; expected a name or a list of passes")
    passes = [_parse_pass(each) for each in value]
    for this, following in zip(passes, [*passes[1:], None], strict=True):
        if this.get("joins_next") and not _can_join(this, following):
            raise InputError(
                "association.passes: joins_next needs a pass on the high detections, "
                "then one with the same tracks on the low"
            )
    return next((name for name, known in STRATEGIES.items() if known == passes), passes)


def _parse_pass(given: Mapping[str, Any]) -> dict[str, Any]:
    known = PASS | COST
    for name in given.keys() - known.keys():
        raise unknown("setting of a pass", name, known)
    checked = {name: known[name].check(f"{name} of a pass", given[name]) for name in sorted(given)}
    return {k: value for k, value in checked.items() if k in COST or value != PASS[k].default}


def _can_join(this: Values, following: Values | None) -> bool:
    return (
        following is not None
        and (this.get("detections"), following.get("detections")) == ("high", "low")
        and this.get("tracks") == following.get("tracks")
    )


def uses_appearance(resolved: Values) -> bool:
    return bool(resolved["summation"] != "spatial_only" or resolved["appearance_gate"] < 1)
