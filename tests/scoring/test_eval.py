import json
from dataclasses import replace

import numpy as np
import pytest

from ablation.data.load import load_dataset
from ablation.data.mot_text import write_tracks
from ablation.data.sequence import Sequence
from ablation.scoring.counts import pool
from ablation.scoring.oracle import Disagreement, check_written, trackeval_results
from ablation.scoring.results import score_each
from ablation.scoring.rules import view_of
from ablation.scoring.scorer import find_matches
from ablation.scoring.switches import find_switches
from tests.scoring.scenes import BASE_TRACKS, BASE_TRUTH, boxes, read
from tracker.boxes import Video


@pytest.fixture
def run(tmp_path, motablate):
    """Write sequences, given as (truth, results), and evaluate them."""

    def write(path, lines):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines))

    def text(rows):
        return [",".join(map(str, [*row, 1, 1, 1][:9])) for row in rows]

    def evaluate(sequences, *options, labels=None):
        for name, (truth, tracks) in sequences.items():
            folder = tmp_path / "data" / "own" / name
            length = max(row[0] for row in truth)
            write(folder / "seqinfo.ini", ["[Sequence]", "frameRate=30", f"seqLength={length}"])
            write(folder / "gt" / "gt.txt", text(truth))
            if labels:
                write(folder / "gt" / "labels.txt", labels)
            if tracks is not None:
                write(tmp_path / "results" / f"{name}.txt", text(tracks))
        return motablate("eval", "--data", tmp_path / "data", tmp_path / "results", *options)

    return evaluate


BASE = {"a": (BASE_TRUTH, BASE_TRACKS)}


def by_id(rows):
    """Object 1 is of class 1, and the rest of class 2."""
    return [[*row, 1, min(row[1], 2)] for row in rows]


CLASSES = {"a": (by_id(BASE_TRUTH), by_id(BASE_TRACKS))}


def test_sequences_are_pooled_not_averaged(run):
    found = json.loads(run(BASE | {"b": (BASE_TRUTH, [])}, "--json").out)
    assert [each["HOTA"] for each in found["sequences"].values()] == pytest.approx([81.00926, 0])
    assert found["combined"]["HOTA"] == pytest.approx(57.282, abs=5e-4)
    assert found["combined"]["MOTA"] == 37.5


def test_the_table_names_its_rules_and_keeps_names_as_text(run):
    out = run({"[red]a" + "b" * 90: BASE["a"]}, "--rules", "MOT20").out
    assert "split all, MOT20 rules, class-blind" in out
    assert "[red]a" in out and "81.009" in out
    assert max(map(len, out.splitlines())) <= 100


@pytest.mark.parametrize(
    "command", [["eval"], ["compare"], ["complexity", "--results"], ["render", "--out", "videos"]]
)
def test_a_missing_folder_is_named_by_every_command(run, motablate, tmp_path, monkeypatch, command):
    run(BASE)
    monkeypatch.chdir(tmp_path)
    done = motablate(*command, "nowhere", "--data", "data")
    assert (done.code, "nowhere: no such folder" in done.err) == (2, True)


def test_a_missing_file_is_an_error(run):
    done = run(BASE | {"b": (BASE_TRUTH, None)})
    assert (done.code, done.out) == (2, "") and "b.txt" in done.err


def test_each_class_and_their_mean(run):
    found = json.loads(run(CLASSES, "--view", "mean", "--json", labels=["fish", "crab"]).out)
    scores = {name: each["HOTA"] for name, each in found["classes"].items()}
    assert scores == pytest.approx({"fish": 100, "crab": 55.9017}, abs=1e-4)
    assert found["combined"]["HOTA"] == pytest.approx(77.9508, abs=1e-4)
    crab = json.loads(run(CLASSES, "--view", "Crab", "--json").out)
    assert (crab["view"], crab["combined"]) == ("crab", found["classes"]["crab"])
    assert "did you mean 'crab'" in run(CLASSES, "--view", "crap").err


def test_a_class_without_truth_shows_its_false_positives(run):
    truth = [[f, 1, 0, 0, 10, 10, 1, 1] for f in range(1, 11)]
    tracks = [[f, 1, 0, 0, 10, 10, 1, 1 + (f > 7)] for f in range(1, 11)]
    out = run({"a": (truth, tracks)}, "--view", "mean", labels=["fish", "crab"]).out
    lines = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line.strip()}
    assert " ".join(lines["crab"]) == "(no ground truth) - - - - - 0 3 0 0 0"
    assert (lines["mean"][0], lines["Tracks"][-1]) == ("70.000", "1")
    assert "no scored ground truth" in run({}, "--view", "crab").err


def test_results_without_classes_are_pointed_out(run):
    done = run({"a": (by_id(BASE_TRUTH), BASE_TRACKS)}, "--view", "mean", labels=["fish", "crab"])
    assert "every box counts as 'fish'" in done.err


def test_errors_lists_the_switch(run):
    [switch] = json.loads(run(BASE, "--errors", "--json").out)["switches"]
    assert list(switch.values()) == ["a", 4, 2, 2, 3, 1, 1.0]
    assert "No identity switches" in run({"a": (BASE_TRUTH, BASE_TRUTH)}, "--errors").out


def test_switch_costs_add_up_to_the_association_recall_lost():
    ids = [5] * 10 + [6] + [5] * 9 + [7] * 20
    truth = boxes([[f + 1, 1, 0, 0, 10, 10] for f in range(40)])
    tracks = replace(truth, ids=ids)
    found = find_switches(Sequence("a", Video(truth), truth, {}, first_frame=101), tracks, "plain")
    assert [(each.frame, each.cost) for each in found] == [(111, 0.5), (112, 0.45), (121, 20)]
    recall = trackeval_results(truth, tracks, "plain")["AssRe"][0]
    assert sum(each.cost for each in found) == pytest.approx(40 * (1 - recall))


def test_matches_are_rows_of_the_input_despite_distractors():
    truth = boxes([[1, 3, 400, 20, 40, 80, 0, 7], *BASE_TRUTH])
    tracks = boxes([[1, 9, 400, 20, 40, 80], *BASE_TRACKS])
    found = find_matches(truth, tracks, "MOT17")
    assert np.flatnonzero(found.forgiven).tolist() == [0]
    assert np.array_equal(truth.xywh[found.truth_rows], tracks.xywh[found.track_rows])
    assert tracks.ids[found.track_rows[found.switched]].tolist() == [3]


def test_written_files_are_checked_by_trackeval(shared_data, tmp_path):
    dataset = load_dataset(
        shared_data, "MOT17", split="half", sequences="MOT17-09,MOT17-05", detections=False
    )
    tracks = [each.truth.where(each.truth.ids % 3 > 0) for each in dataset.sequences]
    tracks[1] = tracks[1].where(tracks[1].ids < 0)
    for sequence, each in zip(dataset.sequences, tracks, strict=True):
        write_tracks(tmp_path / f"{sequence.name}.txt", each, sequence.first_frame)
    ours = pool(score_each(dataset, tracks))
    assert 0 < check_written(dataset, tmp_path, ours).hota < 100
    file = tmp_path / f"{dataset.sequences[0].name}.txt"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[20:]))
    with pytest.raises(Disagreement, match="HOTA"):
        check_written(dataset, tmp_path, ours)


def test_classes_on_kitti_equal_trackeval_on_their_rows(shared_data):
    dataset = load_dataset(shared_data, "KITTI", sequences="KITTI-0013,KITTI-0017")
    view, tracks = view_of(dataset, "mean"), []
    for sequence in dataset.sequences:  # Crude tracks: a detection's id is its rank from the left.
        found = sequence.video.detections
        rank = (
            np.argsort(np.lexsort((found.xywh[:, 0], found.frames))) - found.offsets[found.frames]
        )
        tracks.append(replace(found, ids=rank))
    counts = score_each(dataset, tracks, view)
    for sequence, found, each in zip(dataset.sequences, tracks, counts, strict=True):
        truth = read(sequence.folder / "gt" / "gt.txt", found.n_frames)
        assert each.metrics()["GT_Dets"] == len(truth)
        for number, part in zip(view, each.classes(), strict=True):
            rows = (side.where(side.classes == number) for side in (truth, found))
            expected = trackeval_results(*rows, "plain")
            for name in ("HOTA", "MOTA", "IDF1"):
                assert part.metrics()[name] == pytest.approx(100 * np.mean(expected[name]))
    assert pool(counts).hota > 1


@pytest.mark.parametrize(
    ("dataset", "tracker", "expected"),
    [
        ("DanceTrack", "ocsort", [52.249, 87.298, 51.975]),
        ("MOT20", "fairmot", [63.579, 76.155, 79.684]),
    ],
)
def test_published_results(shared_data, motablate, dataset, tracker, expected):
    results = shared_data / "results" / dataset / tracker
    out = motablate("eval", "--data", shared_data, "--dataset", dataset, results, "--json").out
    combined = json.loads(out)["combined"]
    assert [round(combined[name], 3) for name in ("HOTA", "MOTA", "IDF1")] == expected
