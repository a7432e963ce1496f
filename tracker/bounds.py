"""What one pass's cost can be at best, and so which pairs need not be looked at."""

import math
from dataclasses import dataclass

from tracker import kalman
from tracker.costs import BOOST_MIN_IOU
from tracker.distances import REACH, Reach
from tracker.parameters import Values
from tracker.passes import uses_appearance
from tracker.plugins.declare import Plugin

BOOSTS = ("boost_confidence", "boost_shape", "boost_mahalanobis")
PENALTIES = (
    "confidence_cost",
    "filtered_confidence_cost",
    "depth_cost",
    "usual_depth_cost",
    "low_penalty",
)
GATED_BY_IOU = ("thresholded_weighted_sum", "gated_minimum")
MIXED = ("weighted_sum", "geometric_mean", "adaptive_weighting")
EVERYWHERE = Reach(math.inf)


@dataclass(frozen=True)
class Bounds:
    most: float  # The largest base similarity plus terms.
    has_terms: bool
    weighs_all: bool  # SORT's solver, where pairs out of reach are not all worth exactly nothing.
    reach: Reach
    far_cosine: float  # Above this a pair is a candidate even out of reach.


def bounds_of(each: Values, joined: bool, plugins: list[Plugin]) -> Bounds:
    """`each` is a pass with its cost filled in, and `joined` whether it shares an assignment."""
    # The most that terms can add to a pair however far apart it is.
    anywhere = 0.5 * each["ocm"] + 2 * each["rocm"] - sum(plugin.least for plugin in plugins)
    most = 1 + anywhere + sum(each[name] for name in BOOSTS)
    penalised = any(p.kind == "cost" for p in plugins) or any(each[name] for name in PENALTIES)
    if each["solver"] == "reject":
        uneven = (
            anywhere or penalised or joined or each["mahalanobis_gate"] or uses_appearance(each)
        )
        reach = EVERYWHERE if uneven else _reach(each, 0.0, plugins)
        return Bounds(most, most > 1 or penalised, bool(uneven), reach, 1.0)
    least = (1 - each["limit"]) * most - anywhere
    # With a wider reach, far fewer pairs beyond it are alike enough.
    widens = each["summation"] in MIXED and least > 0
    if widens and (reach := _reach(each, 0.0, plugins)).grow < math.inf:
        least = 0.0
    else:
        reach = _reach(each, least, plugins)
    far_cosine = 1.0 if reach.grow == math.inf else _far_cosine(each, (least + anywhere) / most)
    return Bounds(most, most > 1 or penalised, False, reach, far_cosine)


def _reach(each: Values, least: float, plugins: list[Plugin]) -> Reach:
    """Covers the pairs whose base similarity is above `least`, and those that a boost lifts."""
    if each["summation"] == "appearance_only":
        return Reach(-0.499)
    boosted = each["boost_confidence"] or each["boost_shape"]
    gated = each["summation"] in GATED_BY_IOU
    # Boosts and gates look at the predicted box, which the reach of the observed one may miss.
    if least < 0 or (each["track_box"] == "observed" and (boosted or gated)):
        return EVERYWHERE
    own = [Reach(plugin.reach) for plugin in plugins if plugin.kind == "distance"]
    grow, diagonals, sigmas = own[0] if own else REACH[each["distance"]](min(least, 1.0), each)
    if boosted:
        grow = max(grow, -0.499 * BOOST_MIN_IOU)
    if gated:
        grow = max(grow, 0.0)
    if each["boost_mahalanobis"]:
        sigmas = max(sigmas, math.sqrt(kalman.GATE_99))
    if sigmas:  # A detection's reach must hold the point that the filter measures.
        grow = max(grow, 0.0)
    return Reach(grow, diagonals, sigmas)


def _far_cosine(each: Values, spatial: float) -> float:
    """The cosine that brings a pair under the limit if its spatial similarity is at most this."""
    limit, share = each["limit"], each["appearance_weight"]
    most_weight = each["adaptive_weight"] + each["adaptive_cap"]
    match each["summation"]:
        case "appearance_only" | "minimum":
            needed = 1 - limit
        case "weighted_sum" if share:
            needed = (1 - limit - (1 - share) * spatial) / share
        case "geometric_mean" if spatial < 1:
            needed = 1 - limit**2 / (1 - spatial)
        case "adaptive_weighting" if most_weight:
            needed = ((1 - limit) * (1 + most_weight) - spatial) / most_weight
        case _:
            return 1.0
    return float(min(needed - 1e-6, 1.0))
