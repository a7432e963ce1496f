import itertools
from collections import Counter
from dataclasses import replace

import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ablation.settings import find, load_preset
from ablation.tune.axis import Choice, Interval
from ablation.tune.folds import make_folds
from ablation.tune.plan import Request
from ablation.tune.space_reader import build_space
from tracker.errors import InputError


def space_of(*overrides, preset="bytetrack", provided=()):
    request = Request(find("preset", preset), "random", None).read(overrides)
    return build_space(load_preset(preset).replace(request.fixed), request.axes, set(provided))


def draws(space, count):
    return list(itertools.islice(space.random(seed=1), count))


def test_the_default_space_is_the_thresholds_that_act():
    thresholds = {"main.limit", "detections.high", "start.score"}
    by_frames = space_of("lifecycle.lost_frames=30").base
    assert set(space_of("lifecycle.lost_frames=null").axes) == {
        *thresholds,
        "lifecycle.lost_seconds",
    }
    axes = Request(find("preset", "bytetrack"), "random", None).read([]).axes
    assert set(build_space(by_frames, axes, set()).axes) == {*thresholds, "lifecycle.lost_frames"}
    assert "detections.high" not in space_of("association.passes=one_stage").axes


def test_sweeps_mean_the_same_on_the_command_line_and_in_a_file(tmp_path):
    sweeps = {
        "kalman.state": ("xyah,'xywh'", Choice(("xyah", "xywh"))),
        "kalman.size_noise": ("tag(log,interval(0.1,4))", Interval(0.1, 4, log=True)),
        "main.limit": ("range(0.5,0.75,0.1)", Choice((0.5, 0.6, 0.7))),
        "lifecycle.lost_frames": ("interval(5,60)", Interval(5, 60, whole=True)),
    }
    expected = {key: axis for key, (_, axis) in sweeps.items()}
    assert space_of(*(f"{key}={text}" for key, (text, _) in sweeps.items())).axes == expected
    path = tmp_path / "mine (é).yaml"
    path.write_text("".join(f"{key}: {text}\n" for key, (text, _) in sweeps.items()))
    assert space_of(f"space={path}").axes == expected


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("main.limt=interval(0,1)", "did you mean 'main.limit'"),
        ("main.limit=interval(0.5,2)", "main.limit is 2"),
        ("main.limit=interval(0.9,0.5)", "low < high"),
        ("main.limit=tag(log,interval(0,1))", "0 < low"),
        ("lifecycle.lost_frames=range(0,1000000000)", "10,000 values"),
        ("kalman.state=interval(0,1)", "list its values"),
        ("kalman.state=xywh,xyaw", "did you mean"),
        ("cwku.threshold=0.5,0.6", "cannot act"),
        ("cmc.method=none,gmc", "needs gmc"),
        ("space=jiont", "did you mean 'joint'"),
        ("fold=3", "did you mean 'folds'"),
        ("folds=-1", "whole number"),
        ("seed=1,2", "one value"),
    ],
)
def test_a_bad_space_is_refused_with_the_cause(override, message):
    with pytest.raises(InputError, match=message):
        space_of(override)


def test_random_points_cover_the_space_evenly_and_a_longer_search_extends_a_shorter():
    space = space_of("lifecycle.confirm_hits=interval(1,4)", "main.limit=interval(0.5,0.9)")
    points = draws(space, 4000)
    assert points[:10] == draws(space, 10)
    hits = Counter(point["lifecycle.confirm_hits"] for point in points)
    assert hits == pytest.approx(dict.fromkeys([1, 2, 3, 4], 1000), abs=100)
    limits = sorted(point["main.limit"] for point in points)
    assert limits[::1333] == pytest.approx([0.5, 0.633, 0.767, 0.9], abs=0.015)


def test_a_grid_has_each_distinct_tracker_once():
    grid = space_of("cwku.enabled=false,true", "cwku.threshold=0.5,0.6").grid(100)
    assert [list(point.values()) for point in grid] == [[False], [True, 0.5], [True, 0.6]]


def test_a_grid_spreads_its_budget_over_the_intervals():
    space = space_of("main.limit=interval(0.5,0.9)", "kalman.state=xyah,xywh")
    assert sorted(point["main.limit"] for point in space.grid(7)) == [0.5, 0.5, 0.7, 0.7, 0.9, 0.9]
    with pytest.raises(InputError, match="--trials is 1"):
        space.grid(1)


def test_the_joint_space_is_online_and_uses_only_the_inputs_at_hand():
    space = space_of("space=joint", provided={"gmc"})
    assert space.axes["cmc.method"] == Choice(("none", "gmc"))
    assert not [key for key in space.axes if key.startswith(("post.", "features."))]
    assert 0.25 < sum(point["main.ocm"] == 0 for point in draws(space, 500)) / 500 < 0.42
    wider = space_of("space=joint,offline", provided={"embeddings"}).axes
    assert {"features.momentum", "post.fill", "post.fill_gap_frames"} <= set(wider)


def test_optuna_is_asked_for_every_setting_that_acts_and_none_that_is_switched_off():
    space = space_of("space=joint", provided={"embeddings"})
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(20):
        point = space.suggest(study.ask())
        assert space.base.replace(point).effective().keys() & space.axes.keys() <= point.keys()
        assert ("cwku.threshold" in point) == point["cwku.enabled"]


@given(sizes=st.lists(st.integers(1, 4), min_size=1, max_size=3), count=st.integers(2, 6))
def test_folds_hold_out_each_sequence_once_and_never_all(dance, sizes, count):
    datasets = [
        replace(dance, name=str(i), sequences=dance.sequences[:n]) for i, n in enumerate(sizes)
    ]
    folds = make_folds(datasets, count, [])
    every = [(each.name, sequence.name) for each in datasets for sequence in each.sequences]
    assert len(folds) == (min(count, len(every)) if len(every) > 1 else 0)
    assert all(0 < len(fold) < len(every) for fold in folds)
    assert not folds or sorted(itertools.chain(*folds)) == sorted(every)


def test_a_group_stays_in_one_fold(dance):
    folds = make_folds([dance], 5, [["*-01", "*-04"]])
    assert sorted(sorted(name[-2:] for _, name in fold) for fold in folds) == [
        ["01", "04"],
        ["02"],
        ["03"],
    ]
    for groups, message in ([["sim-dance-1"]], "did you mean"), ([["*"], ["*1"]], "two groups"):
        with pytest.raises(InputError, match=message):
            make_folds([dance], 5, groups)
