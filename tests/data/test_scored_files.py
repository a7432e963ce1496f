"""Truth and results as people save them, through `eval`. The scores are TrackEval's."""

import json

import pytest

from tests.data.folders import RESULTS, TRUTH, each_row, sequence, still, write

BASE = {"HOTA": 81.009, "DetA": 87.5, "AssA": 75, "MOTA": 75, "IDF1": 80}


@pytest.fixture
def evaluate(tmp_path, motablate):
    def run(*options, truth=TRUTH, results=RESULTS, length=4, files=None):
        sequence(tmp_path / "data/MOT17/a", truth, None, length)
        write(tmp_path, {"results/a.txt": results, **(files or {})})
        done = motablate(
            "eval", "--data", tmp_path / "data", tmp_path / "results", "--json", *options
        )
        done.json = json.loads(done.out) if done.code == 0 else None
        return done

    return run


def assert_scores(done, **expected):
    assert done.code == 0, done.err
    assert {key: done.json["combined"][key] for key in expected} == pytest.approx(
        expected, abs=1e-3
    )


def assert_refused(done, *words):
    assert (done.code, done.out) == (2, "")
    assert len(done.err.splitlines()) == 1
    assert [word for word in words if word not in done.err] == [], done.err


def corners(row):
    return [*row[:4], int(row[2]) + int(row[4]), int(row[3]) + int(row[5]), row[6]]


FORMS = {
    "clean": lambda text: text,
    "spaces": lambda text: text.replace(",", " "),
    "tabs": lambda text: text.replace(",", "\t"),
    "comma and space": lambda text: text.replace(",", ", "),
    "final comma": lambda text: text.replace("\n", ",\n"),
    "final space": lambda text: text.replace("\n", " \n"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ",").replace("80", "80,0"),
    "quoted": lambda text: each_row(text, lambda row: [f'"{each}"' for each in row]),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n") + ",,,,\n",
    "comments": lambda text: "# saved on each frame\n" + text + "# end\n",
    "floats": lambda text: each_row(text, lambda row: map(float, row)),
    "exponents": lambda text: each_row(text, lambda row: [f"{float(each):e}" for each in row]),
    "6 columns": lambda text: each_row(text, lambda row: row[:6]),
    "7 columns": lambda text: each_row(text, lambda row: row[:7]),
    "reversed": lambda text: "".join(text.splitlines(True)[::-1]),
    "shuffled": lambda text: "".join(sorted(text.splitlines(True), key=lambda row: row[::-1])),
    "header": lambda text: (
        "frame,id,x,y,w,h,conf,a,b,c\n" + each_row(text, lambda row: [*row, -1][:10])
    ),
    "official header": lambda text: (
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"
        + each_row(text, lambda row: [*row[:7], 5, 6, 7])
    ),
    "corners": lambda text: "frame,id,left,top,right,bottom,conf\n" + each_row(text, corners),
    "commented corners": lambda text: "# frame id x1 y1 x2 y2 conf\n" + each_row(text, corners),
    "other order": lambda text: (
        "Track ID,Frame,X,Y,Width,Height\n"
        + each_row(text, lambda row: [row[1], row[0], *row[2:6]])
    ),
    "a column of text": lambda text: (
        "frame,id,x,y,w,h,name\n" + each_row(text, lambda row: [*row[:6], "Ann"])
    ),
    "longer header": lambda text: "frame,id,x,y,w,h,conf,a,b,c\n" + text,
    "huge ids": lambda text: each_row(text, lambda row: [row[0], 2**40 + int(row[1]), *row[2:]]),
}


@pytest.mark.parametrize("side", ["truth", "results"])
@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_file_scores_as_a_clean_one(evaluate, side, form):
    done = evaluate(**{side: FORMS[form](TRUTH if side == "truth" else RESULTS)})
    assert_scores(done, **BASE)
    assert "warning" not in done.err


@pytest.mark.parametrize("tail", [(1, -1, -1, -1), (1, 4.5, 5.5, 0), (1, 7, 8, 0)])
def test_a_world_position_is_no_class(evaluate, tail):
    assert_scores(evaluate(truth=each_row(TRUTH, lambda row: [*row[:6], *tail])), **BASE)


def test_boxes_may_leave_the_image(evaluate):
    def shifted(text):
        return each_row(text, lambda row: [*row[:2], int(row[2]) - 35, *row[3:]])

    assert_scores(evaluate(truth=shifted(TRUTH), results=shifted(RESULTS)), **BASE)


FAULTS = {
    "half a frame": (lambda text: text.replace("2,1,20", "2.5,1,20"), ":2:", "2.5"),
    "frame 0": (lambda text: text.replace("2,1,20", "0,1,20"), ":2:", "count from 1"),
    "past the end": (lambda text: text.replace("2,1,20", "5,1,20"), ":2:", "frame 5", "is 4"),
    "half an id": (lambda text: text.replace("2,1,20", "2,1.5,20"), ":2:", "id is 1.5"),
    "inexact id": (lambda text: text.replace("2,1,20", f"2,{2**53 + 1},20"), ":2:", "2^53"),
    "nan": (lambda text: text.replace("3,1,30", "3,1,nan"), ":3:", "nan"),
    "inf": (lambda text: text.replace("3,1,30,20,40", "3,1,30,20,inf"), ":3:", "inf"),
    "a word": (lambda text: "\n\n" + text.replace("3,1,30", "3,1,x"), ":5:", "column 3", "'x'"),
    "failed formula": (lambda text: each_row(text, lambda r: [*r[:6], "#N/A"]), ":1:", "#N/A"),
    "empty cell": (lambda text: text.replace("3,1,30", "3,1,"), ":3:", "column 3"),
    "cut short": (lambda text: text[:-12], "columns", "as on line 1"),
    "5 columns": (lambda text: each_row(text, lambda row: row[:5]), ":1:", "5 columns"),
    "written twice": (lambda text: text * 2, "frame 1 has id 1 twice", "lines 1 and"),
    "UTF-16": (lambda text: text.encode("utf-16"), "UTF-8"),
    "a web page": (lambda _: "<html>Not found</html>", "not a row of numbers"),
    "a sentence": (lambda _: "the tracker stopped with an error here", "not a row of numbers"),
    "strange header": (
        lambda text: "a,b,c,d,e,f\n" + each_row(text, lambda row: row[:6]), "names no frame",
    ),
    "normalised": (
        lambda text: each_row(text, lambda r: [*r[:2], *(int(n) / 640 for n in r[2:6]), *r[6:]]),
        "normalised",
    ),
    "every id -1": (lambda text: each_row(text, lambda row: [row[0], -1, *row[2:]]), "id is -1"),
}  # fmt: skip


@pytest.mark.parametrize("side", ["truth", "results"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_refused_with_its_place_and_cause(evaluate, side, fault):
    change, *words = FAULTS[fault]
    done = evaluate(**{side: change(TRUTH if side == "truth" else RESULTS)})
    assert_refused(done, "gt.txt" if side == "truth" else "a.txt", *words)


def test_a_repeated_id_names_both_lines(evaluate):
    assert_refused(evaluate(results=RESULTS * 2), "frame 1 has id 1 twice, on lines 1 and 8")


def test_corners_without_a_header_are_noticed(evaluate):
    truth = still(range(1, 31), box="500,300,40,80")
    done = evaluate(truth=truth, results=each_row(truth, corners), length=30)
    assert_refused(done, "right and bottom")


@pytest.mark.parametrize(
    ("tail", "cause"),
    [((0, 1, 1), "no row to score"), ((1, 0, 1), "class 1"), ((0.9,), "column 7")],
)
def test_truth_that_would_score_nothing_is_refused(evaluate, tail, cause):
    assert_refused(evaluate(truth=each_row(TRUTH, lambda row: [*row[:6], *tail])), cause)


def test_an_empty_results_file_is_pooled_and_an_absent_one_refused(evaluate, tmp_path):
    sequence(tmp_path / "data/MOT17/b")
    assert_refused(evaluate(), "b.txt")
    done = evaluate(files={"results/b.txt": ""})
    assert_scores(done, HOTA=57.282, MOTA=37.5)
    hotas = [each["HOTA"] for each in done.json["sequences"].values()]
    assert hotas == pytest.approx([81.009, 0], abs=1e-3)


def test_without_seqinfo_the_guesses_are_stated(evaluate):
    done = evaluate(length=None)
    assert_scores(done, **BASE)
    assert "4 frames" in done.err
    assert "30 frames a second" in done.err


def test_the_half_split_keeps_frame_numbers(evaluate):
    files = {"truth": still(range(1, 11)), "length": 10}
    assert_scores(evaluate("--split", "half", results=still(range(7, 11)), **files), HOTA=100)
    assert_scores(evaluate("--split", "half", results=still(range(1, 11)), **files), HOTA=100)
    assert_scores(evaluate("--split", "all", results=still(range(7, 11)), **files), HOTA=40)
    done = evaluate("--split", "half", results=still(range(1, 5)), **files)
    assert_refused(done, "frames 7–10", "renumbered")


def test_an_unconfirmed_row_is_left_out_with_a_warning(evaluate):
    done = evaluate(results=RESULTS.replace("4,3,", "4,-1,"))
    assert_scores(done, HOTA=79.057)
    assert "a.txt:7: left out" in done.err


def test_boxes_on_unscored_truth_are_false_positives(evaluate):
    truth = TRUTH.replace("200,20,40,80,1", "200,20,40,80,0")
    assert_scores(evaluate(truth=truth), HOTA=75.593, MOTA=25)


def test_boxes_on_a_distractor_drop_out(evaluate):
    truth = TRUTH + still(range(1, 5), 3, "400,20,40,80", "0,7,1")
    results = RESULTS + still(range(1, 5), 9, "400,20,40,80", "0.9,-1,-1,-1")
    assert_scores(evaluate(truth=truth, results=results), **BASE)
    assert_scores(evaluate(truth=f"frame,id,x,y,w,h,a,b,c\n{truth}", results=results), **BASE)


def test_a_flat_result_box_is_a_false_positive(evaluate):
    assert_scores(evaluate(results=RESULTS + "3,9,400,20,0,80,0.9,-1,-1,-1\n"), HOTA=76.376)


CRABS = {
    "truth": TRUTH.replace("200,20,40,80,1,1", "200,20,40,80,1,2"),
    "results": each_row(RESULTS, lambda row: [*row[:7], 1 + (row[2] == "200"), -1, -1]),
}
LABELS = {"data/MOT17/a/gt/labels.txt": "fish\ncrab\n"}


def test_named_classes_are_not_the_benchmarks_distractors(evaluate):
    done = evaluate(**CRABS, files=LABELS)
    assert_scores(done, **BASE)
    assert "plain rules" in done.err


@pytest.mark.parametrize(("view", "hota"), [("fish", 100), ("crab", 55.902)])
def test_named_classes_score_apart(evaluate, view, hota):
    assert_scores(evaluate("--view", view, **CRABS, files=LABELS), HOTA=hota)


def test_a_dropped_class_leaves_truth_and_results_alike(evaluate):
    files = LABELS | {"data/MOT17/dataset.yaml": "drop: [Crab]"}
    assert_scores(evaluate(**CRABS, files=files), HOTA=100)


def test_results_without_classes_do_not_vanish_with_class_1(evaluate):
    files = LABELS | {"data/MOT17/dataset.yaml": "drop: [fish]"}
    assert_scores(evaluate(**CRABS, files=files), HOTA=55.902)
    done = evaluate(truth=CRABS["truth"], files=files)
    assert (done.code, "column 8 must hold the class" in done.err) == (2, True)


def test_merged_identities_are_one_track(evaluate):
    files = {"data/MOT17/dataset.yaml": "same_identity: {a: [[2, 7]]}"}
    assert_scores(evaluate(truth=TRUTH.replace("4,2,", "4,7,"), files=files), **BASE)
    assert_refused(evaluate(truth=TRUTH.replace("4,1,", "4,7,"), files=files), "share a frame")
