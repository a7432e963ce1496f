import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ablation.complexity.measures import describe, squash
from ablation.complexity.ranking import agreement
from ablation.data.sequence import Dataset, Sequence
from tests.data import folders
from tracker.boxes import Boxes, Video
from tracker.errors import InputError


def sequence(rows, name="s", visibility=None):
    """Rows are (frame from 0, id, left, top, width, height[, flag, class]), in frame order."""
    table = np.array([(*row, 1, 1)[:8] for row in rows], float)
    frames, ids, flags, classes = table[:, [0, 1, 6, 7]].T
    truth = Boxes.from_rows(int(frames.max()) + 1, frames, table[:, 2:6], ids, flags, classes)
    seen = None if visibility is None else np.array(visibility, float)
    return Sequence(name, Video(truth), truth, {}, image_size=(1000, 1000), visibility=seen)


def measures(rows, rules="plain", visibility=None, **options):
    return describe(Dataset("d", (sequence(rows, "s", visibility),), rules), **options)["s"]


A, B, C = (0, 1, 101, 101, 40, 100), (0, 2, 121, 151, 40, 200), (0, 3, 111, 171, 20, 60)


@pytest.mark.parametrize(
    ("rows", "source", "expected"),
    [([A, B], "boxes", 0.125), ([A, B], "flat", 0.1875), ([A, B, C], "boxes", 0.275)],
)
def test_ocom_of_scenes_worked_by_hand(rows, source, expected):
    assert measures(rows, occlusion=source)["OCOM"] == pytest.approx(expected)


@given(st.lists(st.tuples(*[st.integers(1, 12)] * 4), min_size=1, max_size=9), st.booleans())
def test_ocom_equals_a_count_of_pixels(boxes, flat):
    masks = np.zeros((len(boxes), 25, 25), bool)
    for mask, (x, y, w, h) in zip(masks, boxes, strict=True):
        mask[y : y + h, x : x + w] = True
    bottoms, levels = np.array([y + h for _, y, _, h in boxes]), []
    for i, mask in enumerate(masks):
        others = np.arange(len(boxes)) != i if flat else bottoms > bottoms[i]
        levels.append(masks[others].any(axis=0)[mask].mean())
    rows = [(0, i, *box) for i, box in enumerate(boxes)]
    found = measures(rows, occlusion="flat" if flat else "boxes")["OCOM"]
    assert found == pytest.approx(np.mean(levels))


@pytest.mark.parametrize(
    ("sides", "offsets", "error", "mcom"),
    [
        ([20], [0], 0, 0),
        ([20] * 5, [0] * 5, 0, 0),
        ([20] * 2, [0, 10], 0, 0),
        ([20] * 5, [0, 10, 20, 30, 40], 0.2, 0.354226),
        ([20] * 5, [0, 10, 0, 10, 0], 0.6, 0.585384),
        ([10, 20, 40, 50], [0, 10, 30, 30], 0.225, 0.377238),
    ],
)
def test_mcom_of_tracks_worked_by_hand(sides, offsets, error, mcom):
    steps = enumerate(zip(sides, offsets, strict=True))
    found = measures([(f, 1, 300 + x - s / 2, 300 - s / 2, s, s) for f, (s, x) in steps])
    assert (found["motion_error"], found["MCOM"]) == pytest.approx((error, mcom), abs=1e-6)
    assert squash(1) == pytest.approx(0.690653, abs=1e-6)


def test_gap_safe_motion_ignores_the_jump_over_a_gap():
    rows = [(f, 1, 10 + 10 * f, 10, 20, 20) for f in (0, 1, 2, 9, 10, 11)]
    assert measures(rows)["MCOM"] > 0.5
    assert measures(rows, gap_safe=True)["MCOM"] == 0
    assert measures(rows[:2], gap_safe=True)["MCOM"] is None


def test_rows_that_do_not_count_hide_nothing():
    unscored, car, outside = (*B, 0, 1), (*B, 1, 3), (0, 4, 2000, 10, 40, 100)
    assert measures([A, unscored, outside])["OCOM"] == measures([A, car], "MOT17")["OCOM"] == 0
    assert measures([A, car])["OCOM"] == 0.125
    assert [measures([outside])[key] for key in ("OCOM", "MCOM", "tracks")] == [None, None, 0]


@pytest.mark.parametrize(
    ("column", "source", "ocom"),
    [([0.2, 1], "visibility", 0.4), ([1, 1], "boxes", 0.125), ([-1, 0.5], "boxes", 0.125)],
)
def test_column_nine_is_used_only_where_it_is_a_visibility(column, source, ocom):
    found = measures([A, B], visibility=column)
    assert (found["occlusion_from"], found["OCOM"]) == (source, pytest.approx(ocom))


def test_all_sequences_share_one_source_of_occlusion():
    dataset = Dataset("d", (sequence([A, B], "seen", [0.2, 1]), sequence([A, B], "bare")))
    assert [each["OCOM"] for each in describe(dataset).values()] == [0.125, 0.125]
    with pytest.raises(InputError, match="bare: column 9"):
        describe(dataset, "visibility")


def test_ranking_by_hand_and_against_scipy():
    perfect = agreement([1, 2, None, 3], [90, 50, 70, 10])
    expected = {"n": 3, "spearman": -1, "p": 1 / 3, "footrule": 0, "normalised_footrule": 0}
    assert perfect == pytest.approx(expected)
    assert agreement([1, 2, 3, 4], [1, 2, 3, 4])["normalised_footrule"] == 1
    tied, hota = [1, 1, 2, 5, 3], [50, 40, 45, 20, 20]
    assert agreement(tied, hota)["spearman"] == pytest.approx(stats.spearmanr(tied, hota)[0])
    assert agreement([1, 2], [2, 1]) is agreement([1, 1, 1], [1, 2, 3]) is None


# Frames, boxes, tracks, OCOM from visibility and from boxes, MCOM and its gap-safe variant.
# MCOM and OCOM from visibility equal the output of the authors' code.
REFERENCE = {
    "MOT17-02": (600, 18581, 62, 0.613537, 0.558194, 0.031576, 0.031616),
    "MOT17-04": (1050, 47557, 83, 0.430914, 0.197525, 0.024659, 0.024563),
    "MOT17-05": (837, 6917, 133, 0.531617, 0.454643, 0.104391, 0.101744),
    "MOT17-09": (525, 5325, 26, 0.393975, 0.327101, 0.029426, 0.028765),
    "MOT17-10": (654, 12836, 57, 0.309253, 0.222164, 0.082212, 0.080622),
    "MOT17-11": (900, 9436, 75, 0.429418, 0.352181, 0.039533, 0.037467),
    "MOT17-13": (750, 11642, 110, 0.345053, 0.190985, 0.149656, 0.147536),
    "MOT20-01": (429, 19870, 74, 0.523018, 0.419995, 0.033121, 0.032631),
    "dancetrack0004": (1203, 4586, 4, None, 0.265367, 0.103296, 0.100042),
    "dancetrack0005": (1203, 4739, 4, None, 0.203880, 0.089621, 0.088043),
    "dancetrack0007": (1203, 9471, 8, None, 0.233274, 0.081467, 0.080321),
    "dancetrack0010": (1203, 7029, 6, None, 0.180530, 0.091445, 0.090024),
    "dancetrack0014": (1203, 12655, 12, None, 0.377666, 0.114749, 0.103647),
    "dancetrack0018": (503, 2935, 8, None, 0.525696, 0.068798, 0.059643),
    "dancetrack0019": (2402, 16504, 7, None, 0.197230, 0.129798, 0.127165),
    "dancetrack0025": (803, 7079, 9, None, 0.232472, 0.114068, 0.112173),
    "dancetrack0026": (302, 3993, 19, None, 0.401005, 0.172591, 0.133941),
    "dancetrack0030": (1263, 7572, 6, None, 0.237187, 0.096166, 0.096125),
    "dancetrack0034": (923, 11142, 14, None, 0.407917, 0.096289, 0.086654),
    "dancetrack0035": (703, 5263, 8, None, 0.280281, 0.129457, 0.124422),
    "dancetrack0041": (1003, 16738, 22, None, 0.301918, 0.132579, 0.119432),
    "dancetrack0043": (183, 1675, 14, None, 0.618857, 0.105141, 0.078388),
    "dancetrack0047": (1203, 9410, 8, None, 0.366258, 0.083929, 0.080704),
    "dancetrack0058": (1601, 11050, 7, None, 0.206107, 0.077152, 0.076573),
    "dancetrack0063": (1000, 7614, 8, None, 0.220164, 0.097046, 0.094947),
    "dancetrack0065": (702, 3505, 5, None, 0.100617, 0.138786, 0.138750),
    "dancetrack0073": (703, 8470, 14, None, 0.646840, 0.086905, 0.085308),
    "dancetrack0077": (1203, 10827, 9, None, 0.219345, 0.066621, 0.066684),
    "dancetrack0079": (1202, 14523, 18, None, 0.279588, 0.103857, 0.103739),
    "dancetrack0081": (984, 18809, 20, None, 0.274559, 0.123185, 0.119538),
    "dancetrack0090": (1004, 13142, 14, None, 0.503883, 0.095919, 0.087859),
    "dancetrack0094": (603, 11749, 25, None, 0.436661, 0.108332, 0.087925),
    "dancetrack0097": (1203, 4668, 4, None, 0.182191, 0.080470, 0.078712),
    "PETS09-S2L1": (795, 4476, 19, None, 0.028969, 0.071910, 0.069411),
    "TUD-Campus": (71, 359, 8, None, 0.287889, 0.139645, 0.142119),
    "TUD-Stadtmitte": (179, 1156, 10, None, 0.120874, 0.030854, 0.030356),
}


@pytest.mark.parametrize(
    ("dataset", "count"), [("MOT17", 7), ("MOT20", 1), ("MOT15", 3), ("DanceTrack", 25)]
)
def test_real_sequences_give_the_reference_values(shared_data, motablate, dataset, count):
    command = ("complexity", "--data", shared_data, "--dataset", dataset, "--json")
    default = json.loads(motablate(*command).out)
    other = json.loads(motablate(*command, "--occlusion", "boxes", "--gap-safe").out)["sequences"]
    assert len(other) == count
    for name, found in default["sequences"].items():
        frames, boxes, tracks, visible, covered, mcom, gap_safe = REFERENCE[name]
        assert (found["tracks"], found["density"]) == (tracks, boxes / frames)
        values = found["OCOM"], found["MCOM"], other[name]["OCOM"], other[name]["MCOM"]
        assert values == pytest.approx((visible or covered, mcom, covered, gap_safe), abs=1e-6)
        assert found["VCOM"] is found["MOTCOM"] is default["combined"]["MOTCOM"] is None


def test_real_results_give_the_reference_ranking(shared_data, motablate):
    results = shared_data / "results/DanceTrack/ocsort"
    command = ("complexity", "--data", shared_data, "--dataset", "DanceTrack", "--results", results)
    ranking = json.loads(motablate(*command, "--json").out)["ranking"]
    expected = {
        "tracks": (-0.2987, 170), "density": (-0.3269, 166), "OCOM": (-0.2569, 174),
        "MCOM": (-0.4015, 156),
    }  # fmt: skip
    for key, values in expected.items():
        assert (ranking[key]["spearman"], ranking[key]["footrule"]) == pytest.approx(
            values, abs=1e-4
        )
    assert ranking["MCOM"]["p"] == pytest.approx(0.047, abs=0.005)
    table = motablate(*command).out
    assert "-0.402" in table
    assert max(map(len, table.splitlines())) <= 100


def test_one_sequence_gets_its_hota_and_no_ranking(tmp_path, motablate):
    folders.sequence(tmp_path / "own/a")
    results = folders.write(tmp_path / "results", {"a.txt": folders.RESULTS})
    out = motablate("complexity", "--data", tmp_path / "own", "--results", results).out
    assert ("81.01" in out, "it takes three sequences" in out) == (True, True)
