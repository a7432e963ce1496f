import warnings

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from tests.postprocess.pieces import process, rows_of, straight
from tests.scoring.scenes import boxes, random_scene


def wandering(n, seed, missing=0.0):
    """One track's frames (from 1) and boxes, with detector-like noise."""
    rng = np.random.default_rng(seed)
    frames = 1 + np.cumsum(1 + (rng.random(n) < missing) * rng.integers(30, 400, n))
    drift = np.cumsum(np.cumsum(rng.normal(0, 0.01, (n, 4)), axis=0), axis=0) * [1, 1, 0.1, 0.1]
    return frames, np.array([1500, 700, 80, 200]) + drift + rng.normal(0, 2, (n, 4))


def smoothed(frames, xywh, **post):
    return process([[f, 1, *box] for f, box in zip(frames, xywh, strict=True)], **post).xywh


def test_fills_a_gap_on_a_line_and_nothing_between_tracks():
    rows = straight(1, [1, *range(5, 10)]) + straight(2, range(12, 18))
    assert rows_of(process(rows, fill="li")) == straight(1, range(1, 10)) + rows[6:]


@pytest.mark.parametrize(
    ("method", "longest", "post"),
    [("li", 19, {}), ("gsi", 19, {}), ("gbi", 29, {}), ("gbi", 4, {"fill_gap_frames": 5})],
)
def test_the_gap_limit_is_exclusive(method, longest, post):
    for gap, added in ((longest, longest - 1), (longest + 1, 0)):
        rows = straight(1, [*range(1, 7), 6 + gap])
        assert len(process(rows, fill=method, **post)) == len(rows) + added


def test_li_alone_leaves_tracks_of_five_boxes():
    rows = straight(1, [1, 2, 3, 4, 8])
    assert [len(process(rows, fill=method)) for method in ("li", "gsi", "gbi")] == [5, 8, 8]


def test_a_filled_box_has_the_latest_class():
    rows = [[*row, 0.9, 3 if row[0] < 5 else 4] for row in straight(1, [1, 2, 3, 6, 7, 8])]
    assert process(rows, fill="li").classes.tolist() == [3, 3, 3, 3, 3, 4, 4, 4]


@pytest.mark.parametrize("missing", [0, 0.02])
@pytest.mark.parametrize(
    ("n", "tau"),
    [*((n, 10) for n in (1, 2, 7, 40, 300, 600, 850, 880, 890, 1100)), (60, 5), (500, 100)],
)
def test_gsi_equals_scikit_learn(n, tau, missing):
    frames, xywh = wandering(n, n, missing)
    scale = np.clip(tau * np.log(tau**3 / n), 1 / tau, tau**2)
    with warnings.catch_warnings(action="ignore"):
        model = GaussianProcessRegressor(RBF(scale, "fixed")).fit(frames[:, None], xywh)
    expected = model.predict(frames[:, None])
    assert smoothed(frames, xywh, fill="gsi", gsi_tau=tau) == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize(("n", "missing"), [(1, 0), (5, 0), (6, 0), (37, 0.1), (400, 0)])
def test_gbi_equals_scikit_learn(n, missing):
    frames, xywh = wandering(n, n, missing)
    model = GradientBoostingRegressor(n_estimators=115, learning_rate=0.065, min_samples_split=6)
    expected = [model.fit(frames[:, None], column).predict(frames[:, None]) for column in xywh.T]
    assert pytest.approx(np.array(expected), abs=0.0051) == smoothed(frames, xywh, fill="gbi").T


@pytest.mark.parametrize("tau", [1, 10, 100])
@pytest.mark.parametrize("n", [3, 500, 20_000])
def test_gsi_keeps_a_still_box_far_from_the_origin(n, tau):
    xywh = np.tile([7000.0, -4000.0, 1.0, 1.0], (n, 1))
    found = smoothed(np.arange(1, n + 1), xywh, fill="gsi", gsi_tau=tau)
    assert np.abs(found - xywh).max() < 0.1


@pytest.mark.parametrize("link", ["none", "motion"])
@pytest.mark.parametrize("fill", ["li", "gsi", "gbi"])
def test_output_is_rounded_finite_and_has_each_id_once_in_a_frame(link, fill):
    for seed in range(30):
        tracks = random_scene(seed)[1]
        found = process(tracks, link=link, fill=fill, label="majority")
        assert len(set(zip(found.frames, found.ids, strict=True))) == len(found) >= len(tracks)
        assert np.array_equal(found.xywh, found.xywh.round(2))
        in_two_calls = process(process(tracks, link=link), fill=fill, label="majority")
        assert rows_of(in_two_calls) == rows_of(found)


def test_nothing_asked_returns_the_input():
    tracks = boxes(straight(1, [1, 5]))
    assert process(tracks) is tracks


def test_majority_is_by_summed_score_and_ties_go_to_the_lowest_class():
    votes = {2**40: [(0.3, 1), (0.3, 1), (0.9, 5)], 7: [(0.1, 4), (0.2, 4), (0.3, 2)]}
    rows = [[f + 1, k, 0, 0, 5, 5, *vote] for k in votes for f, vote in enumerate(votes[k])]
    assert process(rows, label="majority").classes.tolist() == [5, 2] * 3
