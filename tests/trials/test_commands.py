import json
import shutil
import subprocess
import sys
import zipfile
from itertools import product

import pytest

from ablation.data.load import load_dataset
from ablation.settings import load_preset
from ablation.trials.runner import Runner
from ablation.trials.trial import Trial
from tests.trials.fixtures import ROOT, scaled_scores


@pytest.fixture
def track(motablate, data, tmp_path):
    def run(*args, out="out"):
        return motablate(
            "track", "--data", data, "--dataset", "sim-dance", "--out", tmp_path / out, *args
        )

    return run


def results(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.txt")}


def test_the_written_tracks_score_what_the_trial_scores(track, motablate, data, tmp_path):
    assert track("--preset", "bytetrack", "post.fill=li").code == 0
    scored = motablate("eval", "--data", data, "--dataset", "sim-dance", tmp_path / "out", "--json")
    config = load_preset("bytetrack").replace({"post.fill": "li"})
    with Runner() as runner:
        [outcome] = runner.run([Trial(config, load_dataset(data, "sim-dance"))])
    assert json.loads(scored.out)["combined"]["HOTA"] == pytest.approx(outcome.hota, abs=1e-9)


def test_a_sequence_is_the_same_alone_or_with_others_and_from_the_saved_settings(track, tmp_path):
    track("--workers", 4, "main.limit=0.6", out="all")
    saved = tmp_path / "all" / "tracker.yaml"
    track("--workers", 1, "--sequences", "sim-dance-03", "--config", saved, out="one")
    [(name, content)] = results(tmp_path / "one").items()
    assert content and content == results(tmp_path / "all")[name]


def test_another_trackers_results_are_never_overwritten(track, tmp_path):
    assert track("--preset", "sort").code == track("--preset", "sort").code == 0
    before = results(tmp_path / "out")
    assert track("--preset", "bytetrack").code == 2
    assert results(tmp_path / "out") == before


def test_a_missing_input_names_the_override_that_runs_without(track, tmp_path):
    (tmp_path / "mine.yaml").write_text("main.summation: weighted_sum")
    refused = track("--config", tmp_path / "mine.yaml")
    assert refused.code == 2 and "embeddings" in refused.err
    assert not (tmp_path / "out").exists()
    assert track("--config", tmp_path / "mine.yaml", refused.err.split()[-1]).code == 0


def test_an_override_that_cannot_act_is_reported(track):
    assert "cwku.threshold cannot act" in track("--preset", "sort", "cwku.threshold=0.5").err


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ("MOT17", ["clip-DPM.txt", "clip-FRCNN.txt", "clip-SDP.txt"]),
        ("DanceTrack", ["tracker/clip.txt"]),
        ("MOT20", ["clip.txt"]),
    ],
)
def test_a_submission_needs_no_truth(motablate, data, tmp_path, dataset, expected):
    clip = tmp_path / "data" / dataset / "test" / "clip"
    shutil.copytree(data / "sim-dance" / "sim-dance-01", clip, ignore=shutil.ignore_patterns("gt"))
    out = tmp_path / "out"
    done = motablate("track", "--data", tmp_path / "data", "--split", "test", "--zip", "--out", out)
    assert done.code == 0, done.err
    with zipfile.ZipFile(out / "submission.zip") as archive:
        assert archive.namelist() == expected
        assert archive.read(expected[0]) == (out / "clip.txt").read_bytes() != b""


def test_track_imports_no_library_that_it_does_not_need(data, tmp_path):
    arguments = ["track", "--data", data / "sim-dance", "--out", tmp_path / "out"]
    command = [sys.executable, "-X", "importtime", "-m", "cli", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"hydra", "optuna", "pandas", "trackeval", "cv2"}


def test_clearing_the_cache_removes_only_what_is_ours(motablate, tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("MOTABLATE_CACHE", str(home))
    for name in ("trials", "compiled", "thesis"):
        (home / name).mkdir(parents=True)
        (home / name / "file").write_bytes(bytes(2000))
    assert motablate("cache").out.count("2.0 kB") == 2
    assert motablate("cache", "clear", "trial").code == 2
    assert motablate("cache", "clear", "trials").out == "Freed 2.0 kB.\n"
    assert motablate("cache", "clear").out == "Freed 2.0 kB.\n"
    assert [each.name for each in home.iterdir()] == ["thesis"]


@pytest.mark.parametrize("scale", [0.4, 0.6, 0.8])
def test_the_default_tracker_suits_a_less_sure_detector(motablate, data, tmp_path, scale):
    def hota(root, out):
        assert not motablate("track", "--data", root, "--out", out).err
        done = motablate("eval", "--data", root, out, "--json")
        return json.loads(done.out)["combined"]["HOTA"]

    low = scaled_scores(data / "sim-dance", tmp_path / "low", scale)
    assert hota(low, tmp_path / "a") > 0.9 * hota(data / "sim-dance", tmp_path / "b") > 40


@pytest.mark.parametrize(
    ("preset", "scale"), [("best", 0.1), *product(["bytetrack", "ocsort"], [0.1, 0.6])]
)
def test_low_scores_are_named_with_overrides_that_work(motablate, data, tmp_path, preset, scale):
    def tracked(root, out, *overrides):
        where = "--data", root, "--sequences", "sim-dance-01", "--out", tmp_path / out
        done = motablate("track", *where, "--preset", preset, *overrides)
        return done.err, (tmp_path / out / "sim-dance-01.txt").read_text().count("\n")

    low = scaled_scores(data / "sim-dance", tmp_path / "low", scale)
    quiet, usual = tracked(data / "sim-dance", "usual")
    warning, few = tracked(low, "few")
    assert not quiet and few < usual / 2 and "starts tracks only above" in warning
    _, mended = tracked(low, "mended", *warning.split("try: ")[1].split())
    assert mended > 0.8 * usual


def test_a_sequence_without_detections_is_named(motablate, data, tmp_path):
    root = shutil.copytree(data / "sim-dance", tmp_path / "data")
    next(root.glob("sim-dance-02/det/*.txt")).write_text("")
    done = motablate("track", "--data", root, "--out", tmp_path / "out")
    assert done.code == 0 and "sim-dance-02: no tracks, as" in done.err
