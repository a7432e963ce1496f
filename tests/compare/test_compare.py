import json
import shutil

import numpy as np
import pytest
from scipy import stats

from ablation.data.load import load_dataset
from ablation.scoring.counts import pool
from ablation.scoring.oracle import trackeval_counts
from ablation.scoring.results import read_folder
from tests.plugins.files import EXAMPLES

KITTI = "--dataset", "KITTI", "--sequences", "KITTI-0000,KITTI-0017"


@pytest.fixture
def compare(motablate):
    def run(root, *more):
        done = motablate("compare", "--data", root, "--workers", 1, "--json", *more)
        assert done.code == 0, done.err
        return json.loads(done.out)

    return run


@pytest.fixture
def two(data, tmp_path):
    """One dataset with a second detector, which loses every third box."""
    folder = shutil.copytree(data / "sim-dance", tmp_path / "two" / "sim-dance")
    for file in folder.glob("*/det/simulated.txt"):
        lines = file.read_text().splitlines(keepends=True)
        file.with_name("weak.txt").write_text("".join(t for n, t in enumerate(lines) if n % 3))
    return folder.parent


def tracked(motablate, root, preset, out, *more):
    assert motablate("track", "--data", root, "--preset", preset, "--out", out, *more).code == 0
    return out


def test_each_cell_is_what_track_and_eval_give(compare, motablate, two, tmp_path):
    record = compare(two, "--det", "all", "--trackers", "sort,botsort")
    rows = {(row["detector"], row["tracker"]): row for row in record["rows"]}
    assert list(rows) == [(det, t) for det in ("simulated", "weak") for t in ("sort", "botsort")]
    for (det, tracker), row in rows.items():
        folder = tracked(motablate, two, tracker, tmp_path / f"{det}{tracker}", "--det", det)
        scored = json.loads(motablate("eval", "--data", two, folder, "--json").out)["combined"]
        assert {name: row[name] for name in scored} == pytest.approx(scored)
    hota = {cell: row["HOTA"] for cell, row in rows.items()}
    assert rows["weak", "botsort"]["gain"] == hota["weak", "botsort"] - hota["weak", "sort"]
    assert rows["weak", "botsort"]["held_out_gain"] is None

    (a, b), (c, d) = np.reshape(list(hota.values()), (2, 2))
    squares = np.array([a + b - c - d, a - b + c - d, a - b - c + d]) ** 2  # A 2 × 2 design.
    shares = [record["effects"][factor]["share"] for factor in ("detector", "tracker")]
    assert shares == pytest.approx(100 * squares[:2] / squares.sum())


def test_tuning_gives_each_the_same_budget(compare, two):
    record = compare(two, "--det", "weak,simulated", "--trackers", "sort,ocsort", "--tune")
    for row in record["rows"]:
        assert row["trials"] == 30 and row["HOTA"] == max(row["surface"]["HOTA"])
    assert record["rows"][1]["held_out_gain"] is not None


def test_folders_get_a_paired_interval(compare, motablate, data, tmp_path):
    where = "--dataset", "sim-dance"
    folders = [
        tracked(motablate, data, p, tmp_path / p / "data", *where) for p in ("sort", "botsort")
    ]
    record = compare(data, *where, *folders)
    assert [row["tracker"] for row in record["rows"]] == ["sort/data", "botsort/data"]

    dataset = load_dataset(data, "sim-dance")
    truths = [each.truth for each in dataset.sequences]
    first, second = (
        [
            trackeval_counts(t, b, "plain")
            for t, b in zip(truths, read_folder(dataset, f), strict=True)
        ]
        for f in folders
    )
    gain = pool(second).hota - pool(first).hota
    without = [
        pool(second[:k] + second[k + 1 :]).hota - pool(first[:k] + first[k + 1 :]).hota
        for k in range(4)
    ]
    reach = stats.t.ppf(0.975, record["effective_sequences"] - 1) * np.sqrt(3 * np.var(without))
    row = record["rows"][1]
    assert row["interval"] == pytest.approx([gain - reach, gain + reach])
    assert (row["noise"], row["verdict"]) == (None, None)


def test_a_folder_beside_the_tracker_that_wrote_it_gains_nothing(compare, motablate, two, tmp_path):
    folder = tracked(
        motablate, two, "sort", tmp_path / "lr=0.1", "--det", "weak", "start.score=0.4"
    )
    row = compare(two, "--det", "weak", "--trackers", "sort", folder, "start.score=0.4")["rows"][1]
    assert (row["tracker"], row["gain"], row["interval"]) == ("lr=0.1", 0, [0, 0])


def test_two_sequences_are_too_few_for_an_interval(motablate, data):
    done = motablate(
        "compare", "--data", data, "--dataset", "sim-street", "--trackers", "sort,ocsort"
    )
    assert "Too few sequences for an interval" in " ".join(done.out.split())
    assert " Low " not in done.out and "Simulated data" in " ".join(done.out.split())


def test_classes_equal_trackeval_on_kitti(compare, motablate, shared_data, tmp_path):
    folder = tracked(motablate, shared_data, "bytetrack", tmp_path / "r", *KITTI)
    record = compare(shared_data, *KITTI, "--trackers", "bytetrack", folder, "--view", "mean")
    dataset = load_dataset(shared_data, "KITTI", sequences=KITTI[-1])
    pairs = list(zip(dataset.sequences, read_folder(dataset, folder), strict=True))
    cars = pool(
        trackeval_counts(s.truth.where(s.truth.classes == 2), t.where(t.classes == 2), "plain")
        for s, t in pairs
    )
    blind = pool(trackeval_counts(s.truth, t, "plain") for s, t in pairs)
    for row in record["rows"]:
        classes = row["classes"].values()
        assert row["classes"]["Car"]["HOTA"] == pytest.approx(cars.hota)
        assert row["views"]["all"]["HOTA"] == pytest.approx(blind.hota)
        assert row["HOTA"] == pytest.approx(np.mean([c["HOTA"] for c in classes if c["GT_Dets"]]))
        assert sum(each["Dets"] for each in classes) == row["views"]["all"]["Dets"]


def test_the_pmma_recipe_on_kitti(motablate, shared_data, tmp_path):
    split, out = tmp_path / "clips.yaml", tmp_path / "out"
    split.write_text("datasets: {KITTI: {train: [KITTI-0000], val: [KITTI-0017]}}")
    done = motablate(
        *("compare", "--data", shared_data, "--split", split, "--det", "all", "--out", out),
        *("--detections", "--tune", "tune_on=train", "cmc.method=none", "reruns=2"),
    )
    assert done.code == 0, done.err
    assert max(len(line) for line in done.out.splitlines() if str(out) not in line) <= 100
    record = json.loads((out / "compare.json").read_text())
    assert [row["label"] for row in record["rows"]] == ["ByteTrack", "BoT-SORT", "OC-SORT"]
    assert list(record["rows"][0]["sequences"]) == ["KITTI-0017"]
    assert record["rows"][0]["HOTA"] not in record["rows"][0]["surface"]["HOTA"]
    cars = record["rows"][0]["classes"]["Car"]  # This clip has none, and the detector sees some.
    assert cars["GT_Dets"] == 0 < cars["Dets"]
    page = (out / "report.html").read_text()
    assert "on the training sequences" in page and "no ground truth" in page
    assert {"classes.tex", "confusion_pointrcnn.csv"} < {f.name for f in (out / "tables").iterdir()}


def test_the_detections_score_as_with_pycocotools(motablate, shared_data):
    done = motablate(
        *("compare", "--data", shared_data, "--dataset", "MOT17", "--sequences", "MOT17-09"),
        *("--det", "frcnn", "--trackers", "sort", "--detections", "reruns=0"),
    )
    text = " ".join(done.out.split())
    assert "frcnn all 5,325 47.54 56.42 52.66 49.52" in text
    assert "occlusion partial 1,497 40.18" in text and "size small 0 – – – –" in text


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--det", "week"], "did you mean 'weak'"),
        ([], "choose one with --det"),
        (["absent"], "absent: no such folder"),
        (["absent", "--tune"], "cannot be tuned"),
        (["--det", "weak", "tune_on=train"], "add --tune"),
        (["--det", "weak", "--view", "cars"], "unknown class 'cars'"),
        (["--det", "weak", "--trackers", "deepsort"], "deepsort: this tracker needs embeddings"),
        (["--det", "weak", "--trackers", EXAMPLES / "cost.py"], "see `motablate try`"),
    ],
)
def test_bad_input_is_explained(motablate, two, more, cause):
    done = motablate("compare", "--data", two, *more)
    assert (done.code, done.out) == (2, "") and cause in done.err


@pytest.mark.parametrize(("tuned_on", "said"), [("sim-dance", True), ("other", False)])
def test_a_tracker_tuned_on_the_scored_frames_is_pointed_out(
    motablate, data, tmp_path, tuned_on, said
):
    (file := tmp_path / "mine.yaml").write_text(f"about: {{tuned_on: {{{tuned_on}: all}}}}")
    done = motablate("compare", "--data", data, "--dataset", "sim-dance", "--trackers", file)
    assert (done.code, "mine was itself tuned" in " ".join(done.out.split())) == (0, said)
