from dataclasses import replace

import pytest

from ablation import settings
from cli.progress import Progress, duration, seconds
from tracker.config import Config
from tracker.errors import InputError, InputWarning


def saved(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        "main:\n  limit: 0.5\n",
        "\ufeffmain:\r\n  limit: 0.5\r\n",
        "main.limit: 5e-1",
        '{"main": {"limit": 0.5}, "about": "Zoë\'s"}',
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(tmp_path, content):
    assert settings.load_config(saved(tmp_path / "a.yaml", content)) == Config({"main.limit": 0.5})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("main:\n  limt: 0.5", r"a.yaml: unknown setting 'main.limt'; did you mean 'main.limit'"),
        ("main:\n  limit: 0,5", r"a.yaml: main.limit is '0,5'"),
        ("main:\n  limit: 0.5\nmain:\n  ocm: 0.1", r"a.yaml:3: .*main .* twice"),
        ("main:\n\tlimit: 0.5", r"a.yaml:2: "),
        ("- main", r"a.yaml.*key: value"),
        ("main.limit: 0.5".encode("utf-16"), r"a.yaml: not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        settings.load_config(saved(tmp_path / "a.yaml", content))


def test_every_preset_survives_being_written_and_has_no_filter_on_boxes(tmp_path):
    assert settings.DEFAULT_PRESET in settings.group_files("preset")
    for name in settings.group_files("preset"):
        config = settings.load_preset(name)
        text = settings.config_text(config, {"note": "two\nlines"})
        assert settings.load_config(saved(tmp_path / "a.yaml", text)).key == config.key
        assert not any(config[key] for key in settings.DATASET_KEYS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("MOT17", [100, 1.6]),
        ("mot20-train", [100, 1.6]),
        ("DanceTrack", [100, None]),
        ("cars", [0, None]),
    ],
)
def test_only_the_benchmarks_filter_their_output(dance, name, expected):
    config = settings.configure(replace(dance, name=name), settings.find("preset", "sort"), {})
    assert [config[key] for key in settings.DATASET_KEYS] == expected


def test_a_filter_brought_from_another_dataset_is_announced(dance, tmp_path):
    with pytest.warns(InputWarning, match=r"output.max_aspect=1.6"):
        settings.configure(dance, saved(tmp_path / "a.yaml", "output.max_aspect: 1.6"), {})


def test_a_config_dir_extends_ours_and_overrides_win(dance, tmp_path):
    saved(tmp_path / "preset" / "mine.yml", "main: {limit: 0.5, ocm: 0.1}")
    saved(tmp_path / "dataset" / "sim-dance.yaml", "output.min_area: 7\nmain.ocm: 0.3")
    file = settings.tracker_file("mine", None, tmp_path)
    config = settings.configure(dance, file, settings.parse_overrides(["main.limit=.6"]), tmp_path)
    assert config == Config({"main.limit": 0.6, "main.ocm": 0.1, "output.min_area": 7})
    assert settings.load_preset("sort", tmp_path) == settings.load_preset("sort")


def test_overrides_follow_hydras_grammar():
    texts = ["+a.b=null", "c={d:true,e:'x'}", "f=[{g:1e-3}]", "h=none"]
    expected = {"a.b": None, "c.d": True, "c.e": "x", "f": [{"g": 0.001}], "h": "none"}
    assert settings.parse_overrides(texts) == expected


@pytest.mark.parametrize("text", ["main.limit", "main.limit=0,5", "~main.limit", "a=[", "a=f(1)"])
def test_a_bad_override_is_quoted_back(text):
    with pytest.raises(InputError) as caught:
        settings.parse_overrides([text])
    assert repr(text) in str(caught.value)


@pytest.mark.parametrize(
    ("text", "expected"), [("45", 45), ("1h30m", 5400), ("1.5 H", 5400), ("7:50:00", 28200)]
)
def test_time_limits(text, expected):
    assert seconds(text) == expected


@pytest.mark.parametrize("text", ["", "0", "-5m", "7:50", "1h30", "soon", "1.2.3"])
def test_an_unclear_time_limit_is_refused(text):
    with pytest.raises(InputError):
        seconds(text)


def test_without_a_terminal_progress_is_a_line_now_and_then(tmp_path, capsys, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("cli.progress.time.monotonic", lambda: clock[0])
    with Progress(tmp_path) as progress:
        progress.stage("[bold]step", 1000)
        for clock[0] in range(1, 41):
            progress.advance(1)
    printed = capsys.readouterr().err
    assert [line[20:] for line in printed.splitlines()] == [
        "[bold]step: 0/1,000 trials",
        f"[bold]step: 30/1,000 trials, {duration(970)} left",
        "Finished: 40 trials run, 0 reused.",
    ]
    assert len((tmp_path / "study.log").read_text().splitlines()) == 3
