import pickle
from collections import Counter

import numpy as np
import pytest
from numba.core import event

from ablation.data.simulate import simulate_dataset
from ablation.settings import load_preset
from ablation.trials.runner import Runner
from ablation.trials.trial import Trial, final_tracks
from tests.plugins.files import EXAMPLES, PLAIN, plugged, rows, written
from tests.trials.local_cluster import LocalCluster
from tracker.boxes import Boxes, Video
from tracker.config import Config
from tracker.engine import track
from tracker.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings(PLAIN)

FLAT_COST = """
@plugin.cost(compiled=False, extra=0.3)
def flat(tracks, detections, p):
    return p.extra
"""


@pytest.fixture(scope="module")
def crowd():
    return simulate_dataset("sim-crowd", sequences=1, frames=100, embedding_width=0)


def tracks_of(dataset, config):
    return [rows(final_tracks(sequence, config)) for sequence in dataset.sequences]


def run(trials, **options):
    with Runner(workers=1, **options) as runner:
        return runner.run(trials), runner


@pytest.mark.parametrize("preset", ["sort", "bytetrack", "ocsort"])
@pytest.mark.parametrize("example", ["cost.py", "plain_python.py"])
def test_a_cost_equals_the_same_cost_built_in(crowd, example, preset):
    base = load_preset(preset)
    found = tracks_of(crowd, plugged(example, base, weight=1.2))
    assert found == tracks_of(crowd, base.replace({"main.depth_cost": 1.2}))
    assert found != tracks_of(crowd, base)


@pytest.mark.parametrize("preset", ["sort", "bytetrack"])
def test_a_distance_equals_the_same_distance_built_in(crowd, preset):
    base = load_preset(preset)
    found = tracks_of(crowd, plugged("distance.py", base, power=3))
    built_in = base.replace({"main.distance": "hmiou", "main.height_power": 3})
    assert found == tracks_of(crowd, built_in) != tracks_of(crowd, base)


def test_a_start_rule_equals_the_start_threshold(dance, tmp_path):
    rule = """
    @plugin.start_rule(compiled=False)
    def sure(detection, tracks, p):
        return detection.score > 0.9
    """
    found = tracks_of(dance, plugged(written(tmp_path, rule)))
    assert found == tracks_of(dance, Config({"start.score": 0.9})) != tracks_of(dance, Config())


def test_the_start_rule_refuses_a_box_inside_a_track():
    person, part, other = [0, 0, 100, 200], [10, 10, 40, 60], [300, 0, 100, 200]
    xywh, frames = np.array([person, person, part, other], float), np.array([0, 1, 1, 1])
    video = Video(Boxes.from_rows(2, frames, xywh, -np.ones(4), np.full(4, 0.9), np.ones(4)))
    base = Config({"lifecycle.confirm_hits": 1})
    assert track(video, base).xywh[1:].tolist() == [person, part, other]
    assert track(video, plugged("start_rule.py", base)).xywh[1:].tolist() == [person, other]


def test_the_post_processor_drops_short_tracks_once(dance):
    trials = [Trial(plugged("post_processor.py", fewest=20), dance), Trial(Config(), dance)]
    short = 0
    for sequence in dance.sequences:
        after, before = (Counter(final_tracks(sequence, t.config).ids) for t in trials)
        assert after == {name: boxes for name, boxes in before.items() if boxes >= 20}
        short += before.total() - after.total()
    (with_it, without), _ = run(trials)
    assert without.pooled.metrics()["Dets"] - with_it.pooled.metrics()["Dets"] == short > 0


def test_embeddings_reach_a_compiled_cost_as_they_reach_a_plain_one(dance, tmp_path):
    twin = """
    import numpy as np

    @plugin.cost(compiled=False, embeddings=True)
    def twin(tracks, detections, p, features, embeddings):
        return np.minimum(tracks.missed + 1, 1) * np.maximum(1 - features @ embeddings.T, 0)
    """
    example = plugged("embeddings.py", weight=1, frames=1)
    assert example.needs() == {"embeddings"}
    found = tracks_of(dance, example)
    assert found == tracks_of(dance, plugged(written(tmp_path, twin))) != tracks_of(dance, Config())


def test_a_cost_sees_history_and_covariance_and_the_engine_is_not_recompiled(dance, tmp_path):
    sane = """
    @plugin.cost()
    def sane(track, detection, p):
        seen, centre = track.seen1.box, track.kalman.centre
        middle = (track.box.x1 + track.box.x2) / 2
        known = seen.x2 > seen.x1 and centre.var_x > 0 and abs(centre.x - middle) < 1e-6
        return 0.0 if known and track.label == detection.label else 9.0
    """
    expected = tracks_of(dance, Config())
    with event.install_recorder("numba:compile") as recorder:
        assert tracks_of(dance, plugged(written(tmp_path, sane))) == expected
    modules = {each.data["dispatcher"].py_func.__module__ for _, each in recorder.buffer}
    ours = {name for name in modules if name.startswith(("tracker.", "ablation."))}
    assert "tracker.plugins.compiled" in ours
    assert all(name.startswith("tracker.plugins.") for name in ours)


def test_an_edit_voids_only_the_trials_of_that_plugin(dance, tmp_path):
    def counts():
        configs = [Config(), plugged(tmp_path / "a.py"), plugged(tmp_path / "b.py", extra=0.1)]
        runner = run([Trial(config, dance) for config in configs])[1]
        return runner.ran, runner.reused

    written(tmp_path, FLAT_COST, "a.py"), written(tmp_path, FLAT_COST, "b.py")
    assert (counts(), counts()) == ((3, 0), (0, 3))
    written(tmp_path, FLAT_COST.replace("p.extra", "2 * p.extra"), "a.py")
    assert counts() == (1, 2)


def test_a_changed_file_that_the_plugin_names_voids_its_trials(dance, tmp_path):
    reading = """
    from pathlib import Path
    EXTRA = float(Path(__file__).with_name("weights.txt").read_text())

    @plugin.cost(compiled=False)
    def learned(tracks, detections, p):
        return EXTRA
    """
    scores = []
    for weight in ("0.0", "0.55"):
        (tmp_path / "weights.txt").write_text(weight)
        scores += run([Trial(plugged(written(tmp_path, reading)), dance)])[0]
    assert scores[0].hota == run([Trial(Config(), dance)])[0][0].hota != scores[1].hota


def test_a_changed_module_that_the_plugin_imports_voids_its_trials(tmp_path):
    (tmp_path / "my_outer_module.py").write_text("from my_inner_module import EXTRA")
    file = written(tmp_path, "from my_outer_module import EXTRA\nimport numpy" + FLAT_COST)
    keys = []
    for extra in (0.1, 0.1, 0.25):
        (tmp_path / "my_inner_module.py").write_text(f"EXTRA = {extra}")
        keys.append(plugged(file).key)
    assert keys[0] == keys[1] != keys[2]
    stamped = [name for name, _ in plugged(file)["plugin.x.file"].stamps]
    assert stamped == ["my_inner_module.py", "my_outer_module.py"]


def test_a_configuration_carries_its_plugin(dance, tmp_path):
    config = plugged(file := written(tmp_path, FLAT_COST))
    packed = pickle.dumps(config)
    file.unlink()
    assert pickle.loads(packed).key == config.key
    assert tracks_of(dance, pickle.loads(packed)) == tracks_of(dance, config)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the cluster at")
def test_dask_workers_get_a_plugin_whose_file_they_cannot_see(dance, tmp_path):
    pytest.importorskip("distributed")
    (file := tmp_path / "mine.py").write_text((EXAMPLES / "cost.py").read_text())
    trial = Trial(plugged(file, weight=1.2), dance)
    file.unlink()
    with LocalCluster(tmp_path) as cluster:
        cluster.add_worker()
        [remote], _ = run([trial], scheduler=cluster.address)
    [built_in], _ = run([Trial(Config({"main.depth_cost": 1.2}), dance)])
    assert (remote.error, remote.tracks_hash) == (None, built_in.tracks_hash)


def test_plain_python_says_that_it_is_slower(dance, tmp_path):
    with pytest.warns(InputWarning, match=r"mine\.py runs as plain Python, which is much slower"):
        tracks_of(dance, plugged(written(tmp_path, FLAT_COST)))


@pytest.mark.parametrize(
    ("decorator", "wrong", "line", "cause"),
    [
        ("cost()", "value = 1 / (p.zero * a.score)", 4, "divide by zero|ZeroDivision"),
        ("cost()", "value = math.nan", 5, "the cost is nan"),
        ("cost()", "value = a.box.left", 4, "unknown field 'left'"),
        ("cost()", "value = len(open('x').read())", 4, "numba cannot compile this"),
        ("cost(compiled=False)", "value = {}['weight']", 4, "KeyError: 'weight'"),
        ("cost(compiled=False)", "value = a.score * math.nan", 5, "the cost is nan"),
        ("cost(compiled=False)", "value = -0.5", 5, "declare least="),
        ("cost(compiled=False)", "value = None", 5, "the cost is nan"),
        ("distance(compiled=False)", "value = 1.5", 5, "the distance is 1.5, not from 0 to 1"),
        ("start_rule(compiled=False)", "value = a.nothing", 4, "AttributeError"),
        ("cost()", "value = (", 4, "SyntaxError"),
    ],
)
def test_a_failure_points_at_the_users_line(dance, tmp_path, decorator, wrong, line, cause):
    decorator = decorator.replace("(", "(zero=0.0, ")
    text = f"@plugin.{decorator}\ndef f(a, b, p):\n    {wrong}\n    return value\nimport math\n"
    with pytest.raises(InputError, match=rf"mine\.py:{line}: .*({cause})") as raised:
        tracks_of(dance, plugged(written(tmp_path, text)))
    assert str(raised.value).endswith(text.splitlines()[line - 2].strip())


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("None", "it returned NoneType"),
        ("replace(tracks, ids=tracks.ids * 0)", "occurs twice in a frame"),
        ("replace(tracks, xywh=tracks.xywh * float('nan'))", "not finite"),
        ("replace(tracks, ids=tracks.ids[1:])", "do not make"),
    ],
)
def test_a_post_processor_must_return_tracks(dance, tmp_path, result, cause):
    text = "from dataclasses import replace\n@plugin.post_processor()\ndef f(tracks, p):\n"
    config = plugged(written(tmp_path, f"{text}    return {result}\n"))
    with pytest.raises(InputError, match=rf"mine\.py:5: .*{cause}"):
        tracks_of(dance, config)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = 1", "declares 0 components"),
        ("@plugin.cost\ndef f(a, b, p): pass", r"mine\.py:2: .*write @plugin.cost\(\)"),
        ("@plugin.cost()\ndef f(a, b): pass", r"mine\.py:2: .*takes \(track, detection, p\)"),
        ("plugin.cost(w=(0, 1))", r"mine\.py:2: .*write w=between\(low, high\)"),
        ("plugin.cost(size=1.0)", "cannot be named size"),
        ("plugin.between(2, 1)", "is empty"),
        ("plugin.between(0, 1, 5)", "the default 5 is not between"),
        ("import absent_library", r"mine\.py:2: ModuleNotFoundError"),
    ],
)
def test_a_wrong_declaration_is_explained(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        plugged(written(tmp_path, text))


def test_a_plugin_saved_on_windows_is_the_same_plugin(tmp_path):
    clean = written(tmp_path, FLAT_COST)
    (saved := tmp_path / "saved.py").write_text(clean.read_text(), "utf-8-sig", newline="\r\n")
    assert plugged(saved).key == plugged(clean).key
