"""Whole outputs against a plain tracker with dense filters, dense costs and SciPy's solver."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ablation.settings import load_preset
from tests.tracker.plain.tracker import plain_track
from tests.tracker.scenes import crowd, rows_of, run, same
from tests.tracker.settings import ONLINE, PRESETS, random_changes, values_of
from tracker.config import Config
from tracker.engine import track
from tracker.passes import COST

SIZES = [(30, 90), (5, 200), (8, 25)]
SURROUNDINGS = [
    {},
    {"association.passes": "two_stage"},
    {"main.summation": "weighted_sum", "main.limit": 0.4},
    {"main.summation": "appearance_only", "main.limit": 0.15},
    {"main.distance": "giou", "main.limit": 0.9},
]
# The other slots are the main one's code with other values; the random settings vary them too.
KEYS = [k for k in ONLINE if not k.startswith(("low.", "unconfirmed.")) or k.endswith(".limit")]
CHANGES = [(key, value) for key in KEYS for value in values_of(key)[1:]]


def assert_as_plain(video, changes):
    assert same(run(video, changes), plain_track(video, Config(changes))), changes


def can_tie(changes):
    """SORT's solver lets terms lift a similarity past 1, where every geometric mean is 0."""
    passes = Config(changes).passes
    return any((p["solver"], p["summation"]) == ("reject", "geometric_mean") for p in passes)


def contexts_of(key):
    """Settings beside which this one may act: few at first, then with each neighbour's choices."""
    component = key.split(".")[0]
    neighbours = [k for k in ONLINE if k.startswith(f"{component}.") and k != key]
    for own in [{}, *({k: value} for k in neighbours for value in ONLINE[k].choices[1:])]:
        yield from (around | own for around in SURROUNDINGS if key not in around)


@pytest.mark.parametrize(("key", "value"), CHANGES)
def test_each_setting_changes_some_scene_as_its_formula_says(key, value):
    for context in contexts_of(key):
        changes = context | {key: value}
        for seed in range(8 if Config(changes) != Config(context) else 0):
            video = crowd(seed, n_frames=14)
            if not same(run(video, changes), run(video, context)):
                return assert_as_plain(video, changes)
    return pytest.fail("it changed no scene")


@pytest.mark.parametrize("method", ["none", "gmc"])
@pytest.mark.parametrize("state", ONLINE["kalman.state"].choices)
def test_each_state_is_the_textbook_filter(state, method):
    video = crowd(3, n_objects=2, n_frames=60)
    assert_as_plain(video, {"kalman.state": state, "cmc.method": method, "output.coast_frames": 5})


@pytest.mark.parametrize("preset", PRESETS)
def test_presets(preset):
    assert_as_plain(crowd(1, n_frames=14), load_preset(preset).online().effective())


@pytest.mark.parametrize("seed", range(12))
def test_random_settings(seed):
    assert_as_plain(crowd(seed, n_frames=12, sizes=SIZES[seed % 3]), random_changes(seed))


@pytest.mark.slow
@pytest.mark.parametrize("first", range(12, 312, 50))
def test_many_random_settings(first):
    for seed in range(first, first + 50):
        if not can_tie(random_changes(seed)):
            test_random_settings(seed)


def test_settings_outside_the_key_do_nothing():
    """The plain tracker reads every value, so it would show one that is wrongly left out."""
    video = crowd(2, n_frames=12)
    for preset in ("sort", "deepsort", "bytetrack"):
        config = load_preset(preset)
        idle = {key: values_of(key)[-1] for key in ONLINE.keys() - config.effective().keys()}
        idle.pop("association.fuse_unconfirmed", None)  # Idle only while it agrees with the pass.
        assert idle
        assert config.replace(idle).key == config.key
        assert same(plain_track(video, config.replace(idle)), rows_of(track(video, config)))


def random_cost(seed):
    """A main cost with a few terms, at any limit, for tracks that meet it from their start."""
    rng = np.random.default_rng(seed)
    cost = {name: rng.choice(COST[name].choices).item() for name in ("distance", "track_box")}
    cost |= {"summation": rng.choice(COST["summation"].choices).item(), "limit": rng.random()}
    for name, parameter in COST.items():
        if name not in cost and rng.random() < 0.15:
            cost[name] = (
                rng.choice(parameter.choices).item()
                if parameter.choices
                else parameter.bounds[1] * rng.random() ** 3
            )
    state = rng.choice(ONLINE["kalman.state"].choices).item()
    return {"main": cost, "kalman.state": state, "lifecycle.confirm_hits": 1}


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 400), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_skipping_pairs_out_of_reach_loses_no_match(seeds):
    for seed in seeds:
        if not can_tie(changes := random_cost(seed)):
            assert_as_plain(crowd(seed, 4, 10, sizes=SIZES[seed % 3]), changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"main": {"distance": "mahalanobis", "boost_confidence": 3, "limit": 0.7}},
        {"main": {"boost_mahalanobis": 4, "limit": 0.6}, "kalman.state": "xywh"},
        {"main": {"track_box": "observed", "boost_shape": 5, "limit": 0.9}},
        {"main": {"track_box": "observed", "summation": "gated_minimum", "min_iou": 0}},
        {"main": {"solver": "reject", "confidence_cost": 1, "ambiguity": 0.9}},
        {"association.passes": "combined_matching", "low.solver": "reject"},
        {"association.passes": "combined_matching", "main.solver": "reject"},
        {"association.passes": "two_stage", "main.confidence_cost": 2, "low.confidence_cost": 1},
        {"oru": {"enabled": True, "twice": True}, "nsa.enabled": True, "kalman.state": "xyah"},
    ],
    ids=str,
)
def test_awkward_combinations(changes):
    for seed in range(2):
        video = crowd(seed, 4, 14, sizes=SIZES[2 * seed])
        assert_as_plain(video, changes | {"lifecycle.confirm_hits": 1})


@pytest.mark.slow
def test_uncompiled_kernels_index_within_bounds():
    chosen = "test_presets or test_random or awkward or outnumber or (grows and deepsort)"
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).parent, "-k", chosen]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
