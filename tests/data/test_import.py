"""`data import`, read back through the loader."""

import json
import pickle
import shutil
from collections import Counter

import numpy as np
import pytest

from ablation.data.load import load_dataset
from ablation.prepare.footage import open_footage
from ablation.prepare.libraries import opencv
from tests.data.folders import TRUTH, sequence, still, write
from tracker.errors import InputError

RATE = ("--frame-rate", 30)


@pytest.fixture
def run(tmp_path, motablate):
    def run(kind, source, *options, dataset="own", code=0):
        where = "--data", tmp_path / "data", "--dataset", dataset
        done = motablate("data", "import", kind, tmp_path / source, *where, *options)
        assert done.code == code, done.err
        assert not list(tmp_path.glob("data/.*"))
        return done

    return run


def loaded(tmp_path, **options):
    dataset = load_dataset(tmp_path / "data", detections="det" in options, **options)
    return dataset, dataset.sequences[0]


def by_class(dataset, boxes):
    return Counter(dataset.class_names[number] for number in boxes.classes)


def rows(boxes):
    return np.column_stack(
        [boxes.frames + 1, boxes.ids, boxes.xywh, boxes.scores, boxes.classes]
    ).tolist()


def cvat(tracks, meta="<size>10</size>", labels=("fish", "crab")):
    listed = "".join(f"<label><name>{name}</name></label>" for name in labels)
    size = "<original_size><width>64</width><height>48</height></original_size>"
    task = f"<task>{meta}<labels>{listed}</labels></task>"
    return f"<annotations><meta>{task}{size}</meta>{tracks}</annotations>"


def track(identity, label, frames, outside=(), inner=""):
    boxes = "".join(
        f'<box frame="{frame}" xtl="1.5" ytl="2" xbr="11.5" ybr="22" occluded="0" '
        f'outside="{int(frame in outside)}">{inner}</box>'
        for frame in frames
    )
    return f'<track id="{identity}" label="{label}">{boxes}</track>'


def test_the_cvat_sample_keeps_every_box_and_identity(run, shared_data, tmp_path):
    assert "--frame-rate" in run("cvat", shared_data / "formats/jaad_video_0005.xml", code=2).err
    run("cvat", shared_data / "formats/jaad_video_0005.xml", *RATE)
    dataset, clip = loaded(tmp_path)
    assert (clip.length, clip.image_size, len(set(clip.truth.ids))) == (240, (1920, 1080), 8)
    assert by_class(dataset, clip.truth) == {"pedestrian": 990, "ped": 211}
    assert np.bincount(clip.occlusion).tolist() == [838, 253, 110]
    assert rows(clip.truth)[0][:6] == [1, 1, 974, 681, 51, 119]


def test_the_coco_sample_keeps_every_box_and_identity(run, shared_data, tmp_path):
    run("coco", shared_data / "formats/urban_traffic.coco.json", *RATE)
    dataset, clip = loaded(tmp_path)
    assert (clip.length, len(set(clip.truth.ids))) == (463, 32)
    assert by_class(dataset, clip.truth) == {
        "Car": 4775,
        "Truck": 52,
        "Tram": 463,
        "Pedestrian": 1065,
    }


def test_the_kitti_sample_equals_an_independent_conversion(run, shared_data, tmp_path):
    assert "378 DontCare" in run("kitti", shared_data / "formats/kitti_label_0000.txt").err
    other = load_dataset(shared_data, "KITTI", sequences="KITTI-0000").sequences[0]
    np.testing.assert_allclose(rows(loaded(tmp_path)[1].truth), rows(other.truth), atol=0.011)


STEPPED = "<size>4</size><start_frame>4</start_frame><frame_filter>step=2</frame_filter>"


def test_cvat_start_step_and_absences_line_up_with_video_and_detections(run, tmp_path):
    cv2 = opencv()
    writer = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 20, (64, 48))
    for frame in range(12):
        writer.write(np.full((48, 64, 3), 20 * frame, np.uint8))
    writer.release()
    write(tmp_path, {"v.xml": cvat(track(0, "crab", [4, 6, 10], outside=[6]), STEPPED)})
    write(tmp_path, {f"labels/v_{n}.txt": f"0 0.5 0.5 0.25 0.5 0.{n:02}\n" for n in range(1, 13)})
    run("cvat", "v.xml", "--video", tmp_path / "v.avi")
    run("ultralytics", "labels", "--map", "0=crab")
    _, clip = loaded(tmp_path, det="ultralytics")
    assert rows(clip.truth) == [[frame, 1, 1.5, 2, 10, 20, 1, 2] for frame in (1, 4)]
    scores = enumerate([0.05, 0.07, 0.09, 0.11], 1)
    assert rows(clip.video.detections) == [[f, -1, 24, 12, 16, 24, s, 2] for f, s in scores]
    pictures = open_footage(clip.location).read(range(4))
    assert [each.mean() for each in pictures] == pytest.approx([80, 120, 160, 200], abs=4)
    assert clip.video.frame_rate == 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cvat('<image id="0"/>'), "CVAT for images"),
        (cvat(track(0, "fish", [5]), STEPPED), "frames 4–10 in steps of 2"),
        (cvat(track(0, "fish", [1, 1])), "id 1 twice"),
        (cvat(track(0, "fish", [1]).replace("1.5", "nan", 1)), "xtl is 'nan'"),
        (cvat("", "<size>999999999999</size>"), "frames"),
        (cvat("")[:-5], "not valid XML"),
        ('<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>', "entities"),
    ],
)
def test_faulty_cvat_is_refused_and_nothing_is_written(run, tmp_path, text, cause):
    write(tmp_path, {"v.xml": text})
    assert cause in run("cvat", "v.xml", *RATE, code=2).err
    assert not list(tmp_path.glob("data/*"))


def test_cvat_mot_exports_are_renumbered_by_name(run, tmp_path):
    write(tmp_path, {"a/gt/gt.txt": TRUTH, "a/gt/labels.txt": "fish\ncrab"})
    write(tmp_path, {"b/gt/gt.txt": TRUTH, "b/gt/labels.txt": "eel\nFish"})
    run("mot", "a", *RATE)
    run("mot", shutil.make_archive(tmp_path / "b", "zip", tmp_path / "b"), *RATE)
    dataset, _ = loaded(tmp_path)
    assert dataset.class_names == {1: "fish", 2: "crab", 3: "eel"}
    assert [by_class(dataset, each.truth) for each in dataset.sequences] == [
        {"fish": 8},
        {"eel": 8},
    ]


def test_an_import_replaces_nothing_unless_forced(run, tmp_path):
    write(tmp_path, {"a.txt": TRUTH})
    run("mot", "a.txt", *RATE)
    run("mot", "a.txt", *RATE)
    write(tmp_path, {"a.txt": still(range(1, 5))})
    assert "--force" in run("mot", "a.txt", *RATE, code=2).err
    assert len(loaded(tmp_path)[1].truth) == 8
    run("mot", "a.txt", *RATE, "--force")
    assert len(loaded(tmp_path)[1].truth) == 4


def coco(numbers, annotations=(), categories=("fish", "crab")):
    return json.dumps(
        {
            "images": [
                {"id": n, "file_name": f"{n:06}.png", "width": 64, "height": 48} for n in numbers
            ],
            "categories": [{"id": i, "name": name} for i, name in enumerate(categories, 1)],
            "annotations": list(annotations),
        }
    )


def box(image, category, **more):
    return {"image_id": image, "category_id": category, "bbox": [1, 2, 10, 20], **more}


def test_coco_results_follow_the_truth_and_map_by_name(run, tmp_path):
    results = [box(102, 1, score=0.001), box(101, 2, score=0.5), box(101, 3, score=0.9)]
    files = {
        "clip.json": coco([100, 101, 102], [box(101, 1, track_id=0)]),
        "names.json": coco([100, 101, 102], categories=["Crab", "Fish", "boat"]),
        "results.json": json.dumps(results),
    }
    write(tmp_path, files)
    run("coco", "clip.json", *RATE)
    options = "--det", "x", "--names", tmp_path / "names.json", "--trained-on", "own/clip"
    assert "boat (1)" in run("coco", "results.json", *options, "--model", "m").err
    dataset, clip = loaded(tmp_path, det="x")
    assert rows(clip.truth) == [[2, 1, 1, 2, 10, 20, 1, 1]]
    assert rows(clip.video.detections) == [
        [2, -1, 1, 2, 10, 20, 0.5, 1],
        [3, -1, 1, 2, 10, 20, 0.001, 2],
    ]
    assert dataset.seen_in_training == {"detector": True}
    record = json.loads((clip.folder / "det/x.json").read_text())
    assert (record["source"], record["model"]) == (str(tmp_path / "results.json"), "m")


def test_coco_without_identities_can_only_score_detections(run, tmp_path):
    write(tmp_path, {"clip.json": coco([1, 2], [box(1, 1), box(2, 1)])})
    run("coco", "clip.json", *RATE)
    assert len(loaded(tmp_path, identities=False)[1].truth) == 2
    with pytest.raises(InputError, match=r"without identities.*XML"):
        loaded(tmp_path)


def test_coco_with_unlabelled_gaps_is_refused(run, tmp_path):
    write(tmp_path, {"clip.json": coco([1, 2, 9], [box(1, 1, track_id=1)])})
    assert "not evenly spaced" in run("coco", "clip.json", *RATE, code=2).err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 0.5 0.5 0.2 0.2", "save_conf=True"),
        ("0 0.5 0.5 0.2 0.2 7", "save_conf=True"),
        ("0 50 50 20 20 0.5", "normalised"),
        ("0 0.5 0.5 0.2 0.2 0.5\n2 0.5 0.5 0.2 0.2 0.5", "--map"),
    ],
)
def test_ambiguous_ultralytics_predictions_are_refused(run, tmp_path, line, cause):
    sequence(tmp_path / "data/own/a")
    write(tmp_path, {"labels/a_1.txt": line})
    assert cause in run("ultralytics", "labels", code=2).err


def test_a_general_detector_is_cut_down_to_the_datasets_one_class(run, tmp_path):
    sequence(tmp_path / "data/own/a")
    lines = "0 0.5 0.5 0.2 0.2 0.9 4\n1 0.5 0.5 0.2 0.2 0.8 5\n"
    write(tmp_path, {"labels/000002.txt": lines, "data.yaml": "names: {0: person, 1: bicycle}"})
    run("ultralytics", "labels", "--names", tmp_path / "data.yaml", "--map", "person=1")
    detections = loaded(tmp_path, det="ultralytics")[1].video.detections
    assert rows(detections) == [[2, -1, 256, 192, 128, 96, 0.9, 1]]


def test_strongsort_keeps_each_embedding_with_its_box(run, tmp_path):
    sequence(tmp_path / "data/MOT17/MOT17-02", still(range(1, 11)), length=10)
    (folder := tmp_path / "MOT17_val_YOLOX+BoT").mkdir()
    stored = [
        [9, -1, 1, 2, 3, 4, 0.7, -1, -1, -1, 3, 4],
        [7, -1, 5, 6, 7, 8, 0.8, -1, -1, -1, 0, 2],
    ]
    np.save(folder / "MOT17-02-FRCNN.npy", stored)
    run("strongsort", folder, dataset="MOT17")
    dataset, clip = loaded(tmp_path, det="strongsort", split="half")
    assert rows(clip.video.detections) == [[1, -1, 5, 6, 7, 8, 0.8, 1], [3, -1, 1, 2, 3, 4, 0.7, 1]]
    np.testing.assert_allclose(clip.video.embeddings, [[0, 1], [0.6, 0.8]])
    assert dataset.seen_in_training == {"detector": False, "embedder": False}


@pytest.mark.parametrize("protocol", [3, 4, 5])
@pytest.mark.parametrize(("dtype", "order"), [("float16", "C"), ("float32", "F"), (">f8", "C")])
def test_tracktrack_pickles_are_read(run, tmp_path, protocol, dtype, order):
    sequence(tmp_path / "data/MOT17/MOT17-04")
    array = np.array(
        [[1, 2, 11, 22, 0.5, 0, 0, 1], [3, 4, 5, 8, 0.25, 0, 1, 0]], dtype, order=order
    )
    content = {"MOT17-04-FRCNN": {1: None, np.int64(3): array, 4: np.empty((0,))}}
    write(tmp_path, {"mot17_val_0.80.pickle": pickle.dumps(content, protocol)})
    run("tracktrack", "mot17_val_0.80.pickle", dataset="MOT17")
    dataset, clip = loaded(tmp_path, det="tracktrack")
    assert rows(clip.video.detections) == [
        [3, -1, 1, 2, 10, 20, 0.5, 1],
        [3, -1, 3, 4, 2, 4, 0.25, 1],
    ]
    assert clip.video.embeddings.tolist() == [[0, 1], [1, 0]]
    assert dataset.seen_in_training["detector"] is False


def test_a_pickle_can_run_no_code(run, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    write(tmp_path, {"a.pickle": pickle.dumps({"s": {1: Touch()}})})
    write(tmp_path, {"b.pickle": pickle.dumps({"s": {1: np.full((1, 6), None)}})})
    assert "would run" in run("tracktrack", "a.pickle", code=2).err
    assert "does not hold numbers" in run("tracktrack", "b.pickle", code=2).err
    assert not (tmp_path / "touched").exists()


def test_pmma_is_cut_into_its_clips_with_the_papers_classes(run, tmp_path):
    shadow = '<attribute name="Occlusion">3</attribute>'
    for video, frames in {2: [1799, 1800, 6156, 7301], 3: [13277, 13839, 14637]}.items():
        text = cvat(
            track(0, "PushWheel2", frames, inner=shadow), "<size>14638</size>", ["Walker_Rest"]
        )
        write(tmp_path, {f"xml/video_{video}_annotations.xml": text})
    images = [*range(20000, 24357), *range(43839, 44638)]
    results = [box(20000, 1, score=0.5), box(44637, 1, score=0.5)]
    write(
        tmp_path,
        {"test.json": coco(images, categories=["WalkerRest"]), "r.json": json.dumps(results)},
    )
    run("pmma", "xml", dataset="PMMA")
    run("pmma", "r.json", "--det", "x", "--names", tmp_path / "test.json", dataset="PMMA")
    dataset, _ = loaded(tmp_path, split="pmma", det="x")
    two, three = dataset.sequences
    assert [(each.length, each.video.frame_rate) for each in (two, three)] == [
        (4357, 15),
        (799, 13),
    ]
    assert (two.truth.frames.tolist(), three.truth.frames.tolist()) == ([0, 4356], [0, 798])
    assert [each.video.detections.frames.tolist() for each in (two, three)] == [[0], [798]]
    assert by_class(dataset, two.truth) == {"WheelchairPusher": 2}
    assert by_class(dataset, two.video.detections) == {"WalkerResting": 1}
    assert (len(dataset.class_names), two.occlusion.tolist()) == (9, [2, 2])
    train, _ = loaded(tmp_path, split="pmma", part="train")
    assert [each.length for each in train.sequences] == [1700, 533]


def test_names_in_a_file_cannot_leave_the_dataset(run, tmp_path):
    write(
        tmp_path,
        {"annotations.xml": cvat(track(0, "fish", [1]), "<name>../../x</name><size>2</size>")},
    )
    run("cvat", "annotations.xml", *RATE)
    assert loaded(tmp_path)[1].folder.parent == tmp_path / "data/own"
