import csv
import json
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

from ablation.study.source import Source
from ablation.tryout.plan import plan_tryout
from tests.plugins.files import EXAMPLES, PLAIN, written
from tests.plugins.test_outside import outside

pytestmark = pytest.mark.filterwarnings(PLAIN)

SMALL = ("grid.match.points=3", "grid.start.ladder=[0.5,0.7]", "reruns=4", "--workers", 1)


@pytest.fixture
def try_(motablate, data, tmp_path):
    def run(file, *more, dataset="sim-dance", on="bytetrack"):
        where = "--data", data, "--dataset", dataset, "--out", tmp_path / "out"
        return motablate("try", EXAMPLES / file, *where, "--on", on, *SMALL, *more)

    return run


def test_the_table_the_evidence_and_the_files(try_, motablate, data, tmp_path):
    done, out = try_("cost.py", on="bytetrack,botsort"), tmp_path / "out"
    assert done.code == 0, done.err
    assert max(map(len, [line for line in done.out.splitlines() if str(out) not in line])) <= 100
    assert "BoT-SORT + cost" in done.out and "Verdict on simulated data: cost" in done.out
    record = json.loads((out / "try.json").read_text())
    for row in record["baselines"]:
        without, with_it = row["without"]["sim-dance"], row["with"]["sim-dance"]
        assert with_it["gain"] == with_it["HOTA"] - without["HOTA"] != 0
        assert with_it["noise"] > 0 and with_it["ms_per_frame"] > 0
        curve = dict(row["sensitivity"]["plugin.cost.weight"]["sim-dance"])
        assert curve[with_it["params"]["plugin.cost.weight"]] == with_it["HOTA"]
        assert (min(curve), max(curve)) == (0.2, 1.4)

    with (out / "trials.csv").open() as file:
        grid = [each for each in csv.DictReader(file) if each["purpose"] == "grid"]
    assert list(Counter((each["step"], each["variant"]) for each in grid).values()) == [6] * 4
    latex = " ".join((out / "tables" / "ablation.tex").read_text().split())
    assert "tuned on 6 points" in latex and "Simulated data" in latex
    assert f"{with_it['HOTA']:.2f}" in latex and "U+" not in latex
    assert ElementTree.parse(out / "figures" / "sensitivity_weight_sim-dance.svg")

    where = "--data", data, "--dataset", "sim-dance"
    motablate("track", *where, "--config", out / "best/botsort-sim-dance.yaml", "--out", out / "t")
    scored = json.loads(motablate("eval", *where, out / "t", "--json").out)["combined"]
    assert scored["HOTA"] == pytest.approx(with_it["HOTA"]) and scored["IDSW"] == with_it["IDSW"]
    assert ": 0 trials run" in try_("cost.py", on="bytetrack,botsort").err


@pytest.mark.parametrize(
    ("declaration", "result", "verdict"),
    [
        ("cost(compiled=False, w=plugin.between(0.1, 0.9))", "0 * a.score", "inert"),
        ("start_rule(compiled=False)", "a.box.x1 < 700", "hurts"),
    ],
)
def test_the_verdict_where_it_is_known(try_, tmp_path, declaration, result, verdict):
    file = written(tmp_path, f"@plugin.{declaration}\ndef f(a, b, p):\n    return {result}\n")
    assert json.loads(try_(file, "--json").out)["verdict"] == verdict


def test_what_mends_a_broken_tracker_helps(try_, tmp_path):
    (broken := tmp_path / "stuck.yaml").write_text(
        "kalman: {centre_noise: 0.001, centre_velocity_noise: 0.001}"
    )
    last_seen = """
    @plugin.distance(compiled=False)
    def from_the_last_detection(tracks, detections, p):
        a, b = tracks.seen1.box, detections.box
        moved = abs(a.x1 - b.x1) + abs(a.y1 - b.y1) + abs(a.x2 - b.x2) + abs(a.y2 - b.y2)
        return (moved / (b.y2 - b.y1)).clip(0, 1)
    """
    done = try_(written(tmp_path, last_seen), "output.detection_weight=1", "--json", on=str(broken))
    record = json.loads(done.out)
    assert (record["verdict"], record["baselines"][0]["label"]) == ("helps", "stuck")


def test_the_grid_follows_a_cost_that_shifts_the_scale(try_, tmp_path):
    flat = "@plugin.cost(compiled=False)\ndef f(a, b, p):\n    return 0.3"
    assert try_(written(tmp_path, flat), "grid.match.moves_with=[main.]").code == 0
    with (tmp_path / "out" / "trials.csv").open() as file:
        scans = [each for each in csv.DictReader(file) if each["purpose"] == "settle"]
    without, with_it = (
        {each["main.limit"] for each in scans if each["variant"] == side}
        for side in ("without", "with")
    )
    assert with_it == without and len(with_it) > 3


def test_another_program_is_set_against_the_baseline(try_, tmp_path):
    one_point = "grid.match.ladder=[0.8]", "reruns=0"
    done = try_(outside(tmp_path), *one_point, dataset="sim-street")
    assert "ByteTrack versus mine" in done.out and "gets no verdict without reruns" in done.out


def test_parameters_can_be_fixed_or_listed():
    def planned(*overrides):
        source = Source(names=("sim-dance",))
        return plan_tryout(EXAMPLES / "embeddings.py", source, ["sort"], overrides)

    assert planned().own == {"plugin.embeddings.weight": [0.2, 0.4, 0.6, 0.8, 1.0]}
    tryout = planned("weight=0.3", "frames=[20,5]")
    assert tryout.own == {"plugin.embeddings.frames": [5, 20]}
    assert tryout.pairs[0].with_it["sim-dance"]["plugin.embeddings.weight"] == 0.3


def test_the_benchmarks_default_to_the_half_split(shared_data):
    source = Source(shared_data, ("MOT17",), sequences="MOT17-09")
    [dataset] = plan_tryout(EXAMPLES / "cost.py", source, None, []).study.datasets.values()
    assert (dataset.split, dataset.sequences[0].first_frame) == ("half", 525 // 2 + 2)


@pytest.mark.parametrize(
    ("file", "more", "on", "cause"),
    [
        ("absent.py", [], "sort", "No such file"),
        ("cost.py", [], "bytetrak", "did you mean 'bytetrack'"),
        ("cost.py", [], "deepsort", "run without: main.summation=spatial_only"),
        ("embeddings.py", [], "sort", "motablate prepare embeddings --data"),
        ("cost.py", ["weight=heavy"], "sort", "weight is 'heavy'; expected a number"),
        ("cost.py", ["wieght=1"], "sort", "did you mean 'weight'"),
        ("cost.py", ["steps=[oai]"], "sort", "there are no steps here"),
    ],
)
def test_bad_input_stops_before_any_work(try_, tmp_path, file, more, on, cause):
    done = try_(file, *more, on=on)
    assert (done.code, done.out) == (2, "") and cause in done.err
    assert not (tmp_path / "out").exists()


def test_a_failing_plugin_stops_at_its_first_trial(try_, tmp_path):
    done = try_(
        written(tmp_path, "@plugin.cost(compiled=False)\ndef f(a, b, p):\n    return 1 / 0")
    )
    assert done.code == 2 and "Baselines" not in done.err
    assert f"error: {tmp_path / 'mine.py'}:4: ZeroDivisionError" in done.err


def test_the_results_of_another_plugin_are_not_overwritten(try_):
    assert try_("post_processor.py", "fewest=5").code == 0
    assert "already holds other files" in try_("cost.py").err


@pytest.mark.slow
def test_the_latex_compiles(try_, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is absent")
    shutil.copy(EXAMPLES / "post_processor.py", file := tmp_path / "50% & more_.py")
    assert try_(file).code == 0
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "all.tex"]
    assert subprocess.run(command, cwd=tmp_path / "out" / "tables").returncode == 0


def test_detections_of_another_scale_stop_it(motablate, data, tmp_path):
    root = shutil.copytree(data / "sim-dance", tmp_path / "data")
    file = next(root.glob("*/det/*.txt"))
    rows = np.loadtxt(file, delimiter=",")
    rows[:, 2:6] /= 3
    np.savetxt(file, rows, "%g", ",")
    done = motablate("try", EXAMPLES / "cost.py", "--data", root, "--out", tmp_path / "out")
    assert done.code == 2 and "match almost no truth" in done.err
