"""The search and the step loop, on scores that are known."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ablation.study import checks
from ablation.study.grid import Axis, edges
from ablation.study.protocol import load_protocol
from ablation.study.search import Entry
from ablation.study.steps import Step, Variant
from ablation.study.walk import StudyFailed, tuned_or_fail
from tests.study.synthetic import (
    IDLE,
    KNOB,
    World,
    dataset_of,
    search_in,
    step_of,
    taken,
    walk_in,
)
from tracker.config import Config

BOXES = (100, 100, 100)
LADDER = {"main.limit": Axis(tuple(np.arange(1, 20) / 20), 5, ("main.",))}


class Scripted(World):
    """`gain` is a function of the trial, and there is no luck."""

    def scores(self, trial):
        return np.full(len(self.boxes), 50.0 + self.gain(trial))


def rows(record):
    return {row["name"]: row for row in record["variants"]}


def test_every_point_is_run_once_and_own_parameters_only_on_the_jittered_copy():
    world = World(0, BOXES)
    record = taken(world, step_of(own={IDLE: [2.0, 3.0, 4.0]}))
    mine = [trial for trial in world.asked if trial.config[KNOB] == 2]
    grid = Counter(trial.config.key for trial in mine if not trial.jitter and not trial.full)
    assert (len(grid), set(grid.values())) == (30, {1})
    assert {trial.config[IDLE] for trial in mine if trial.jitter == 1} == {2, 3, 4}
    settled = rows(record)["v0"]["results"]["A"]["params"][IDLE]
    assert {trial.config[IDLE] for trial in mine if trial.jitter != 1} == {settled}


def test_the_window_follows_the_scale_of_the_cost():
    best = {"iou": 0.8, "giou": 0.4}
    world = Scripted(
        0, BOXES, lambda t: -20 * abs(t.config["main.limit"] - best[t.config["main.distance"]])
    )
    step = Step("s", "", (Variant("giou", "", {"main.distance": "giou"}),))
    record = walk_in(search_in(world, axes=LADDER)).take(step).record
    found = [row["results"]["A"] for row in record["variants"]]
    assert [(r["params"], r["trials"], r["edge"]) for r in found] == [
        ({"main.limit": 0.8}, 5, []),
        ({"main.limit": 0.4}, 5, []),
    ]
    assert record["incumbent"] == "incumbent"


def test_a_gentle_slope_takes_the_window_to_its_top_and_a_plateau_to_its_middle():
    axis = load_protocol().axes["start.score"]
    scan = np.array(axis.scan())
    assert axis.window(axis.centre(scan, -0.5 * scan)) == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert axis.window(axis.centre(scan, -30.0 * (scan > 0.95))) == [0.3, 0.4, 0.5, 0.6, 0.7]


def test_an_edge_is_flagged_only_if_it_beats_the_inside():
    axes = {"a": [1, 2, 3], "b": [1, 2, 3]}
    assert edges(axes, [0, 0, 0, 0, 1, 2, 0, 0, 0]) == ["b"]
    assert edges(axes, [0, 0, 0, 0, 2, 2, 0, 0, 0]) == []


def test_start_thresholds_suit_a_detector_with_low_scores():
    axis = load_protocol().axes["start.score"]

    def suited(scores):
        video = SimpleNamespace(detections=SimpleNamespace(scores=scores))
        return axis.suited_to([SimpleNamespace(sequences=[SimpleNamespace(video=video)])]).ladder

    assert suited(np.linspace(0.05, 0.97, 100)) == axis.ladder
    low = suited(np.linspace(0.12, 0.3, 100))
    assert len(low) == len(axis.ladder) and 0.11 < low[0] < 0.12 < low[-1] < 0.3
    assert suited(np.ones(10)) == (0.9999,)


def test_shared_tuning_takes_one_point_and_training_sequences_pick_it():
    peaks = {"A": 0.5, "B": 0.7, "train": 0.3}
    world = Scripted(
        0, BOXES, lambda t: -100 * (t.config["main.limit"] - peaks[t.dataset.name]) ** 2
    )

    def limits(**options):
        search = search_in(world, "AB", LADDER, **options)
        [found] = search.tune([Entry(dict.fromkeys("AB", Config()))])
        return [tuned.config["main.limit"] for tuned in found.tuned.values()]

    assert limits() == [0.5, 0.7]
    assert limits(shared=True) == [0.6, 0.6]
    world.asked.clear()
    assert limits(training=dict.fromkeys("AB", dataset_of("train", 3))) == [0.3, 0.3]
    assert {t.config["main.limit"] for t in world.asked if t.dataset.name != "train"} == {0.3}


def test_a_variant_with_one_failed_trial_is_never_promoted():
    def breaks(trial):
        return trial.config[KNOB] == 2 and trial.dataset.name == "B" and trial.jitter == 3

    record = taken(World(0, BOXES, gain=5.0, breaks=breaks), step_of(2), "survey", "AB")
    failed = rows(record)["v0"]
    assert (failed["status"], failed["results"], record["promoted"]) == ("failed", {}, "v1")
    assert failed["reason"] == "a trial on B failed: RuntimeError: broken"


def test_a_baseline_that_fails_ends_the_study():
    search = search_in(World(0, BOXES, breaks=lambda trial: True))
    with pytest.raises(StudyFailed, match="broken"):
        tuned_or_fail(search, Entry({"A": Config()}), "it")


def test_a_dataset_that_is_left_out_keeps_its_tracker():
    walk = walk_in(search_in(World(0, BOXES, gain=5.0), "AB"), "survey")
    step = Step("s", "", (Variant("v", "", {KNOB: 2.0}, not_on={"B": "because"}),))
    record = walk.take(step).record
    assert (record["promoted"], list(rows(record)["v"]["results"])) == ("v", ["A"])
    assert [tuned.config[KNOB] for tuned in walk.tracker.values()] == [2, 1]


def test_the_papers_path_takes_its_choice_and_says_when_it_has_left():
    world = Scripted(0, BOXES, lambda t: -abs(t.config[KNOB] - {"A": 2, "B": 3}[t.dataset.name]))
    walk = walk_in(search_in(world, "AB"), follow_paper=True, on_paper_path=True)
    gmc = Step("cmc", "", (Variant("gmc", "", {"cmc.method": "gmc"}),), table=4, paper=("gmc",))
    first, second, third = (
        walk.take(step).record
        for step in (replace(step_of(2), table=3, paper=("v0", "v1")), gmc, replace(gmc, table=5))
    )
    assert first["promoted_by_dataset"] == {"A": "v0", "B": "v1"}
    assert (second["promoted"], rows(second)["gmc"]["status"]) == (None, "not_run")
    assert [each["on_paper_path"] for each in (first, second, third)] == [True, True, False]


def test_a_choice_keeps_its_keys_and_drops_its_context():
    world = Scripted(0, BOXES, lambda t: t.config["cwku.threshold"] * t.config["cwku.enabled"])
    walk = walk_in(search_in(world))
    before = walk.tracker["A"]
    variants = tuple(Variant(f"at{each}", "", {"cwku.threshold": each}) for each in (0.2, 0.9))
    record = walk.take(Step("s", "", variants, "choose", context={"cwku.enabled": True})).record
    after = walk.tracker["A"]
    assert (record["incumbent"], record["promoted"]) == (None, "at0.9")
    assert (after.config["cwku.threshold"], after.config["cwku.enabled"]) == (0.9, False)
    assert after.outcome is before.outcome


def test_removal_finds_a_promotion_that_a_later_one_made_useless():
    world = Scripted(0, BOXES, lambda t: max(t.config["oai.enabled"], 3 * t.config["oru.enabled"]))
    walk = walk_in(search_in(world))
    steps = [Step(n, "", (Variant(n, "", {f"{n}.enabled": True}),)) for n in ("oai", "oru")]
    baseline, walked = walk.tracker, [walk.take(step) for step in steps]
    promotions = [checks.Promotion.of(each) for each in walked]
    found = checks.removals(walk.search, promotions, walk.tracker, walk.tracker)
    assert [each["results"]["A"]["gain"] for each, _ in found] == pytest.approx([0, 2])
    assert [each["verdict"] for each, _ in found] == ["within noise", "helps"]
    again = replace(walk, tracker=baseline)
    order = checks.walk_again(again, steps[::-1], [each.record for each in walked])
    assert order["holds"] == {"oai": False, "oru": True}


def test_other_orders_differ_and_keep_what_must_follow():
    steps = load_protocol().steps
    orders = [[step.name for step in order] for order in checks.other_orders(steps, 10, 0)]
    assert len({tuple(order) for order in orders}) == 10
    for order in orders:
        assert order[-1] == "post_processing"
        assert order.index("feature_update") < order.index("summation")
    assert len(checks.other_orders(steps[:2], 10, 0)) == 1


def test_no_step_can_undo_another_and_each_variant_sets_all_of_its_steps_keys():
    owners = Counter()
    for step in load_protocol().steps:
        assert len({frozenset(variant.overrides) for variant in step.variants}) == 1
        owners.update({key for each in step.variants for key in (*each.overrides, *each.own)})
    assert set(owners.values()) == {1}


def test_a_removal_takes_out_only_its_own_promotion_and_skips_a_replaced_one():
    worth = {"xyah": 1, "xbwh": 2, "li": 4, "motion": 8}
    keys = "kalman.state", "post.fill", "post.link"
    world = Scripted(0, BOXES, lambda t: sum(worth.get(t.config[key], 0) for key in keys))
    walk = walk_in(search_in(world))
    changes = {
        "xyah": {"kalman.state": "xyah"},
        "xbwh": {"kalman.state": "xbwh"},
        "li": {"post.fill": "li", "post.link": "none"},
        "motion": {"post.link": "motion"},
    }
    walked = [walk.take(Step(n, "", (Variant(n, "", each),))) for n, each in changes.items()]
    promotions = [checks.Promotion.of(each) for each in walked]
    found = checks.removals(walk.search, promotions, walk.tracker, walk.tracker)
    gains = {each["variant"]: each["results"]["A"]["gain"] for each, _ in found}
    assert gains == pytest.approx({"xbwh": 1, "li": 4, "motion": 8})


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    whole = taken(World(0, BOXES), step_of(3))
    monkeypatch.setattr("ablation.study.search.BATCH", 7)
    assert taken(World(0, BOXES), step_of(3)) == whole
