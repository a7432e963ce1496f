import re
from pathlib import Path

import numpy as np
import pytest

import motablate as api

ROOT = Path(__file__).parents[2]
TRUTH = [[f, i, x, 20, 40, 80] for f in range(1, 5) for i, x in ((1, 10 * f), (2, 200))]
TRACKS = [[f, 3 if (f, i) == (4, 2) else i, *box] for f, i, *box in TRUTH if (f, i) != (3, 2)]


def test_scores_equal_trackevals_on_a_scene_worked_by_hand():
    scores = api.score(TRUTH, TRACKS)
    found = [scores[name] for name in ("HOTA", "DetA", "AssA", "MOTA", "IDF1")]
    assert found == pytest.approx([81.009, 87.5, 75, 75, 80], abs=5e-4)


def test_sequences_are_pooled_not_averaged():
    scores = api.score({"a": TRUTH, "b": TRUTH}, {"a": TRACKS, "b": []})
    assert (scores["HOTA"], scores["MOTA"]) == pytest.approx((57.282, 37.5), abs=5e-4)


def test_a_box_after_the_last_truth_is_a_false_positive():
    assert api.score(TRUTH, [*TRACKS, [9, 1, 0, 0, 5, 5]])["CLR_FP"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.score({"a": TRUTH}, {"b": TRACKS}), "sequences"),
        (lambda: api.score(TRUTH, TRACKS + TRACKS), "tracks:8: frame 1 has id 1 twice"),
        (lambda: api.score([], TRACKS), "no row that counts"),
        (lambda: api.score(TRUTH, TRACKS, "MOT18"), "unknown rules"),
        (lambda: api.track([[1, -1, 0, 0, 9, 9, 55]]), "scale them"),
        (lambda: api.track([[2, -1, 0, 0, 9, 9, 1]], warps=[np.eye(2, 3)]), "warps"),
        (lambda: api.track([[1, -1, 0, 0, 9, 9, 1]], "botsort"), "cmc.method=none"),
        (lambda: api.track([[1, -1, 0, 0, 9, 9, 1]], frame_rate=0), "frame_rate"),
        (lambda: api.track([[1, -1, 0, 0, 9, 9, 1]], embeddings=np.eye(2)), "2 rows"),
        (lambda: api.Tracker("bytetrak"), "did you mean 'bytetrack'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(api.InputError, match=message):
        call()


def test_files_arrays_frames_and_the_command_give_the_same_tracks(motablate, shared_data, tmp_path):
    file = shared_data / "MOT15" / "TUD-Campus" / "det" / "frcnn.txt"
    data = ("--data", shared_data, "--dataset", "MOT15", "--sequences", "TUD-Campus")
    assert motablate("track", *data, "--det", "frcnn", "--out", tmp_path).code == 0
    written = np.loadtxt(tmp_path / "TUD-Campus.txt", delimiter=",")[:, :6]
    rows = np.loadtxt(file, delimiter=",")
    assert len(written) > 200
    for source in (file, rows):
        assert np.array_equal(api.track(source, frame_rate=25)[:, :6], written)

    tracker = api.Tracker(tmp_path / "tracker.yaml", frame_rate=25)
    for frame in range(1, 72):
        here, expected = rows[rows[:, 0] == frame], written[written[:, 0] == frame]
        found = tracker.update(np.hstack([here[:, 2:4], here[:, 2:4] + here[:, 4:6]]), here[:, 6])
        assert found.ids.tolist() == expected[:, 1].tolist()
        assert found.xyxy[:, :2] == pytest.approx(expected[:, 2:4], abs=0.011)


def test_a_study_loads_as_one_row_for_each_variant_and_dataset(motablate, tmp_path):
    assert motablate("run", "--dataset", "sim-dance", "--out", tmp_path, "steps=[oai]").code == 0
    table = api.load_study(tmp_path)
    assert table.variant.tolist() == ["no_oai", "oai"]
    assert table.incumbent.tolist() == [True, False]
    assert table.simulated.all()
    assert table.gain[1] == pytest.approx(table.HOTA[1] - table.HOTA[0])


@pytest.mark.slow
def test_the_examples_in_the_docs_run():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["tracked"].tracker_id.tolist() == [1]


def test_the_page_of_components_is_current(motablate):
    page = (ROOT / "docs" / "components.md").read_text(encoding="utf-8")
    assert motablate("components", "--markdown").out == page


def test_components_lists_one_and_offers_the_nearest_name(motablate):
    assert "oai.max_iou" in motablate("components", "oai").out
    assert "bytetrack" in motablate("components", "presets").out
    wrong = motablate("components", "kalmann")
    assert (wrong.code, "did you mean 'kalman'" in wrong.err) == (2, True)
