"""`Tracker.update`, frame by frame, against the whole-sequence call."""

import tracemalloc

import numpy as np
import pytest

from ablation.settings import load_preset
from tests.tracker.plain.tracker import plain_track
from tests.tracker.scenes import crowd, rows_of, same
from tests.tracker.settings import PRESETS, random_changes
from tracker.boxes import Video
from tracker.config import Config
from tracker.engine import track
from tracker.errors import InputError
from tracker.online import Tracker

BOX = [10, 20, 50, 100]


def frame_by_frame(video, config):
    tracker, found, rows = Tracker(config, video.frame_rate), video.detections, []
    for frame in range(found.n_frames):
        here = slice(*found.offsets[frame : frame + 2])
        xy, wh = np.hsplit(found.xywh[here], 2)
        out = tracker.update(
            np.hstack([xy, xy + wh]),
            found.scores[here],
            found.classes[here],
            embeddings=video.embeddings[here],
            warp=video.warps.get(config["cmc.method"], video.warps["gmc"])[frame],
        )
        xy, corner = np.hsplit(out.xyxy, 2)
        columns = np.full(len(xy), frame), out.ids, xy, corner - xy, out.scores, out.classes
        rows.append(np.column_stack(columns))
    return np.concatenate(rows)


def assert_online_equals_whole(video, config):
    whole = rows_of(track(video, config))
    assert len(whole)
    np.testing.assert_allclose(frame_by_frame(video, config), whole, rtol=0, atol=1e-9)


def only(video, keep):
    return Video(
        video.detections.where(keep), video.frame_rate, video.embeddings[keep], video.warps
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_online_equals_whole_as_memory_grows(preset):
    """Frames go from empty to well over the 64 detections that there is room for at first."""
    video = crowd(0, n_objects=200, n_frames=12, field=1500)
    found = video.detections
    place = np.arange(len(found)) - found.offsets[found.frames]
    assert_online_equals_whole(
        only(video, place < 2 * found.frames**2), load_preset(preset).online()
    )


def test_tracks_may_far_outnumber_detections():
    """Nothing matches and nothing ends, so both the tracks and their output outgrow their room."""
    video = crowd(0, n_frames=50)
    changes = {"lifecycle": {"confirm_hits": 1, "lost_frames": 99}, "output.coast_frames": 99}
    config = Config(changes | {"main.limit": 0.0, "start.score": 0.0})
    assert_online_equals_whole(video, config)
    short = only(video, video.detections.frames < 6)
    assert same(rows_of(track(short, config)), plain_track(short, config))


@pytest.mark.parametrize("seed", range(20))
def test_the_past_ignores_later_frames(seed):
    video, config = crowd(seed), Config(random_changes(seed))
    whole = rows_of(track(video, config))
    early = rows_of(track(only(video, video.detections.frames < 10), config))
    assert np.array_equal(whole[whole[:, 0] < 10], early[early[:, 0] < 10])


def test_rows_point_at_the_given_detections():
    tracker = Tracker(Config({"lifecycle.confirm_hits": 1, "output.coast_frames": 1}))
    assert tracker.update([[0, 0, 9, 9], BOX], [0.05, 0.9]).rows.tolist() == [1]
    assert tracker.update([], []).rows.tolist() == [-1]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"xyxy": [BOX[:3]]}, r"expected \(n, 4\)"),
        ({"xyxy": [[0, 0, np.nan, 9]]}, "finite corners"),
        ({"scores": [90]}, "score from 0 to 1"),
        ({"classes": [1, 2]}, r"classes \(2,\)"),
        ({"warp": None}, "pass warp="),
        ({"warp": np.eye(3)}, "2×3"),
        ({"embeddings": None}, "main.summation=spatial_only"),
        ({"embeddings": [[1, 0, 0]]}, r"expected \(1, 2\)"),
        ({"embeddings": [[np.inf, 0]]}, "not finite"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(wrong, message):
    tracker = Tracker(Config({"cmc.method": "gmc", "main.summation": "weighted_sum"}))
    good = {"xyxy": [BOX], "scores": [0.9], "embeddings": [[3, 4]], "warp": np.eye(2, 3)}
    tracker.update(**good)
    with pytest.raises(InputError, match=message):
        tracker.update(**good | wrong)
    assert [tracker.update(**good).ids.tolist() for _ in range(2)] == [[], [1]]


def test_post_processing_is_refused():
    with pytest.raises(InputError, match="whole sequence"):
        Tracker(Config({"post.fill": "li"}))


@pytest.mark.parametrize("n_frames", [2000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_memory_stays_flat_on_an_endless_stream(n_frames):
    """Ten objects at a time, each for 20 frames, and each lot in another place."""
    tracker, boxes = Tracker(Config()), BOX + np.outer(np.arange(10), [100, 0, 100, 0])
    lots, scores = [boxes + np.array([0, 200, 0, 200]) * lot for lot in range(5)], np.full(10, 0.9)
    for frame in range(n_frames):
        if frame == 200:
            tracemalloc.start()
        out = tracker.update(lots[frame // 20 % 5], scores)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert out.ids.max() == n_frames // 2
    assert peak < 50_000
