"""Detections, embeddings, warps, layouts and splits, through the loader."""

import json
import shutil

import numpy as np
import pytest

from ablation.data.layout import results_file
from ablation.data.load import dataset_names, default_split, load_dataset
from ablation.data.mot_text import read_truth
from ablation.data.table import from_array
from ablation.data.warps import read_warps, write_warps
from tests.data.folders import RESULTS, TRUTH, each_row, seqinfo, sequence, still, write
from tracker.errors import InputError, InputWarning


def first(root, **options):
    return load_dataset(root, **options).sequences[0]


def names(root, name=None, **options):
    return [each.name for each in load_dataset(root, name, **options).sequences]


@pytest.mark.parametrize("tracker", [[], ["--preset", "sort"]])
def test_frames_out_of_order_give_the_same_tracks(tmp_path, motablate, tracker):
    rows = sorted(RESULTS.splitlines(True))
    for name, text in {"sorted": rows, "mixed": sorted(rows, key=lambda r: -int(r[0]))}.items():
        sequence(tmp_path / name / "a", detections="".join(text))
        out = tmp_path / f"{name}.out"
        assert motablate("track", "--data", tmp_path / name, *tracker, "--out", out).code == 0
    assert (tmp_path / "sorted.out/a.txt").read_text() == (out / "a.txt").read_text() != ""


@pytest.mark.parametrize("tracker", [[], ["--preset", "bytetrack"]])
def test_a_car_and_its_class_survive_from_file_to_file(tmp_path, motablate, tracker):
    cars = still(range(1, 21), -1, "10,20,160,40", "0.9,3,-1,-1")
    data = sequence(tmp_path / "own/a", None, cars, 20).parent
    assert motablate("track", "--data", data, *tracker, "--out", tmp_path / "out").code == 0
    expected = still(range(1, 21), 1, "10.00,20.00,160.00,40.00", "0.9000,3,-1,-1")
    assert (tmp_path / "out/a.txt").read_text() == expected


def test_flat_detections_are_left_out_with_one_warning(tmp_path):
    flat = "2,-1,9,9,0,80,0.9,-1,-1,-1\n3,-1,9,9,40,-80,0.9,-1,-1,-1\n"
    with pytest.warns(InputWarning, match=r"d\.txt:8: .*\(2 such rows\)") as caught:
        loaded = first(sequence(tmp_path / "flat", detections=RESULTS + flat))
    assert len(caught) == 1
    assert loaded.hashes == first(sequence(tmp_path / "clean")).hashes


def test_detections_without_scores_count_as_one(tmp_path):
    with pytest.warns(InputWarning, match="counts as 1"):
        loaded = first(sequence(tmp_path, detections=each_row(RESULTS, lambda row: row[:6])))
    assert loaded.video.detections.scores.tolist() == [1] * 7


def test_detections_without_the_id_column_are_refused(tmp_path):
    with pytest.raises(InputError, match="the id is missing"):
        first(sequence(tmp_path, detections=each_row(RESULTS, lambda row: [row[0], *row[2:7]])))


def test_rows_in_memory_are_checked_like_a_file():
    rows = [[1, 1, 0, 0, 9, 9], [2, 1, 0, 0, 9, 9]]
    assert read_truth(from_array("truth", rows)).frames.tolist() == [1, 2]
    assert len(read_truth(from_array("truth", []))) == 0
    for wrong, cause in [
        (rows * 2, "truth:3: .* twice"),
        (rows[0], "shape"),
        ([[1], []], "length"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_truth(from_array("truth", wrong))


def test_scores_beyond_one_need_a_rescaling_which_is_recorded(tmp_path):
    sequence(tmp_path / "a", detections="1,-1,9,9,9,9,-0.5\n2,-1,9,9,9,9,140\n")
    with pytest.raises(InputError, match=r"-0\.5 to 140.*rescale: \{d: .*dataset\.yaml"):
        first(tmp_path)
    hashes = set()
    for how, scores in {
        "[-0.5, 140]": [0, 1],
        "[-1, 199]": [0.0025, 0.705],
        "sigmoid": [0.37754, 1],
    }.items():
        loaded = first(write(tmp_path, {"dataset.yaml": f"rescale: {{d: {how}}}"}))
        assert loaded.video.detections.scores == pytest.approx(scores, abs=1e-5)
        hashes.add(loaded.hashes["detections"])
    assert len(hashes) == 3
    with pytest.raises(InputError, match="expected 0 to 100"):
        first(write(tmp_path, {"dataset.yaml": "rescale: {d: [0, 100]}"}))


def save_embeddings(folder, vectors):
    (folder / "emb").mkdir(exist_ok=True)
    np.save(folder / "emb/d.npy", vectors)


@pytest.mark.filterwarnings("ignore::tracker.errors.InputWarning")
@pytest.mark.parametrize("dtype", ["float16", "float32", ">f8", "int8"])
def test_each_box_keeps_its_embedding_through_sort_filter_and_split(tmp_path, dtype):
    frames = np.random.default_rng(0).permutation(np.repeat(np.arange(1, 11), 3))
    rows = [f"{frame},-1,{i},0,{i % 7},9,0.9,{1 + i % 2}\n" for i, frame in enumerate(frames)]
    sequence(tmp_path / "a", still(range(1, 11)), "".join(rows), 10)
    save_embeddings(tmp_path / "a", (3 * np.eye(30)).astype(dtype))
    write(tmp_path, {"dataset.yaml": "classes: [kept, other]\ndrop: other"})
    video = first(tmp_path, split="half").video
    stored = video.detections.xywh[:, 0].astype(int)
    assert set(stored) == {i for i in range(0, 30, 2) if i % 7 and frames[i] >= 7} != set()
    assert video.embeddings.dtype == np.float32
    np.testing.assert_array_equal(video.embeddings, np.eye(30)[stored])


@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        (np.ones((6, 4)), r"emb.d\.npy has 6 rows, but .*det.d\.txt has 7"),
        (np.full((7, 4), np.nan), "not finite"),
        (np.ones(7), "shape"),
        (np.full((7, 2), None), "not a whole .npy"),
    ],
)
def test_embeddings_that_do_not_line_up_are_refused(tmp_path, vectors, cause):
    save_embeddings(sequence(tmp_path), vectors)
    with pytest.raises(InputError, match=cause):
        first(tmp_path)
    assert first(tmp_path, embeddings=False).video.embeddings is None


def test_warps_are_cut_to_the_split_from_a_whole_or_a_half_file(tmp_path):
    warps = np.tile(np.eye(2, 3), (10, 1, 1))
    warps[:, 0, 2] = np.arange(10)
    for stored in (warps, warps[6:]):
        write_warps(tmp_path / "gmc.txt", stored)
        assert read_warps(tmp_path / "gmc.txt", 10, 7, 10)[:, 0, 2].tolist() == [0, 7, 8, 9]
    with pytest.raises(InputError, match="4 lines, but the sequence has 10 frames"):
        read_warps(tmp_path / "gmc.txt", 10)


@pytest.mark.parametrize("top", ["MOT17", "MOT17/MOT17", "MOT17Labels"])
def test_the_three_copies_of_official_mot17_count_once(tmp_path, top):
    for count, detector in enumerate(["DPM", "FRCNN", "SDP"], 1):
        files = {"seqinfo.ini": seqinfo(4), "det/det.txt": still(range(1, count + 1))}
        write(tmp_path / top / f"train/MOT17-02-{detector}", files | {"gt/gt.txt": TRUTH})
        write(tmp_path / top / f"test/MOT17-01-{detector}", files)
    with pytest.raises(InputError, match="dpm, frcnn, sdp; choose one with --det"):
        load_dataset(tmp_path, "MOT17")
    for root in (tmp_path, tmp_path / top, tmp_path / top / "train"):
        dataset = load_dataset(root, det="sdp")
        found = [(each.name, len(each.video.detections)) for each in dataset.sequences]
        assert (dataset.rules, found) == ("MOT17", [("MOT17-02", 3)])
    assert names(tmp_path, "MOT17", det="sdp", split="test", truth=False) == ["MOT17-01"]


@pytest.mark.parametrize(
    ("folder", "name", "rules"),
    [
        ("2DMOT2015/train", "MOT15", "MOT15"),
        ("MOT16/train", "MOT16", "MOT16"),
        ("MOT20/train", "mot20", "MOT20"),
        ("dancetrack/train1", "DanceTrack", "DanceTrack"),
        ("SportsMOT/dataset/val", "SportsMOT", "plain"),
        ("data/gt/mot_challenge/MOT20-train", "MOT20", "MOT20"),
        ("gt/mot_challenge/MOT20-train", "MOT20-train", "MOT20"),
        ("a [b] c", "a [b] c", "plain"),
    ],
)
def test_official_layouts_load_as_they_come(tmp_path, folder, name, rules):
    sequence(tmp_path / folder / "s")
    write(tmp_path / folder, {"__MACOSX/s/seqinfo.ini": "", "s/det/._d.txt": b"\xff"})
    for dataset in (load_dataset(tmp_path, name), load_dataset(tmp_path)):
        assert (dataset.rules, [len(each.truth) for each in dataset.sequences]) == (rules, [8])


def test_a_stray_video_does_not_merge_the_datasets_beside_it(tmp_path):
    sequence(tmp_path / "one/a")
    sequence(tmp_path / "two/b")
    write(tmp_path, {"downloads/video.mp4": ""})
    assert (names(tmp_path, "one"), names(tmp_path, "two")) == (["a"], ["b"])


def test_two_sequences_of_one_name_are_not_confused(tmp_path):
    sequence(tmp_path / "own/train/s")
    sequence(tmp_path / "own/val/s")
    with pytest.raises(InputError, match="same name"):
        load_dataset(tmp_path)


def test_results_may_carry_the_detectors_name_unless_that_is_ambiguous(tmp_path):
    write(tmp_path, {"data/MOT17-02-SDP.txt": "a", "data/MOT17-02-DPM.txt": "a"})
    assert results_file(tmp_path, "MOT17-02").read_text() == "a"
    with pytest.raises(InputError, match="differ"):
        results_file(write(tmp_path, {"data/MOT17-02-DPM.txt": "b"}), "MOT17-02")


def test_the_train_part_never_holds_scored_frames(tmp_path):
    for folder in ("own/train/s1", "own/val/s2", "sim/s3", "sim-train/s4"):
        sequence(tmp_path / folder)
    assert dataset_names(tmp_path) == ["own", "sim"]
    assert (names(tmp_path, "sim"), names(tmp_path, "sim", part="train")) == (["s3"], ["s4"])
    assert names(tmp_path, "own", split="folders", part="train") == ["s1"]
    assert first(tmp_path, name="sim", split="half", part="train").last_frame == 3
    with pytest.raises(InputError, match="cannot also train"):
        load_dataset(tmp_path, "own", part="train")


def test_a_split_of_ones_own_keeps_names_as_typed(tmp_path):
    sequence(tmp_path / "own/0010")
    split = str(write(tmp_path, {"s.yaml": "datasets: {own: {val: {0010: [2, 3]}}}"}) / "s.yaml")
    loaded = first(tmp_path, split=split)
    assert (loaded.name, loaded.first_frame, loaded.last_frame) == ("0010", 2, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": "survey"}, "lacks MOT17-05, MOT17-09"),
        ({"split": "servey"}, "did you mean 'survey'"),
        ({"split": "pmma"}, "covers PMMA"),
        ({"sequences": "MOT17-4"}, "did you mean 'MOT17-04'"),
        ({"det": "x"}, "unknown detections 'x'"),
        ({"rules": "MOT21"}, "unknown rules"),
    ],
)
def test_a_wrong_choice_is_an_error_and_never_less_data(tmp_path, options, cause):
    sequence(tmp_path / "MOT17/MOT17-04")
    with pytest.raises(InputError, match=cause):
        load_dataset(tmp_path, "MOT17", **options)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("dataset.yaml", "framerate: 3", "did you mean 'frame_rate'"),
        ("dataset.yaml", "rules: plain.", "dataset.yaml: unknown rules"),
        ("dataset.yaml", "frame_rate: fast", "expected a number"),
        ("dataset.yaml", "rules: plain\nrules: MOT17", ":2: .*twice"),
        ("dataset.yaml", "classes: [a, b]\nmerge: {c: [a, b]}\ndrop: [a]", "already merged"),
        ("dataset.yaml", "classes: {2: a, 3: b}", "class 1 has no name"),
        ("a/seqinfo.ini", "[Sequence]\nseqLength=4.5", "seqLength is '4.5'"),
        ("a/seqinfo.ini", "seqLength=4", "section"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, file, text, cause):
    sequence(tmp_path / "a")
    with pytest.raises(InputError, match=cause):
        load_dataset(write(tmp_path, {file: text}))


@pytest.mark.parametrize("inner", ["a", "val", "val/b"])
def test_a_folder_inside_a_dataset_does_not_escape_its_settings(tmp_path, inner):
    sequence(tmp_path / "a")
    sequence(tmp_path / "val/b")
    assert names(tmp_path / inner) == ["a" if inner == "a" else "b"]
    write(tmp_path, {"dataset.yaml": "same_identity: {a: [[1, 2]]}"})
    with pytest.raises(InputError, match=r"dataset\.yaml describes; give --data"):
        load_dataset(tmp_path / inner)


def test_labels_that_disagree_between_sequences_are_refused(tmp_path):
    write(sequence(tmp_path / "a"), {"gt/labels.txt": "fish\ncrab\n"})
    write(sequence(tmp_path / "b"), {"gt/labels.txt": "crab\nfish\n"})
    with pytest.raises(InputError, match="class 1 is 'crab', but 'fish'"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("trained_on", "seen"),
    [
        (None, None),
        ({}, False),
        ({"own": "all"}, True),
        ({"own": ["a"]}, True),
        ({"other": ["a"]}, False),
        ({"own": {"a": [1, 3]}}, False),
        ({"own": {"a": [1, 4]}}, True),
        ({"own": {"*": "first_half"}}, False),
    ],
)
def test_what_a_model_has_seen_depends_on_the_frames_in_use(tmp_path, trained_on, seen):
    record = json.dumps({"trained_on": trained_on})
    write(sequence(tmp_path / "own/a"), {"det/d.json": record, "../../aflink.json": record})
    np.savez(tmp_path / "aflink.npz", weight=np.ones(2))
    dataset = load_dataset(tmp_path, split="half")
    assert dataset.seen_in_training == {"detector": seen, "aflink": seen}
    assert dataset.sequences[0].video.link_weights["weight"].tolist() == [1, 1]


def test_the_published_detections_are_known_by_their_checksum(shared_data, tmp_path):
    folder = shutil.copytree(shared_data / "MOT17/MOT17-05", tmp_path / "MOT17/MOT17-05")
    seen = {
        s: load_dataset(tmp_path, split=s).seen_in_training["detector"] for s in ("all", "half")
    }
    assert seen == {"all": True, "half": False}
    assert load_dataset(folder, det="sdp").seen_in_training["detector"] is None


@pytest.mark.parametrize(
    ("name", "det", "counts"),
    [
        ("MOT17", None, (7, 5316, 204701, 189383)),
        ("MOT15", "frcnn", (3, 1045, 6165, 5631)),
        ("KITTI", None, (7, 2044, 15235, 26686)),
    ],
)
def test_real_data_loads_with_every_row(shared_data, name, det, counts):
    sequences = load_dataset(shared_data, name, det=det).sequences
    sizes = [(1, s.truth.n_frames, len(s.truth), len(s.video.detections)) for s in sequences]
    assert tuple(np.sum(sizes, axis=0)) == counts


def test_the_survey_split_on_real_data(shared_data):
    benchmarks = dataset_names(shared_data, "survey-small")
    assert (benchmarks, default_split(benchmarks)) == (["MOT17", "MOT20", "DanceTrack"], "survey")
    assert names(shared_data, "MOT20", split="survey-small") == ["MOT20-01"]
    train = load_dataset(shared_data, "DanceTrack", split="survey", part="train", detections=False)
    assert sum(len(each.truth) for each in train.sequences) == 348930
