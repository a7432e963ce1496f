"""Each page's `sh` blocks run, in order. Commands that need a download or hours are in `text`."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("motablate ")]


def shortened(words):
    if words[0] == "run" and not any(word.startswith("steps=") for word in words):
        return [*words, "steps=[oai]", "grid.match.points=3", "grid.start.points=3"]
    return [*words, "--epochs", "1"] if words[:2] == ["prepare", "aflink"] else words


# tests/prepare/test_hub_models.py runs the walk-through.
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if commands(page) and page.name != "from-video.md"
]


@pytest.fixture
def desk(shared_data, tmp_path, monkeypatch):
    """What the pages take a reader to have: the benchmarks, a dataset, results and the examples."""
    (data := tmp_path / "data").mkdir()
    for name in ("MOT17", "MOT20", "DanceTrack"):
        (data / name).symlink_to(shared_data / name)
    own = shutil.ignore_patterns("PETS*", "acf.txt")
    shutil.copytree(shared_data / "MOT15", data / "shop", ignore=own, copy_function=shutil.copyfile)
    (tmp_path / "results").symlink_to(shared_data / "results/MOT17/mpntrack")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (step := tmp_path / "mine/step/damping.yaml").parent.mkdir(parents=True)
    step.write_text(blocks(ROOT / "docs/study.md", "yaml")[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOTABLATE_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, desk, motablate):
    for words in commands(page):
        done = motablate(*shortened(words))
        assert done.code == 0 and done.out, (shlex.join(words), done.err)
