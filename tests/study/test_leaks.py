"""A link model that has seen the scored frames gives no score, in any command."""

import json

import numpy as np
import pytest

from ablation.data.provenance import write_sidecar
from ablation.data.simulate import simulate_dataset, write_simulated
from ablation.trials import export
from tracker.engine import track


@pytest.fixture
def command(motablate, tmp_path):
    root = tmp_path / "data"
    made = simulate_dataset("sim-dance", sequences=2, frames=30, people=4, embedding_width=0)
    write_simulated(made, root / "sim-dance")
    np.savez(root / "aflink.npz", never_read=np.zeros(1))
    write_sidecar(root / "aflink.npz", "test", None, {"sim-dance": ["sim-dance-02"]})
    return lambda *args: motablate(*args, "--data", root, "--out", tmp_path / "out")


def test_its_rows_are_not_run(command, tmp_path):
    assert command("run", "steps=[post_processing]", "grid.match.points=1", "reruns=2").code == 0
    [step] = json.loads((tmp_path / "out" / "study.json").read_text())["steps"]
    skipped = [row for row in step["variants"] if row["status"] == "not_run"]
    assert [row["name"] for row in skipped] == ["aflink", "aflink+li", "aflink+gsi", "aflink+gbi"]
    assert "trained on the scored frames" in skipped[0]["reason"]
    assert skipped[0]["commands"][0].endswith("--force")


@pytest.mark.parametrize(
    "words", ["run post.link=aflink", "tune post.link=aflink", "tune post.link=none,aflink"]
)
def test_asking_for_it_is_refused(command, words):
    done = command(*words.split())
    assert done.code == 2 and "was trained on these frames" in done.err


def test_a_declared_space_leaves_it_out(command, tmp_path):
    assert command("tune", "space=offline", "--sampler", "random", "--trials", 20).code == 0
    trials = (tmp_path / "out" / "trials.csv").read_text()
    assert "motion" in trials and "aflink" not in trials


def test_track_warns(command, monkeypatch):
    monkeypatch.setattr(export, "final_tracks", lambda each, config: track(each.video, config))
    done = command("track", "post.link=aflink")
    assert done.code == 0 and "was trained on these frames" in done.err
