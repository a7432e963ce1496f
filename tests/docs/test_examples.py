"""Each page's `sh` blocks run, in order. Commands that need a download or hours are in `text`."""

import shlex
import shutil

import pytest

from tests.docs.pages import PAGES, ROOT, blocks, runnable_commands

pytestmark = pytest.mark.slow


def shortened(words):
    if words[0] == "run" and not any(word.startswith("steps=") for word in words):
        return [*words, "steps=[oai]", "grid.match.points=3", "grid.start.points=3"]
    return [*words, "--epochs", "1"] if words[:2] == ["prepare", "aflink"] else words


# tests/prepare/test_hub_models.py runs the walk-through.
RUN_HERE = [page for page in PAGES if runnable_commands(page) and page.name != "from-video.md"]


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
    step.write_text(blocks(ROOT / "docs/study.md", "yaml")[0][1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOTABLATE_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("page", RUN_HERE, ids=lambda page: page.name)
def test_the_commands_run(page, desk, motablate):
    for words in runnable_commands(page):
        done = motablate(*shortened(words))
        assert done.code == 0 and done.out, (shlex.join(words), done.err)
