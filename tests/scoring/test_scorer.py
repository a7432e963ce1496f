from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from trackeval import metrics as families

from ablation.scoring import matching
from ablation.scoring.counts import Counts, hota_of, pool
from ablation.scoring.oracle import trackeval_counts, trackeval_results
from ablation.scoring.rules import DISTRACTORS
from ablation.scoring.scorer import Scorer
from tests.scoring.scenes import BASE_TRACKS, BASE_TRUTH, boxes, random_scene, read
from tracker.errors import InputError


def score(truth, tracks, rules="MOT17", view=()):
    truth = boxes(truth)
    return Scorer(truth, rules, view).score(boxes(tracks, truth.n_frames), full=True)


def assert_equals_trackeval(counts, results):
    """Against TrackEval's own final numbers, so that `metrics` is checked too."""
    for name, value in counts.metrics().items():
        if isinstance(value, int):
            assert value == results[name], name
        else:
            unit = 1 if name in ("MOTP_sum", "FP_per_frame") else 100
            assert value == pytest.approx(unit * np.mean(results[name]), abs=1e-8), name


def test_every_metric_of_trackeval_is_reported():
    results = trackeval_results(boxes(BASE_TRUTH), boxes(BASE_TRACKS), "MOT17")
    unsummarised = {"HOTA_TP", "HOTA_FN", "HOTA_FP", "Frames"}  # Not in its summary either.
    assert set(score(BASE_TRUTH, BASE_TRACKS).metrics()) == set(results) - unsummarised


@pytest.mark.parametrize(
    ("truth", "tracks", "expected"),
    [
        (
            BASE_TRUTH,
            BASE_TRACKS,
            {"HOTA": 81.009, "DetA": 87.5, "AssA": 75, "MOTA": 75, "IDF1": 80},
        ),
        (BASE_TRUTH, [], {"HOTA": 0, "LocA": 100, "CLR_FN": 8}),
        (BASE_TRUTH, [*BASE_TRACKS, [3, 9, 400, 20, 0, 80]], {"HOTA": 76.376}),
        ([[*row, row[1] == 1] for row in BASE_TRUTH], BASE_TRACKS, {"HOTA": 75.593, "MOTA": 25}),
        (
            BASE_TRUTH + [[f, 3, 400, 20, 40, 80, 0, 7] for f in range(1, 5)],
            BASE_TRACKS + [[f, 9, 400, 20, 40, 80] for f in range(1, 5)],
            {"HOTA": 81.009, "Dets": 7, "IDs": 3},
        ),
    ],
    ids=["base", "no tracks", "flat box", "unscored truth", "distractor"],
)
def test_small_scenes(truth, tracks, expected):
    found = score(truth, tracks).metrics()
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("rules", DISTRACTORS)
def test_equals_trackeval_on_scenes_full_of_ties(rules, monkeypatch):
    first = 100 * list(DISTRACTORS).index(rules)
    ties, dense = [], matching.dense
    monkeypatch.setattr(matching, "dense", lambda *args: ties.append(1) or dense(*args))
    for seed in range(first, first + 100):
        truth, tracks = random_scene(seed)
        counts = Scorer(truth, rules).score(tracks, full=True)
        assert_equals_trackeval(counts, trackeval_results(truth, tracks, rules))
    assert len(ties) > 10


def test_equals_trackeval_in_crowds_that_outgrow_the_first_workspace():
    for seed in range(12):
        truth, tracks = random_scene(seed, most_ids=150, span=30)
        counts = Scorer(truth, "MOT20").score(tracks, full=True)
        assert_equals_trackeval(counts, trackeval_results(truth, tracks, "MOT20"))


@pytest.mark.parametrize("seed", [74, 174, 213, 222])
def test_equals_trackeval_where_a_tie_turns_on_the_order_of_additions(seed):
    truth, tracks = random_scene(seed, most_ids=25, span=2)
    counts = Scorer(truth, "plain").score(tracks, full=True)
    assert_equals_trackeval(counts, trackeval_results(truth, tracks, "plain"))


def test_equals_trackeval_where_every_box_overlaps_every_other():
    rng = np.random.default_rng(0)
    rows = [[f, k, 0, 0, 50, 50, 1, 7 if k < 3 else 1] for f in range(1, 6) for k in range(60)]
    truth, tracks = (replace(b := boxes(rows), xywh=b.xywh + rng.random((300, 4))) for _ in "ab")
    with ThreadPoolExecutor(1) as fresh:  # A new thread starts with the smallest workspace.
        counts = fresh.submit(Scorer(truth, "MOT17").score, tracks, True).result()
    assert_equals_trackeval(counts, trackeval_results(truth, tracks, "MOT17"))


def test_row_order_breaks_a_tie_as_in_trackeval():
    truth = [[f, 1, 0, 0, 10, 10] for f in (1, 2)]
    twins = [[f, k, 0, 0, 10, 10] for f in (1, 2) for k in (1, 2)]
    assert score(truth, twins).hota == pytest.approx(100 * 0.5**0.5)
    assert score(truth, [*twins[:2], *twins[:1:-1]]).hota == pytest.approx(100 * (1 / 6) ** 0.5)


def test_pooling_equals_trackeval():
    scenes = [random_scene(seed) for seed in range(30)]
    results = dict(enumerate(trackeval_results(*scene, "MOT17") for scene in scenes))
    quiet, combined = {"PRINT_CONFIG": False}, {}
    for family in (families.HOTA, families.CLEAR, families.Identity, families.Count):
        combined |= family(quiet).combine_sequences(results)
    each = [Scorer(truth, "MOT17").score(tracks, full=True) for truth, tracks in scenes]
    assert_equals_trackeval(pool(each), combined)


@pytest.mark.parametrize("view", [(), (2,), (1, 2, 3, 4)])
def test_every_form_of_counts_gives_the_same_hota(view):
    scenes = [random_scene(seed) for seed in range(8)]
    full = [Scorer(truth, "plain", view).score(tracks, full=True) for truth, tracks in scenes]
    short = [Scorer(truth, "plain", view).score(tracks) for truth, tracks in scenes]
    expected = [counts.metrics()["HOTA"] for counts in full]
    assert short == [counts.hota_only() for counts in full]
    assert not short[0].full and "MOTA" not in short[0].metrics()
    assert full[0] + short[1] == short[0] + short[1]
    assert Counts.of_classes(full[0].classes()) == full[0]
    for each in (full, short):
        assert hota_of(np.stack([counts.vector for counts in each])) == pytest.approx(expected)
    for scene, counts in zip(scenes, full, strict=True):
        assert trackeval_counts(*scene, "plain", view).vector == pytest.approx(counts.vector)


def test_a_class_without_truth_is_left_out_of_the_mean():
    truth = [[f, 1, 0, 0, 10, 10, 1, 1] for f in range(1, 11)]
    tracks = [[f, 1, 0, 0, 10, 10, 1, 1 + (f > 7)] for f in range(1, 11)]
    counts = score(truth, tracks, "plain", (1, 2))
    assert counts.hota == pytest.approx(70)
    assert counts.classes()[1].metrics()["CLR_FP"] == 3
    assert score(truth, tracks, "plain").hota == pytest.approx(100)


def test_huge_ids_score_like_small_ones():
    truth, tracks = boxes(BASE_TRUTH), boxes(BASE_TRACKS)
    huge = [replace(each, ids=each.ids << 40) for each in (truth, tracks)]
    assert Scorer(huge[0], "plain").score(huge[1], True) == score(BASE_TRUTH, BASE_TRACKS)


def test_a_new_id_for_every_box_needs_no_table_of_all_pairs():
    rows = [[k // 10 + 1, k, 50 * (k % 10), 0, 40, 40] for k in range(100_000)]
    found = score(rows, rows).metrics()
    assert (found["HOTA"], found["IDF1"], found["IDs"]) == (100, 100, 100_000)


def test_threads_share_one_scorer():
    truth, tracks = random_scene(3, most_ids=150, span=30)
    trials = [tracks.where(tracks.ids % k > 0) for k in range(2, 26)]
    expected = [Scorer(truth, "MOT17").score(each, True) for each in trials]
    scorer = Scorer(truth, "MOT17")
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda each: scorer.score(each, True), trials)) == expected


def test_refuses_a_frame_beyond_its_limit():
    crowd = [[1, k, 50 * k, 0, 40, 40] for k in range(2**16 + 1)]
    with pytest.raises(InputError, match="65,537 boxes"):
        score(crowd[:1], crowd)


@pytest.mark.parametrize(
    ("dataset", "tracker"),
    [
        ("MOT15", "devkit_example"),
        ("MOT20", "fairmot"),
        pytest.param("MOT17", "mpntrack", marks=pytest.mark.slow),
        pytest.param("DanceTrack", "ocsort", marks=pytest.mark.slow),
    ],
)
def test_equals_trackeval_on_real_results(shared_data, dataset, tracker):
    files = sorted((shared_data / "results" / dataset / tracker).glob("*.txt"))
    assert files
    for file in files:
        truth = read(shared_data / dataset / file.stem / "gt" / "gt.txt")
        tracks = read(file, truth.n_frames)
        counts = Scorer(truth, dataset).score(tracks, full=True)
        assert_equals_trackeval(counts, trackeval_results(truth, tracks, dataset))
