"""Odd boxes, thresholds, classes and embeddings."""

import numpy as np
import pytest

from ablation.settings import load_preset
from tests.tracker.scenes import crowd, rows_of, run, video_of
from tests.tracker.settings import ONLINE, PRESETS
from tracker.config import Config
from tracker.engine import track
from tracker.errors import InputError

PERSON = (10, 20, 40, 80, 0.9)
AT_ONCE = {"lifecycle.confirm_hits": 1}


@pytest.mark.parametrize("state", ONLINE["kalman.state"].choices)
@pytest.mark.parametrize(
    "row",
    [(5, 5, 1, 1, 0.9), (-20, -40, 40, 80, 0.9), (10, 20, 40, 80, 1.0), (-35, 20, 160, 40, 0.9)],
    ids=["one pixel", "on the origin", "score 1", "a car"],
)
def test_a_still_box_is_one_track_for_ever(row, state):
    changes = {"kalman.state": state, "nsa.enabled": True, "main.mahalanobis_gate": True}
    rows = run(video_of([[row]] * 2000), AT_ONCE, changes)
    assert rows[:, 1:6].tolist() == [[1, *row[:4]]] * 2000


@pytest.mark.parametrize(
    ("lifecycle", "n_ids"),
    [
        ({"lost_frames": 30}, 2),
        ({"lost_frames": 20}, 2),
        ({"lost_frames": 19}, 3),
        ({"lost_seconds": 2.0}, 2),
        ({"lost_seconds": 1.0}, 3),
    ],
)
def test_a_miss_of_20_frames_at_10_frames_a_second(lifecycle, n_ids):
    both = [[PERSON, (200, 20, 40, 80, 0.9)]] * 5
    rows = run(video_of([*both, *[[PERSON]] * 20, *both], 10.0), {"lifecycle": lifecycle})
    assert set(rows[:, 1]) == set(range(1, n_ids + 1))


def test_a_score_on_a_threshold_is_not_above_it():
    def scores(score, change):
        return run(video_of([[PERSON], [(*PERSON[:4], score)]]), AT_ONCE, change)[:, 6].tolist()

    assert scores(0.1, {}) == [0.9]
    assert scores(0.6, {"association.passes": "one_stage_boosttrack"}) == [0.9]
    assert scores(0.6, {"association.passes": "two_stage"}) == [0.9, 0.6]  # It is low, not lost.
    assert scores(0.7, {"start.score": 0.9}) == []


def test_a_cost_on_the_limit_matches_only_in_sorts_solver():
    video = video_of([[(0, 0, 40, 80, 0.9)], [(0, 0, 20, 80, 0.9)]])
    changes = {"main.limit": 0.5, "kalman.state": "xywh"}
    assert run(video, AT_ONCE, changes)[:, 1].tolist() == [1, 2]
    assert run(video, AT_ONCE, changes, {"main.solver": "reject"})[:, 1].tolist() == [1, 1]


def test_two_classes_on_one_spot_are_two_tracks():
    frames = [[(*PERSON, 1), (*PERSON, 2)], [(*PERSON, 2), (*PERSON, 1)]] * 5
    overlap_rules = {"oai": {"enabled": True, "among_new": True}, "lifecycle.duplicate_iou": 0.5}
    rows = run(video_of(frames), AT_ONCE, overlap_rules, {"association.classes": "within"})
    assert rows[:, [1, 7]].tolist() == [[1, 1], [2, 2]] * 10


def test_each_box_keeps_its_embedding_through_every_filter():
    """Boxes change places and rows; a weak one, a flat one and a duplicate are left out."""
    rng, frames, looks = np.random.default_rng(0), [], []
    for _ in range(10):
        a, b, c = rng.permutation(3) * 100
        rows = [(a, 0, 40, 80, 0.2), (b, 0, 40, 80, 0.9), (c, 0, 40, 80, 0.8)]
        rows += [(b + 1, 0, 40, 80, 0.85), (a, 0, 0, 80, 0.95)]
        order = rng.permutation(5)
        frames.append([rows[i] for i in order])
        looks += list(np.eye(5)[order])
    changes = {"detections.floor": 0.5, "main.summation": "appearance_only"}
    rows = run(video_of(frames, embeddings=np.array(looks)), AT_ONCE, changes)
    assert len(rows) == 20
    assert sorted(score for _, score in set(zip(rows[:, 1], rows[:, 6], strict=True))) == [0.8, 0.9]


@pytest.mark.parametrize("preset", PRESETS)
def test_nothing_in_gives_nothing_out(preset):
    for n in (0, 3):
        warps = dict.fromkeys(["gmc", "ecc"], np.tile(np.eye(2, 3), (n, 1, 1)))
        video = video_of([[]] * n, embeddings=np.empty((0, 4)), warps=warps)
        tracks = track(video, load_preset(preset))
        assert (len(tracks), tracks.n_frames) == (0, n)


def test_one_run_leaves_nothing_for_the_next():
    first = run(crowd(1), {"detections.nms": 0.5})
    run(crowd(2), {"detections.nms": 0.5})
    run(crowd(1), {"detections.nms": 0.9})
    assert np.array_equal(run(crowd(1), {"detections.nms": 0.5}), first)
    assert first[:, 1].min() == 1


@pytest.mark.parametrize("preset", PRESETS)
def test_a_missing_input_names_overrides_that_run_without_it(preset):
    config, video = load_preset(preset).online(), video_of([[PERSON]] * 5)
    if config.needs():
        with pytest.raises(InputError, match="run without: ") as error:
            track(video, config)
        pairs = (pair.split("=") for pair in str(error.value).split("without: ")[1].split())
        config = config.replace({k: float(v) if v[0].isdigit() else v for k, v in pairs})
    assert rows_of(track(video, config))[-1, :6].tolist() == [4, 1, *PERSON[:4]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kalman.stat": "xywh"}, "kalman.state"),
        ({"kalman": {"state": "xywz"}}, "xywh"),
        ({"main.limit": 1.5}, "main.limit is 1.5; expected a number, 0 to 1"),
        ({"main.limit": float("nan")}, "main.limit is nan"),
        ({"main.limit": "0.5"}, "expected a number"),
        ({"main.limit": True}, "expected a number"),
        ({"main.limit": None}, "expected a number"),
        ({"oai.enabled": 1}, "oai.enabled"),
        ({"lifecycle.confirm_hits": 2.5}, "whole number"),
        ({"association.passes": "two_stages"}, "two_stage"),
        ({"association.passes": []}, "a name or a list of passes"),
        ({"association.passes": [{"limt": 0.5}]}, "limit"),
        ({"association.passes": [{"tracks": ["lots"]}]}, "lost"),
        ({"association.passes": [{"joins_next": True}]}, "joins_next needs"),
    ],
    ids=str,
)
def test_a_wrong_setting_says_what_would_be_right(changes, message):
    with pytest.raises(InputError, match=message):
        Config(changes)


def test_equal_settings_have_one_key_however_they_are_written():
    config = Config({"lifecycle.confirm_hits": 2, "main.limit": 1.0, "oai.max_iou": 0.3})
    assert config.key == Config({"main": {"limit": 1}, "lifecycle": {"confirm_hits": 2.0}}).key
    assert config.key == Config(config.nested()).key != Config().key
