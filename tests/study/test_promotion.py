import csv
from collections import defaultdict
from importlib import resources

import pytest

from ablation.study.promotion import Contender, choose, promote
from ablation.study.protocol import load_protocol

KEPT = {
    "kalman_state": "xywh",
    "oai": "oai",
    "kalman_update": "cwku_0.7",
    "basic_parameters": "nms0.8_act2_lost_fps",
    "cmc": "gmc",
    "distance": None,
    "extra_distance": "smb_conf0.75",
    "distance_tricks": None,
    "summation": "weighted_sum",
    "association": "two_stage",
    "score_fusion": None,
    "post_processing": "gsi",
}


@pytest.fixture(scope="module")
def published():
    steps = defaultdict(lambda: defaultdict(list))
    with (resources.files("results") / "survey.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            steps[row["step_name"]][row["variant"]].append(row)
    return steps


def contenders(variants):
    return [
        Contender(name, {row["dataset"]: float(row["HOTA"]) for row in rows})
        for name, rows in variants.items()
    ]


@pytest.mark.parametrize("rule", ["no_harm", "survey"])
def test_the_published_scores_give_the_published_choices(published, rule):
    chosen = {}
    for step in KEPT:
        incumbent, *others = contenders(published[step])
        assert published[step][incumbent.name][0]["incumbent"] == "yes"
        chosen[step] = promote(rule, incumbent.scores, others)
    assert chosen == KEPT | ({"extra_distance": None} if rule == "survey" else {})


def test_a_choice_takes_the_best_mean_where_the_survey_took_ema(published):
    assert choose(contenders(published["feature_update"])) == "bank_50"


def test_the_default_study_has_every_published_row_in_order(published):
    ours = {s.name: (s.table, [v.name for v in s.variants]) for s in load_protocol().steps}
    theirs = {
        step: (int(next(iter(variants.values()))[0]["table"]), list(variants))
        for step, variants in published.items()
        if step != "final"
    }
    assert list(ours.items()) == list(theirs.items())


def test_the_surveys_rule_works_at_full_precision_and_no_harm_at_two_decimals():
    incumbent = {"A": 50.0, "B": 60.0}
    barely = [Contender("x", {"A": 50.0001, "B": 60.0001})]
    tied = [Contender("x", {"A": 49.9999, "B": 61.0})]
    assert [promote("survey", incumbent, rows) for rows in (barely, tied)] == ["x", None]
    assert [promote("no_harm", incumbent, rows) for rows in (barely, tied)] == [None, "x"]


def test_of_equals_the_first_wins():
    rows = [Contender(name, {"A": 51.0}, "helps") for name in "ba"]
    assert promote("survey", {"A": 50.0}, rows) == promote("significant", {"A": 50.0}, rows) == "b"
    assert choose(rows) == "b"
