"""Dense cost matrices, worked out one pair at a time. Boxes are x1, y1, x2, y2."""

import numpy as np

GATE_95, GATE_99 = 9.4877, 13.2767
CORNERS = ([0, 1], [0, 3], [2, 1], [2, 3])
LARGEST = {
    "ocm": 0.5,
    "rocm": 2,
    **dict.fromkeys(["boost_confidence", "boost_shape", "boost_mahalanobis"], 1),
    **dict.fromkeys(["confidence_cost", "depth_cost", "low_penalty"], 0),
    **dict.fromkeys(["usual_depth_cost", "filtered_confidence_cost"], 0),
}
"""The largest value of each additional term, at weight 1."""


def centre(box):
    return (box[:2] + box[2:]) / 2


def size(box):
    return box[2:] - box[:2]


def unit(vector):
    return vector / (np.hypot(*vector) + 1e-6)


def iou(a, b):
    w, h = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return w * h / (size(a).prod() + size(b).prod() - w * h) if w > 0 and h > 0 else 0.0


def overlap(a, b, cost):
    """The base similarity of two boxes, from 0 to 1."""
    name = cost["distance"]
    if name in ("biou", "bhmiou"):
        a, b = (box + cost["buffer"] * np.r_[-size(box), size(box)] for box in (a, b))
    plain, hull = iou(a, b), np.maximum(a[2:], b[2:]) - np.minimum(a[:2], b[:2])
    if name in ("iou", "biou"):
        return plain
    if name in ("hmiou", "bhmiou"):
        return (
            plain
            and plain * ((min(a[3], b[3]) - max(a[1], b[1])) / hull[1]) ** cost["height_power"]
        )
    if name == "giou":
        union = (size(a).prod() + size(b).prod()) / (1 + plain)
        return (1 + plain - (hull.prod() - union) / hull.prod()) / 2
    value = plain - np.sum((centre(a) - centre(b)) ** 2) / np.sum(hull**2)
    n = 4 / np.pi**2 * (np.arctan2(*size(a)) - np.arctan2(*size(b))) ** 2
    if name == "ciou" and n and size(a).any():  # A box shrunk to a point has no shape.
        value -= n**2 / (1 - plain + n)
    return max((1 + value) / 2, 0)


def base_similarity(track, found, cost):
    if cost["distance"] == "mahalanobis":
        return 1 - min(track.filter.mahalanobis(found.box) / GATE_99, 1)
    return np.mean([overlap(box, found.box, cost) for box in track.boxes(cost["track_box"])])


def agreement(direction, start, end):
    """OC-SORT's reward for keeping a direction, from -0.5 to 0.5."""
    return 0.5 - np.arccos(np.clip(direction @ unit(end - start), -1, 1)) / np.pi


def terms(track, found, likelihood, cost):
    """Each additional term, at weight 1."""
    box, score, anchor = track.box, found.score, track.anchor()
    plain = iou(box, found.box)
    confidence = score * track.confidence() if plain >= 0.3 else 0
    misshape = np.sum(abs(size(box) - size(found.box)) / np.maximum(size(box), size(found.box)))
    corners = zip(track.corner_directions, CORNERS, strict=True)
    return {
        "ocm": score * agreement(track.direction, centre(anchor), centre(found.box)),
        "rocm": score * sum(agreement(d, anchor[c], found.box[c]) for d, c in corners),
        "confidence_cost": -abs(track.expected_score(cost["detections"]) - score),
        "filtered_confidence_cost": -abs(track.expected_score(cost["detections"], True) - score),
        "boost_confidence": confidence * plain,
        "boost_shape": confidence * np.exp(-misshape),
        "boost_mahalanobis": likelihood,
        "depth_cost": -min(abs(box[3] - found.box[3]) / size(found.box)[1], 1),
        "usual_depth_cost": -min(abs(track.bottom - found.box[3]) / size(found.box)[1], 1),
        "low_penalty": -float(not found.high),
    }


def likelihoods(track, detections):
    """BoostTrack's softmax over the detections."""
    m = np.array([track.filter.diagonal_mahalanobis(found.box) for found in detections])
    weights = np.exp(GATE_99 - np.minimum(m, GATE_99))
    return np.where(m > GATE_99, 0, weights / weights.sum())


def with_terms(base, tracks, detections, cost):
    """The spatial similarity. SORT's solver takes the raw sum, the others a share from 0 to 1."""
    if not any(cost[name] for name in LARGEST):
        return base
    total = base.copy()
    for row, track in enumerate(tracks):
        for column, likelihood in enumerate(likelihoods(track, detections)):
            added = terms(track, detections[column], likelihood, cost)
            total[row, column] += sum(cost[name] * value for name, value in added.items())
    most = 1 + sum(cost[name] * largest for name, largest in LARGEST.items())
    return total if cost["solver"] == "reject" else (total / most).clip(0, 1)


def gaps(similarity, cap):
    """How far each row's best is ahead of its second best."""
    if similarity.shape[1] < 2:
        return np.zeros((len(similarity), 1))
    return np.minimum(np.diff(np.sort(similarity)[:, -2:]), cap)


def summed(spatial, appearance, cosine, plain, cost):
    name, weight = cost["summation"], cost["appearance_weight"]
    if name == "adaptive_weighting":
        least, cap = cost["adaptive_weight"], cost["adaptive_cap"]
        bonus = (gaps(cosine, cap) + gaps(cosine.T, cap).T) / 2
        return 1 - (1 - spatial + (least + bonus) * (1 - appearance)) / (1 + least + cap)
    weighted, near = weight * appearance + (1 - weight) * spatial, plain > cost["min_iou"]
    halved = np.where(near & (appearance / 2 <= 0.25), appearance / 2, np.inf)
    return {
        "spatial_only": spatial,
        "appearance_only": appearance,
        "weighted_sum": weighted,
        "thresholded_weighted_sum": np.where(near, weighted, np.inf),
        "geometric_mean": np.sqrt(np.maximum(spatial, 0) * appearance),
        "minimum": np.minimum(spatial, appearance),
        "gated_minimum": np.minimum(spatial, halved),
    }[name]


def cost_matrices(tracks, detections, cost, within_classes):
    """The costs, infinite where forbidden, and the distances that SORT's solver checks."""

    def matrix(function):
        return np.array([[function(track, found) for found in detections] for track in tracks])

    base = matrix(lambda track, found: float(base_similarity(track, found, cost)))
    cosine = matrix(lambda track, found: track.cosine(found))
    plain = matrix(lambda track, found: iou(track.box, found.box))
    trust = np.array([found.score if cost["fuse_score"] else 1 for found in detections])
    fusion = trust ** cost["fusion_power"]
    spatial = 1 - with_terms(base, tracks, detections, cost) * fusion
    costs = summed(spatial, (1 - cosine * trust).clip(0, 1), cosine, plain, cost)
    costs[(1 - cosine).clip(0, 1) > cost["appearance_gate"]] = np.inf
    if cost["mahalanobis_gate"]:
        costs[matrix(lambda track, found: track.filter.mahalanobis(found.box) > GATE_95)] = np.inf
    if within_classes:
        costs[matrix(lambda track, found: track.label != found.label)] = np.inf
    return costs, costs if cost["summation"] == "appearance_only" else 1 - base * fusion
