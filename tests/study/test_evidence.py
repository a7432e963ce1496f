import numpy as np
import pytest
from scipy import stats

from ablation.study import evidence
from ablation.study.search import Entry
from tests.study.synthetic import (
    IDLE,
    NOISE,
    WEIGHTS,
    World,
    coverage,
    search_in,
    share_promoted,
    step_of,
    taken,
    vectors_of,
)
from tracker.config import Config


def test_on_equal_sequences_the_interval_is_the_paired_t_interval():
    gains = np.array([0.03, -0.01, 0.05, 0.02, 0.04])  # Small, so that pooling is nearly a mean.
    runs, reference = (vectors_of([100] * 5, 60 + each) for each in (gains, 0 * gains))
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    assert evidence.jackknife_interval(runs, reference, 5) == pytest.approx(expected, abs=1e-4)


def test_noise_is_the_standard_deviation_of_the_paired_gain_on_fresh_jitter():
    world = World(0, (100,), gain=1.0)
    result = taken(world, step_of())["variants"][1]["results"]["A"]
    reruns = [trial for trial in world.asked if trial.jitter]
    incumbent, variant = np.reshape([world.scores(trial)[0] for trial in reruns], (2, 6))
    assert [trial.jitter for trial in reruns] == [2, 3, 4, 5, 6, 7] * 2
    assert result["noise"] == pytest.approx(np.std(variant - incumbent, ddof=1))
    assert result["rerun_gain"] == pytest.approx(np.mean(variant - incumbent))


@pytest.mark.parametrize("shared", [False, True])
def test_held_out_thresholds_never_see_their_own_sequence(shared):
    class Rigged(World):
        """On one sequence of A, a corner of the grid that is otherwise poor is perfect."""

        def scores(self, trial):
            scores = super().scores(trial)
            corner = (trial.config["main.limit"], trial.config["start.score"]) == (0.65, 0.5)
            scores[1] += 40 * (corner and trial.dataset.name == "A")
            return scores

    plain, rigged = (
        search_in(kind(0, WEIGHTS[7]), "AB", shared=shared)
        .tune([Entry(dict.fromkeys("AB", Config()))])[0]
        .tuned["A"]
        for kind in (World, Rigged)
    )
    assert plain.best != rigged.best == 0
    assert np.array_equal(rigged.held_out[1], plain.held_out[1])
    assert np.array_equal(rigged.held_out[0], rigged.grid[0].vectors[0])  # The others fall for it.


@pytest.mark.parametrize(
    ("boxes", "has_interval", "has_held_out"),
    [
        ((47557, 6917, 5325), False, False),
        ((100,), False, False),
        ((100, 100), False, True),
        ((100, 100, 100), True, True),
    ],
)
def test_too_few_sequences_by_weight_give_null(boxes, has_interval, has_held_out):
    row = taken(World(0, boxes, gain=5.0), step_of())["variants"][1]
    result = row["results"]["A"]
    assert (result["interval"] is not None) == has_interval
    assert (result["held_out_gain"] is not None) == has_held_out
    assert row["verdict"] == "helps"


@pytest.mark.parametrize(
    ("datasets", "expected"),
    [
        ([("helps", 1), ("within noise", -0.1)], "helps"),
        ([("helps", 0.2), ("within noise", -1)], "mixed"),
        ([("helps", 3), ("hurts", -1)], "mixed"),
        ([("helps", 3), ("mixed", -1)], "mixed"),
        ([("helps", 3), ("mixed", 1)], "helps"),
        ([("mixed", 1), ("within noise", 0.1)], "mixed"),
        ([("hurts", -1), ("inert", 0)], "hurts"),
        ([("within noise", 1), ("inert", 0)], "within noise"),
        ([("inert", 0), ("inert", 0)], "inert"),
        ([(None, None)], None),
    ],
)
def test_the_verdict_over_datasets(datasets, expected):
    results = [{"verdict": v, "rerun_gain": gain, "gain": gain} for v, gain in datasets]
    assert evidence.overall_verdict(results) == expected


def test_a_row_whose_printed_gains_average_below_zero_is_not_said_to_help():
    results = [
        {"verdict": "helps", "rerun_gain": 1.0, "gain": 0.65},
        {"verdict": "within noise", "rerun_gain": -0.3, "gain": -0.85},
    ]
    assert evidence.overall_verdict(results) == "mixed"


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [((2, 7, 12), "helps"), ((-2, -7, -12), "hurts"), ((-4, 7, 12), "mixed")],
)
def test_a_large_gain_whose_interval_spans_zero_is_not_called_noise(gains, verdict):
    world = World(0, (100, 100, 100), gain=np.array(gains))
    row = taken(world, step_of())["variants"][1]
    low, high = row["results"]["A"]["interval"]
    assert low < 0 < high
    assert row["verdict"] == verdict


def test_the_bar_rises_with_the_number_of_comparisons():
    assert evidence.bar(1, 6, 1) == pytest.approx(1 + 2.015 / 6**0.5, abs=1e-3)
    assert evidence.bar(1, 6, 10) == pytest.approx(1 + 4.032 / 6**0.5, abs=1e-3)


def test_a_clear_gain_is_found_and_noise_is_not():
    assert share_promoted(20, 7) == 0
    assert share_promoted(20, 7, gain=5 * NOISE) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("sequences", WEIGHTS)
class TestCalibration:
    def test_noise_is_rarely_called_helpful(self, sequences):
        assert share_promoted(200, sequences) <= 0.05
        assert share_promoted(200, sequences, lasting=0.5) <= 0.05

    def test_nor_is_any_of_many_noise_variants(self, sequences):
        assert share_promoted(100, sequences, variants=8) <= 0.05

    def test_five_times_the_noise_is_found(self, sequences):
        assert share_promoted(200, sequences, gain=5 * NOISE) >= 0.9

    def test_intervals_cover_the_true_gain(self, sequences):
        covered = coverage(200, sequences, spread=1.5)
        assert np.isnan(covered) if sequences == 2 else covered >= 0.92  # 95% less two errors


@pytest.mark.slow
def test_a_parameter_that_only_adds_noise_does_not_raise_the_chance_of_promotion():
    """Were its 8 values part of the grid, the variant would win about 8 times in 9."""
    own = {IDLE: [2.0 + each for each in range(8)]}
    assert share_promoted(400, 2, rule="survey", own=own) == pytest.approx(0.5, abs=0.06)
