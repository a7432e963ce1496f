from itertools import pairwise

import numpy as np
import pytest

from tests.postprocess.pieces import process, rows_of, straight
from tracker.errors import InputError
from tracker.postprocess import aflink


def constant_model(doubt):
    """Weights that give every pair the same answer."""
    shapes = {"hidden": (2, 1), "output": (1, 2)}
    for branch in aflink.BRANCHES:
        shapes |= {f"{branch}.{k}": (3, 7, 1) for k in range(4)} | {f"{branch}.fusion": (3, 1)}
    weights = {f"{name}.weight": np.zeros(shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": np.zeros(1) for name in shapes}
    return weights | {"output.bias": np.log([doubt, 1 - doubt])}


def ids_after(rows, doubt=0.01, **post):
    return set(process(rows, constant_model(doubt), **post).ids.tolist())


def test_motion_keeps_two_objects_apart_that_cross_while_hidden():
    before, after = range(1, 16), range(26, 40)
    rightwards, leftwards = {"speed": 10}, {"speed": -10, "x": 410}
    first = straight(1, before, **rightwards) + straight(2, before, **leftwards)
    rows = first + straight(3, after, **leftwards) + straight(4, after, **rightwards)
    expected = first + straight(2, after, **leftwards) + straight(1, after, **rightwards)
    assert sorted(rows_of(process(rows, link="motion"))) == sorted(expected)


def test_motion_cost_is_one_minus_the_iou_after_the_gap():
    rows = straight(1, range(1, 10)) + straight(2, range(15, 25), y=60)  # IoU 1/3
    assert ids_after(rows, link="motion", link_limit=0.66) == {1, 2}
    assert ids_after(rows, link="motion", link_limit=0.67) == {1}


@pytest.mark.parametrize("link", ["motion", "aflink"])
def test_a_chain_takes_its_earliest_id(link):
    spans = zip((9, 2**40, 4, 1, 6), pairwise(range(1, 200, 35)), strict=True)
    rows = [row for k, (a, b) in spans for row in straight(k, range(a, b - 2), speed=1)]
    assert ids_after(rows, link=link) == {9}


@pytest.mark.parametrize("link", ["motion", "aflink"])
def test_classes_stay_apart_only_when_tracked_apart(link):
    rows = [[*row, 1, row[1]] for row in straight(1, [1, 2, 3]) + straight(2, [5, 6, 7])]
    assert ids_after(rows, link=link, classes="within") == {1, 2}
    assert ids_after(rows, link=link) == {1}


@pytest.mark.parametrize(
    ("gap", "distance", "doubt", "linked"),
    [(29, 75, 0.049, True), (30, 0, 0.01, False), (5, 75.1, 0.01, False), (5, 0, 0.051, False)],
)
def test_aflink_limits(gap, distance, doubt, linked):
    rows = straight(1, [1, 2], speed=0) + straight(2, [2 + gap, 3 + gap], speed=0, x=distance)
    assert ids_after(rows, doubt, link="aflink") == ({1} if linked else {1, 2})


def test_the_earlier_piece_keeps_a_shared_frame():
    rows = straight(1, [1, 2, 3]) + straight(2, [3, 4], y=25)
    found = process(rows, constant_model(0.01), link="aflink")
    assert rows_of(found) == straight(1, [1, 2, 3]) + straight(1, [4], y=25)


def test_single_boxes_in_one_frame_are_not_linked_in_a_loop():
    assert ids_after(straight(1, [1]) + straight(2, [1]), link="aflink") == {1, 2}


@pytest.mark.parametrize("weights", [None, {"other": np.zeros(3)}])
def test_missing_or_foreign_weights_name_the_command(weights):
    with pytest.raises(InputError, match="prepare aflink"):
        process(straight(1, [1]) + straight(2, [3]), weights, link="aflink")


def test_windows_are_padded_away_from_the_gap():
    points = np.arange(1.0, 51)[:, None] * np.ones(3)
    short, long = np.array([[0], [2]]), np.array([[10], [50]])
    earlier, later = aflink.windows(points, tuple(short), tuple(long))[0, ..., 0].tolist()
    assert (earlier, later) == ([0] * 28 + [1, 2], list(range(11, 41)))
    earlier, later = aflink.windows(points, tuple(long), tuple(short))[0, ..., 0].tolist()
    assert (earlier, later) == (list(range(21, 51)), [1, 2] + [0] * 28)
