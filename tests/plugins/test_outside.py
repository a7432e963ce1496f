import json
import os
from dataclasses import replace

import numpy as np
import psutil
import pytest

from ablation.trials.runner import Runner
from ablation.trials.trial import Trial, final_tracks
from tests.plugins.files import EXAMPLES, plugged, written
from tracker.config import Config
from tracker.engine import track
from tracker.errors import InputError

LINE = "{python} -S script.py {detections} {tracks}"
NUMBERING = """
import sys
rows = [line.split(",") for line in open(sys.argv[1])]
with open(sys.argv[2], "w") as out:
    for number, row in enumerate(rows):
        if float(row[6]) > float((sys.argv[3:] or [0.5])[0]):
            out.write(",".join([row[0], str(number), *row[2:]]))
"""
"""A tracker that gives every detection an id of its own."""


def outside(folder, script=NUMBERING, line=LINE, options=""):
    (folder / "script.py").write_text(script)
    return written(folder, f"tracker = plugin.command({line!r}, {options})")


@pytest.fixture
def one(dance):
    return replace(dance, sequences=dance.sequences[:1])


def test_its_tracks_come_back_on_the_frames_of_the_split(one, tmp_path):
    sequence = replace(one.sequences[0], first_frame=62, length=121)
    config = plugged(outside(tmp_path, line=LINE + " {start.score}"), Config({"start.score": 0.8}))
    given = sequence.video.detections
    found, expected = final_tracks(sequence, config), given.where(given.scores > 0.8)
    assert 0 < len(found) < len(given)
    assert (found.offsets == expected.offsets).all() and (found.xywh == expected.xywh).all()


def test_the_datasets_filters_apply_to_it_too(one, tmp_path):
    everything = final_tracks(one.sequences[0], config := plugged(outside(tmp_path)))
    areas = everything.xywh[:, 2] * everything.xywh[:, 3]
    filtered = config.replace({"output.min_area": np.median(areas)})
    assert len(final_tracks(one.sequences[0], filtered)) == (areas > np.median(areas)).sum()


def test_placeholders_are_words_and_no_shell_reads_them(one, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "ours")
    (folder := tmp_path / "my tracker; $(x)").mkdir()
    script = (
        "import json, os, sys\nopen(sys.argv[2], 'w').close()\n"
        "json.dump([*sys.argv[3:], os.environ.get('PYTHONPATH')], open('saw' + '.json', 'w'))"
    )
    line = LINE + " --size={width}x{height} {frames} {frame_rate} {main.limit} {age} '$HOME *'"
    config = plugged(outside(folder, script, line, "age=plugin.between(1, 9)"), age=7)
    assert len(final_tracks(one.sequences[0], config)) == 0
    rate = f"{one.sequences[0].video.frame_rate:g}"
    seen = json.loads((folder / "saw.json").read_text())
    assert seen == ["--size=1920x1080", "60", rate, "0.8", "7", "$HOME *", None]


@pytest.mark.parametrize("edited", ["script.py", "library/matching.py", "settings.ini"])
def test_stored_trials_are_not_reused_after_an_edit(one, tmp_path, edited):
    (folder := tmp_path / "theirs").joinpath("library").mkdir(parents=True)
    file = outside(folder, options="watch='*.ini'")
    (folder / edited).touch()

    def ran():
        with Runner(workers=1) as runner:
            assert runner.run([Trial(plugged(file), one)])[0].error is None
        return runner.ran

    assert (ran(), ran()) == (1, 0)
    with (folder / edited).open("a") as text:
        text.write("# changed\n")
    assert ran() == 1


def test_an_edit_while_trials_run_is_not_stored_under_the_old_key(one, tmp_path):
    config = plugged(outside(tmp_path))
    (tmp_path / "script.py").write_text(NUMBERING.replace("0.5", "0.95"))
    with pytest.raises(InputError, match=r"script\.py has changed since the trials began"):
        final_tracks(one.sequences[0], config)


def writing(text):
    return f"import sys\nopen(sys.argv[2], 'w').write({text!r})"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("raise KeyError('model')", r"it exited with 1\n(.|\n)*KeyError: 'model'"),
        ("import os; os.kill(os.getpid(), 9)", "it was killed by signal 9"),
        ("input()", "EOFError"),
        ("pass", "it ended without writing {tracks}"),
        (writing("1,1,5,5,9,9,1\n2,1,5,five,9,9,1\n"), "{tracks}:2: .*five"),
        (writing("0,1,5,5,9,9,1\n"), "frames count from 1"),
        (writing("61,1,5,5,9,9,1\n"), "frame 61 is past the end"),
        (writing("1,4,5,5,9,9,1\n1,4,6,6,9,9,1\n"), "has id 4 twice"),
    ],
)
def test_a_crash_or_malformed_output_names_its_cause(one, tmp_path, script, cause):
    with pytest.raises(InputError, match=rf"mine\.py, on sim-dance-01: (.|\n)*{cause}"):
        final_tracks(one.sequences[0], plugged(outside(tmp_path, script)))


def test_a_hang_is_ended(one, tmp_path):
    script = "import os, time\nprint('pid', os.getpid(), flush=True)\ntime.sleep(600)"
    with pytest.raises(InputError, match="stopped after 2 s; if it needs longer") as raised:
        final_tracks(one.sequences[0], plugged(outside(tmp_path, script, options="timeout=2")))
    with pytest.raises(ProcessLookupError):
        os.kill(int(str(raised.value).split("pid ")[1].split()[0]), 0)


def test_a_hang_is_ended_with_its_children(one, tmp_path):
    script = (
        "import subprocess, sys\n"
        "child = subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(60)'])\n"
        "print('pid', child.pid, flush=True)\nchild.wait()"
    )
    with pytest.raises(InputError, match="stopped after 1 s") as raised:
        final_tracks(one.sequences[0], plugged(outside(tmp_path, script, options="timeout=1")))
    child = int(str(raised.value).split("pid ")[1].split()[0])
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("line", "options", "cause"),
    [
        ("run {detections}", "", "the command lacks {tracks}"),
        (LINE, "age=3", "the command lacks {age}"),
        (LINE + " {framerate}", "", "did you mean 'frame_rate'"),
        ("run {detections} > {tracks}", "", "> needs a shell"),
        (LINE + " {frames}", "frames=3", "filled in for you"),
        (LINE + " {sequence}", "", "needs {sequence}, which sim-dance-01 does not have"),
        ("./absent {detections} {tracks}", "", "cannot start ./absent: No such file"),
    ],
)
def test_a_wrong_command_is_explained(one, tmp_path, line, options, cause):
    with pytest.raises(InputError, match=cause):
        final_tracks(one.sequences[0], plugged(outside(tmp_path, line=line, options=options)))


def test_our_engine_does_not_run_in_its_place(one, tmp_path):
    with pytest.raises(InputError, match="another program"):
        track(one.sequences[0].video, plugged(outside(tmp_path)))


def test_it_is_tuned_on_the_same_grid_and_weighed(motablate, data, tmp_path):
    file = outside(tmp_path, line=LINE + " {start.score}")
    done = motablate(
        *("compare", "--data", data, "--dataset", "sim-street", "--trackers", f"sort,{file}"),
        *(
            "--tune",
            "grid.match.ladder=[0.8]",
            "grid.start.ladder=[0.2,0.99]",
            "reruns=2",
            "--json",
        ),
    )
    ours, theirs = json.loads(done.out)["rows"]
    assert theirs["surface"]["axes"] == ours["surface"]["axes"]
    assert (theirs["params"]["start.score"], theirs["verdict"]) == (0.2, "hurts")
    assert theirs["IDs"] == theirs["Dets"] > 0


@pytest.mark.slow
def test_roboflow_scores_as_it_does_when_called_directly(motablate, shared_data):
    pytest.importorskip("trackers")
    from ablation.data.load import load_dataset
    from ablation.scoring.oracle import trackeval_counts
    from benchmarks import peers

    [sequence] = load_dataset(shared_data, "MOT17", split="half", sequences="MOT17-09").sequences
    direct = peers.roboflow("ByteTrackTracker", minimum_iou_threshold=1 - 0.8)
    tracks = peers.as_boxes(direct(peers.supervision_frames(peers.frames_of(sequence))))
    done = motablate(
        *("compare", "--data", shared_data, "--dataset", "MOT17", "--split", "half", "--json"),
        *("--sequences", "MOT17-09", "reruns=0", "output.min_area=0", "output.max_aspect=null"),
        *("--trackers", f"bytetrack,{EXAMPLES / 'roboflow' / 'roboflow_bytetrack.py'}"),
    )
    ours, theirs = json.loads(done.out)["rows"]
    expected = trackeval_counts(sequence.truth, tracks, "MOT17").hota
    assert theirs["HOTA"] == pytest.approx(expected, abs=0.01)
    assert theirs["gain"] == pytest.approx(theirs["HOTA"] - ours["HOTA"])
