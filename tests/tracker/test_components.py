"""For each component, a tiny scene in which it changes the outcome the way its paper says."""

import numpy as np
import pytest

from tests.tracker.scenes import run, video_of
from tracker.costs import SUMMATIONS

AT_ONCE = {"lifecycle.confirm_hits": 1}
RED, GREEN, BLUE = np.eye(3, dtype=np.float32)


def box(x, score=0.9, y=0, w=40, h=80):
    return x, y, w, h, score


def still(n=10, x=0):
    return [[box(x)]] * n


def last(frames, *changes, **inputs):
    """The last frame's tracks: for each id, the score of the detection that it took."""
    rows = run(video_of(frames, **inputs), AT_ONCE, *changes)
    return {int(row[1]): row[6] for row in rows if row[0] == len(frames) - 1}


def last_box(frames, *changes):
    return run(video_of(frames), AT_ONCE, *changes)[-1, 2:6]


MOVING = [[box(5 * f)] for f in range(10)]
SHRINKING = [[box(0, y=3 * f, h=120 - 6 * f)] for f in range(10)]
FADING = [[box(0, 0.95 - 0.03 * f)] for f in range(6)]
TWO_STAGE = {"association.passes": "two_stage"}

# Each case: the scene, the setting, and the last frame without and with it. Track 1 is the old one.
# fmt: off
CASES = {
    "nms drops the weaker of two boxes on one spot": (
        [[box(0), box(6, 0.8)]], {"detections.nms": 0.7}, {1: 0.9, 2: 0.8}, {1: 0.9}),
    "an unsure detector's better box starts a track, as 0.5² / 0.8 < 0.5; its clutter does not": (
        [[box(0, 0.5), box(300, 0.24)]], {"detections.usual_score": 0.8}, {}, {1: 0.5}),
    "oai starts no track on a matched one": (
        [*still(), [box(0), box(8, 0.8)]], {"oai.enabled": True}, {1: 0.9, 2: 0.8}, {1: 0.9}),
    "oai among newcomers keeps the best": (
        [[box(0, 0.8), box(8)]], {"oai": {"enabled": True, "among_new": True}},
        {1: 0.8, 2: 0.9}, {1: 0.9}),
    "a frozen height outlasts an occlusion": (
        [*SHRINKING, *[[]] * 15, [box(0, y=27, h=66)]], {"kalman.freeze_lost": "h"},
        {2: 0.9}, {1: 0.9}),
    "damping finds one who stopped while hidden": (
        [*MOVING, *[[]] * 15, [box(55)]], {"kalman.lost_damping": 0.7}, {2: 0.9}, {1: 0.9}),
    **{
        f"{name} bridges a jump past all overlap": (
            [*still(), [box(45)]], {"main": {"distance": name, "limit": 0.85}}, {2: 0.9}, {1: 0.9})
        for name in ("giou", "diou", "ciou", "biou", "bhmiou")
    },
    "mahalanobis refuses a jump that overlap allows": (
        [*still(), [box(20)]], {"main.distance": "mahalanobis"}, {1: 0.9}, {2: 0.9}),
    "so does its gate": (
        [*still(), [box(20)]], {"main.mahalanobis_gate": True}, {1: 0.9}, {2: 0.9}),
    **{
        f"{name} prefers the box at the same depth": (
            [*still(), [box(0, 0.5, y=16), box(10, 0.4)]], {"main": change}, {1: 0.5}, {1: 0.4})
        for name, change in [("hmiou", {"distance": "hmiou"}), ("depth_cost", {"depth_cost": 1}),
                             ("usual_depth_cost", {"usual_depth_cost": 1})]
    },
    **{
        f"{name} prefers the box that keeps the direction": (
            [*MOVING, [box(34, 0.5), box(68, 0.4)]], {f"main.{name}": weight}, {1: 0.5}, {1: 0.4})
        for name, weight in [("ocm", 0.2), ("rocm", 0.05)]
    },
    "confidence_cost follows a fading score": (
        [*FADING, [box(2, 0.3), box(-6, 0.7)]], {"main.confidence_cost": 1}, {1: 0.3}, {1: 0.7}),
    **{
        f"{name} prefers the surer detection": (
            [*still(), [box(4, 0.2), box(-6, 0.7)]], {f"main.{name}": value}, {1: 0.2}, {1: 0.7})
        for name, value in [("boost_confidence", 0.5), ("fuse_score", True), ("low_penalty", 0.2)]
    },
    "boost_shape prefers the same shape": (
        [*still(), [box(0, 0.5, h=60), box(7, 0.51)]], {"main.boost_shape": 0.5},
        {1: 0.5}, {1: 0.51}),
    "the observed box recovers one who stopped while hidden": (
        [*MOVING, *[[]] * 15, [box(45)]], {"main.track_box": "observed"}, {2: 0.9}, {1: 0.9}),
    "duo starts a track from a weak detection far from all": (
        [*still(), [box(0), box(300, 0.3)]], {"duo.enabled": True, "detections.high": 0.75},
        {1: 0.9}, {1: 0.9, 2: 0.7501}),
    "dlo raises a weak detection on a track": (
        [*still(), [box(0, 0.2)]], {"dlo.enabled": True}, {1: 0.2}, {1: 0.6}),
    "two stages serve the high detection first": (
        [*still(), [box(2, 0.3), box(-8, 0.65)]], TWO_STAGE, {1: 0.3}, {1: 0.65}),
    "combined matching is stricter with low detections": (
        [*still(), [box(18, 0.3)]], {"association.passes": "combined_matching"}, {1: 0.3}, {}),
    "high detections alone lose an occluded object": (
        [*still(), [box(0, 0.3)]], {"association.passes": "one_stage_boosttrack"}, {1: 0.3}, {}),
    "the cascade serves the freshest track first": (
        [[box(0), box(20)], [box(20)], [box(5)]], {"main.solver": "cascade"}, {1: 0.9}, {2: 0.9}),
    "rounds take the best pair, not the best total": (
        [[box(0), box(16)], [box(4, 0.5), box(-12, 0.4)]], {"main.solver": "rounds"},
        {1: 0.4, 2: 0.5}, {1: 0.5}),
    "an ambiguous detection is left alone": (
        [[box(0), box(20)], [box(9)]], {"main.ambiguity": 0.1}, {1: 0.9}, {}),
    "a lost track under a matched one ends": (
        [*still(), [box(0), box(6)], [box(0)], [box(0), box(6)]], {"lifecycle.duplicate_iou": 0.7},
        {1: 0.9, 2: 0.9}, {1: 0.9, 3: 0.9}),
    "a streak hides a track just found again": (
        [*still(), [], [box(0)]], {"output.min_streak": 3}, {1: 0.9}, {}),
    "coasting writes a missed frame": ([*still(), []], {"output.coast_frames": 1}, {}, {1: 0.9}),
}
# fmt: on


@pytest.mark.parametrize("case", CASES)
def test_scene(case):
    frames, change, without, with_it = CASES[case]
    assert last(frames) == pytest.approx(without)
    assert last(frames, change) == pytest.approx(with_it)


def test_thresholds_rise_again_once_a_sure_detection_shows_the_rest_was_clutter():
    frames = [*[[box(0, 0.22)]] * 50, [box(300)], [box(300), box(600, 0.44)]]
    assert last(frames, {"detections.usual_score": 0.8}) == {1: 0.9}


def test_the_first_update_by_hand():
    """SORT: P = 10 + 10000 + 1 and R = 1, so the centre moves 10011 / 10012 of the way.
    BoT-SORT at width 40: P = 4² + 2.5² + 2² and R = 2², so 26.25 / 30.25."""
    frames = [[box(0)], [box(20)]]
    assert last_box(frames)[0] == round(20 * 10011 / 10012, 2)
    assert last_box(frames, {"kalman.state": "xywh"})[0] == round(20 * 26.25 / 30.25, 2)


def test_cwku_and_nsa_trust_a_weak_detection_less():
    frames, xywh = [[box(0)], [box(20, 0.5)]], {"kalman.state": "xywh"}
    assert last_box(frames, xywh, {"cwku.enabled": True})[0] == round(10 * 26.25 / 30.25, 2)
    nsa = {"nsa": {"enabled": True, "scale": 100, "power": 1}}
    assert last_box(frames, xywh, nsa)[0] == round(20 * 26.25 / (26.25 + 50 * 4), 2)


def test_oru_leaves_the_filter_as_if_the_gap_had_been_seen():
    path = [*MOVING, *([box(45 + 2 * f)] for f in range(1, 7)), []]
    hidden, coast = [*path[:10], *[[]] * 5, *path[15:]], {"output.coast_frames": 1}
    assert (last_box(hidden, coast, {"oru.enabled": True}) == last_box(path, coast)).all()
    assert (last_box(hidden, coast) != last_box(path, coast)).any()


@pytest.mark.parametrize("state", ["xysr", "xyah", "xywh", "xyhr"])
def test_tracks_follow_a_jolt_of_the_camera(state):
    frames, warps = [*still(5), [box(100)]], np.tile(np.eye(2, 3), (6, 1, 1))
    warps[5, 0, 2] = 100
    change = {"kalman.state": state}
    assert last(frames, change) == {2: 0.9}
    assert last(frames, change, {"cmc.method": "gmc"}, warps={"gmc": warps}) == {1: 0.9}


@pytest.mark.parametrize("summation", SUMMATIONS[1:])
def test_appearance_tells_two_who_swap_places_apart(summation):
    frames = [[box(0), box(10)], [box(1, 0.5), box(9, 0.4)]]
    looks = np.array([RED, GREEN, GREEN, RED])
    assert last(frames) == {1: 0.5, 2: 0.4}
    assert last(frames, {"main.summation": summation}, embeddings=looks) == {1: 0.4, 2: 0.5}


def test_only_ungated_appearance_finds_one_far_away():
    frames, looks = [[box(0)], [box(500)]], np.array([RED, RED])
    for summation, identity in [("weighted_sum", 1), ("thresholded_weighted_sum", 2)]:
        assert last(frames, {"main.summation": summation}, embeddings=looks) == {identity: 0.9}


@pytest.mark.parametrize(
    ("features", "remembered"),
    [
        ({"update": "ema"}, False),
        ({"update": "bank", "bank_size": 50}, True),
        ({"update": "bank", "bank_size": 10}, False),
        ({"update": "dynamic"}, True),
    ],
)
def test_what_is_left_of_a_look_after_a_long_occlusion(features, remembered):
    """Thirty weak detections show the occluder; then the first look returns elsewhere."""
    frames = [[box(0)], *[[box(0, 0.3)]] * 30, [box(500)]]
    passes = [{"summation": "appearance_only", "limit": 0.2}, {}]
    changes = {"features": features, "association.passes": passes}
    tracks = last(frames, changes, embeddings=np.array([RED, *[BLUE] * 30, RED]))
    assert tracks == {1 if remembered else 2: 0.9}


@pytest.mark.parametrize(
    ("change", "frames_written"),
    [
        ({}, [2, 3]),
        ({"lifecycle.confirm_hits": 2}, [1, 2, 3]),
        ({"lifecycle.confirm_score": 0.85}, [0, 1, 2, 3]),
        ({"lifecycle.confirm_first_frame": True}, [0, 1, 2, 3]),
        ({"output.unconfirmed": True}, [0, 1, 2, 3]),
    ],
)
def test_when_a_track_is_first_written(change, frames_written):
    assert run(video_of(still(4)), change)[:, 0].tolist() == frames_written


def test_sorts_solver_keeps_to_the_gate_of_the_thresholded_sum():
    frames, looks = [[box(0)], [box(20)]], np.array([RED, RED])  # Their IoU is a third.
    for min_iou, identity in [(0.3, 1), (0.4, 2)]:
        main = {"solver": "reject", "summation": "thresholded_weighted_sum", "min_iou": min_iou}
        assert last(frames, {"main": main}, embeddings=looks) == {identity: 0.9}


def test_a_boost_reaches_the_prediction_when_the_distance_is_to_the_observed_box():
    frames = [*MOVING, *[[]] * 11, [box(105)]]
    assert last(frames, {"main.track_box": "observed"}) == {2: 0.9}
    assert last(frames, {"main": {"track_box": "observed", "boost_shape": 5}}) == {1: 0.9}
