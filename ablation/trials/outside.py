"""Runs a tracker that is another program: detections into a file, tracks out of another."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from ablation.data.mot_text import read_results, write_tracks
from ablation.data.sequence import Sequence
from tracker.boxes import DECIMALS, Boxes, Video
from tracker.config import Config
from tracker.engine import track
from tracker.errors import InputError
from tracker.plugins.command import THRESHOLDS, Command
from tracker.plugins.source import PluginFile, read_plugin

OUR_ENVIRONMENT = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV")
GRACE_SECONDS = 2.0  # To clean up in, before it is killed.
LAST_LINES = 6
LAST_BYTES = 2000


def online_tracks(sequence: Sequence, video: Video, config: Config) -> Boxes:
    """From our tracker, or from the program that the configuration names in its place."""
    if not (commands := config.plugins("command")):
        return track(video, config)
    command, own = commands[0]
    file = own["file"]
    assert isinstance(command, Command)
    if len(commands) > 1 or config.plugins("distance", "cost", "start_rule"):
        raise InputError(f"{file} is a whole tracker; only post-processing can be added to it")
    values = {**_facts(sequence), **{key: config[key] for key in THRESHOLDS}, **own}
    for name in sorted(command.placeholders & {k for k, v in values.items() if v is None}):
        raise InputError(f"{file} needs {{{name}}}, which {sequence.name} does not have")
    with tempfile.TemporaryDirectory(prefix="motablate-") as folder:
        given, written = Path(folder, "detections.txt"), Path(folder, "tracks.txt")
        write_tracks(given, video.detections)
        words = command(values | {"detections": given, "tracks": written})
        try:
            _run(words, Path(file).parent, command.timeout)
            tracks = _read(written, sequence)
        except InputError as error:
            cause = str(error).replace(str(written), "{tracks}")
            shown = shlex.join(command(values | {"detections": "DETECTIONS", "tracks": "TRACKS"}))
            raise InputError(f"{file}, on {sequence.name}: {cause}\n  It ran: {shown}") from None
    _require_unchanged(file)
    return _as_written(tracks, config)


def _facts(sequence: Sequence) -> dict[str, Any]:
    width, height = sequence.image_size or (None, None)
    return {
        "frames": sequence.video.detections.n_frames,
        "frame_rate": f"{sequence.video.frame_rate:g}",
        "width": width,
        "height": height,
        "sequence": sequence.folder and sequence.folder.resolve(),
        "first_frame": sequence.first_frame,
        "python": sys.executable,
    }


def _run(words: list[str], folder: Path, timeout: float) -> None:
    environment = {name: value for name, value in os.environ.items() if name not in OUR_ENVIRONMENT}
    with tempfile.TemporaryFile() as said:  # A pipe would stay open while any of its children live.
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": said, "stderr": said}
        try:
            process = subprocess.Popen(words, cwd=folder, env=environment, **streams)
        except OSError as error:
            raise InputError(f"cannot start {words[0]}: {error.strerror}") from None
        try:
            code = process.wait(timeout)
        except subprocess.TimeoutExpired:
            cause = f"it was stopped after {timeout:g} s; if it needs longer, raise timeout="
            raise InputError(cause + _last_words(said)) from None
        finally:
            _end(process)
        if code:
            cause = f"it exited with {code}" if code > 0 else f"it was killed by signal {-code}"
            raise InputError(cause + _last_words(said))


def _end(process: subprocess.Popen[Any]) -> None:
    """With all that it has started. A process group of its own would miss the user's Ctrl-C."""
    if process.poll() is not None:
        return
    import psutil

    family = [root := psutil.Process(process.pid), *root.children(recursive=True)]
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for each in family:
            with suppress(psutil.Error):
                stop(each)
        _, family = psutil.wait_procs(family, GRACE_SECONDS)
    process.wait()


def _last_words(said: IO[bytes]) -> str:
    said.seek(max(said.seek(0, os.SEEK_END) - LAST_BYTES, 0))
    lines = said.read().decode(errors="replace").splitlines()[-LAST_LINES:]
    return "".join(f"\n    {line}" for line in lines)


def _read(path: Path, sequence: Sequence) -> Boxes:
    """It was given frames from 1, and classes that are mapped already."""
    if not path.is_file():
        raise InputError("it ended without writing {tracks}")
    return read_results(path, replace(sequence, first_frame=1, length=None, class_map={}))


def _require_unchanged(file: PluginFile) -> None:
    """Or the new script's tracks would be stored under the old one's key."""
    for name, _ in sorted(set(file.stamps) - set(read_plugin(str(file)).stamps)):
        raise InputError(f"{file}: {name} has changed since the trials began; start them again")


def _as_written(tracks: Boxes, config: Config) -> Boxes:
    """Rounded, and under the dataset's filters, as our own tracks are."""
    width, height = tracks.xywh[:, 2:].T
    keep = width * height > config["output.min_area"]
    if config["output.max_aspect"] is not None:
        keep &= width <= config["output.max_aspect"] * height
    return replace(tracks, xywh=tracks.xywh.round(DECIMALS)).where(keep)
