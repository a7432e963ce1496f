"""`data check`, and the guard against detections that do not belong to their truth."""

import pytest

from ablation.data.load import load_dataset
from ablation.data.usable import require_usable
from tests.data.folders import RESULTS, TRUTH, sequence, still, write
from tracker.errors import InputError


def test_every_problem_is_listed_at_once(tmp_path, motablate):
    sequence(tmp_path / "a", TRUTH.replace("2,1,20", "9,1,20").replace("3,1,30", "3,1,nan"))
    write(
        tmp_path / "a", {"det/e.txt": RESULTS.replace("0.9", "90"), "cmc/gmc.txt": "0 1 0 0 0 1 0"}
    )
    write(sequence(tmp_path / "b", TRUTH * 2), {"seqinfo.ini": "[Sequence]\nseqLength=x"})
    sequence(tmp_path / "c", detections=RESULTS + "1,-1,0,0,0,9,1,-1,-1,-1")
    done = motablate("data", "check", "--data", tmp_path)
    assert (done.code, done.err) == (2, "error: 6 problems to mend\n")
    places = ["gt.txt:2:", "gt.txt:3:", "e.txt: scores", "gmc.txt: 1 lines", "is 'x'", "gt.txt:9:"]
    assert [place for place in [*places, "d.txt:8: left out"] if place not in done.out] == []


def test_sound_data_gets_its_statistics_and_steps(tmp_path, motablate):
    warps = "".join(f"{i} 1 0 0 0 1 0\n" for i in range(4))
    write(sequence(tmp_path / "[bold]a"), {"cmc/gmc.txt": warps})
    done = motablate("data", "check", "--data", tmp_path)
    assert done.code == 0
    assert ["[bold]a", "4", "8", "2", "d=7", "gmc"] in map(str.split, done.out.splitlines())
    assert "can run: kalman_state" in done.out
    assert "cmc: 2 of 3 variants; `motablate prepare` can add ecc" in done.out
    assert "feature_update: 0 of" in done.out


@pytest.mark.parametrize(
    ("detections", "cause"),
    [
        (still(range(22, 41)), "cover only 48% .* from 22 to 40"),
        (still(range(1, 41, 2)), "cover only 50%"),
        (still(range(1, 41), box="5,10,20,40"), "almost no truth .* 0.5 times as tall"),
        (still(range(1, 41), box="300,20,40,80"), "another video"),
        ("", "no detection"),
    ],
)
def test_detections_that_do_not_belong_stop_a_study(tmp_path, motablate, detections, cause):
    sequence(tmp_path / "own/a", still(range(1, 41)), detections, 40)
    with pytest.raises(InputError, match=cause):
        require_usable(load_dataset(tmp_path))
    done = motablate("run", "--data", tmp_path / "own", "--out", tmp_path / "study")
    assert (done.code, "d.txt" in done.err, (tmp_path / "study").exists()) == (2, True, False)


def test_half_covered_detections_do_for_the_half_split(tmp_path, motablate):
    sequence(tmp_path / "a", still(range(1, 41)), still(range(22, 41)), 40)
    codes = [
        motablate("data", "check", "--data", tmp_path, "--split", s).code for s in ("all", "half")
    ]
    assert codes == [2, 0]


@pytest.mark.parametrize("name", ["MOT17-clips", "MOT20", "KITTI"])
def test_real_data_raises_no_false_alarm(shared_data, motablate, name):
    done = motablate("data", "check", "--data", shared_data, "--dataset", name)
    assert (done.code, "warning" in done.out) == (0, False), done.out
