"""The product as a stranger gets it: a wheel, in an environment of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder, uv = tmp_path_factory.mktemp("install"), (sys.executable, "-m", "uv")
    run(*uv, "build", "--wheel", "--out-dir", folder, ROOT)
    run(*uv, "venv", "--python", sys.executable, folder / "env")
    wheel, pins = next(folder.glob("*.whl")), ROOT / "constraints.txt"
    run(*uv, "pip", "install", "--python", folder / "env", "-c", pins, wheel)
    return folder / "env" / "bin" / "motablate"


def test_the_wheel_runs_a_study_beside_modules_with_our_names(installed, tmp_path):
    (tmp_path / "tracker").mkdir()
    for name in ("cli.py", "tracker/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module was imported')")
    steps = "steps=[kalman_state,post_processing]"
    run(installed, "run", "--out", "study", "--dataset", "sim-dance", steps, cwd=tmp_path)
    study = json.loads((tmp_path / "study" / "study.json").read_text())
    assert (study["state"], study["simulated"]) == ("finished", True)
    assert (tmp_path / "study" / "report.html").is_file()
    rows = {row["name"]: row for row in study["steps"][1]["variants"]}
    assert rows["aflink"]["status"] == "not_run"  # This environment has no torch.


def test_the_shell_completes_commands(installed):
    asking = {
        "_MOTABLATE_COMPLETE": "complete_bash",
        "COMP_WORDS": "motablate co",
        "COMP_CWORD": "1",
    }
    offered = run(installed, env=os.environ | asking).split()
    assert sorted(offered) == ["compare", "complexity", "components"]
