"""Each preset beside the same tracker in roboflow's `trackers` or in boxmot: HOTA and CPU time.

    python -m benchmarks.presets [--boxmot PYTHON] [--set NAME]

Both sides get the same detections, embeddings and stored warps, and only tracking is timed.
boxmot lives in an environment of its own; docs/presets.md says how to make it.
"""

import argparse
import os
import pickle
import subprocess
import tempfile
import time
import timeit
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.load import load_dataset
from ablation.data.sequence import Dataset, Sequence
from ablation.data.simulate import simulate
from ablation.settings import load_preset
from ablation.trials.machine import one_blas_thread
from benchmarks import peers
from tracker.boxes import Array, Boxes, Video
from tracker.engine import track

WIDE, CROWD_FRAMES = 2048, 80
MOTION, REID, CROWD = "motion", "MOT17-05/09 frcnn, 128 wide", f"simulated crowd, {WIDE} wide"
TARGETS = {MOTION: 30, REID: 30, CROWD: 5}

Timed = list[tuple[float, list[Array]]]  # CPU seconds and each frame's tracks, for each sequence.


@dataclass(frozen=True)
class Match:
    """A preset and its peer, with the settings that make them the same tracker."""

    preset: str
    package: str
    peer: str
    parameters: dict[str, Any] = field(default_factory=dict)
    overrides: dict[str, Any] = field(default_factory=dict)
    data: str = MOTION


STORED = {"cmc.method": "gmc"}  # The data has no ECC warps.
BOTSORT = {"track_high_thresh": 0.6, "new_track_thresh": 0.7, "fuse_first_associate": True}
BOTSORT_REID = {"main.summation": "gated_minimum", "unconfirmed.summation": "gated_minimum"}
HYBRID = {"det_thresh": 0.6, "track_thresh": 0.6, "iou_threshold": 0.25, "asso_func": "hmiou"}
BOOST = {"det_thresh": 0.6, "max_age": 60, "max_obs": 65, "aspect_ratio_thresh": 1e9}
BYTE = {"track_thresh": 0.6, "match_thresh": 0.9, "track_buffer": 30}
STRONG = {"min_conf": 0.6, "max_cos_dist": 0.45, "nn_budget": 1}
SORT = {"lost_track_buffer": 1, "track_activation_threshold": 0.1}

WITH_APPEARANCE = [
    Match("strongsort", "boxmot", "StrongSort", STRONG, {**STORED, "output.coast_frames": 0}),
    Match(
        "deepocsort",
        "boxmot",
        "DeepOcSort",
        {"det_thresh": 0.6, "w_association_emb": 0.75, "cmc_off": True},
        {"cmc.method": "none"},
    ),
    Match("botsort", "boxmot", "BotSort", BOTSORT, BOTSORT_REID),
]
MATCHES = [
    Match("sort", "trackers", "SORTTracker", SORT),
    Match("cbiou", "trackers", "CBIoUTracker"),
    Match("bytetrack", "boxmot", "ByteTrack", BYTE),
    Match("ocsort", "boxmot", "OcSort", {"det_thresh": 0.6}),
    Match("botsort", "boxmot", "BotSort", {**BOTSORT, "use_embeddings": False}),
    Match(
        "hybridsort",
        "boxmot",
        "HybridSort",
        {**HYBRID, "use_embeddings": False, "cmc_method": None},
    ),
    Match("boosttrack", "boxmot", "BoostTrack", BOOST, {**STORED, "lifecycle.lost_frames": 60}),
    *(replace(match, data=data) for data in (REID, CROWD) for match in WITH_APPEARANCE),
]


def first_frames(boxes: Boxes) -> Boxes:
    return replace(
        boxes.where(boxes.frames < CROWD_FRAMES), offsets=boxes.offsets[: CROWD_FRAMES + 1]
    )


def wide_crowd() -> Dataset:
    """The start of the fullest simulated sequence, its embeddings turned into a wider space."""
    pairs = [(dataset, sequence) for dataset in simulate() for sequence in dataset.sequences]
    dataset, sequence = max(pairs, key=lambda pair: pair[1].video.detections.most_in_a_frame)
    video, truth = sequence.video, first_frames(sequence.truth)
    detections = first_frames(video.detections)
    narrow = video.embeddings[: len(detections)]
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDE, narrow.shape[1])))[0]
    wide, warps = narrow @ basis.T.astype(np.float32), {"gmc": video.warps["gmc"][:CROWD_FRAMES]}
    video = Video(detections, video.frame_rate, wide, warps)
    return replace(dataset, sequences=(replace(sequence, video=video, truth=truth),))


def boxmot_frames(sequence: Sequence) -> list[Any]:
    video, frames = sequence.video, peers.frames_of(sequence)
    embeddings = [None] * len(frames)
    if video.embeddings is not None:
        kept = video.embeddings[video.detections.scores >= 0.1]
        embeddings = np.split(kept, np.cumsum([len(frame) for frame in frames[:-1]]))
    return list(zip(frames, embeddings, video.warps["gmc"], strict=True))


def run_boxmot(python: str, matches: list[Match], data: dict[str, Dataset]) -> list[Timed]:
    frames = {name: [boxmot_frames(s) for s in dataset.sequences] for name, dataset in data.items()}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "jobs.pickle")
        file.write_bytes(pickle.dumps([(m.peer, m.parameters, frames[m.data]) for m in matches]))
        worker = Path(__file__).with_name("boxmot_worker.py")
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([python, "-P", worker, file], check=True, env=one_thread)
        return pickle.loads(file.read_bytes())


def run_roboflow(match: Match, dataset: Dataset) -> Timed:
    run, done = peers.roboflow(match.peer, **match.parameters), []
    for sequence in dataset.sequences:
        frames = peers.supervision_frames(peers.frames_of(sequence))
        start = time.process_time()
        tracks = run(frames)
        done.append((time.process_time() - start, tracks))
    return done


def row(match: Match, dataset: Dataset, theirs: Timed) -> str:
    config = load_preset(match.preset).replace(match.overrides)

    def ours() -> list[Boxes]:
        return [track(sequence.video, config) for sequence in dataset.sequences]

    our_hota = peers.hota(dataset, ours())
    their_hota = peers.hota(dataset, [peers.as_boxes(tracks) for _, tracks in theirs])
    our_time = min(timeit.repeat(ours, timer=time.process_time, number=1, repeat=3))
    their_time = sum(seconds for seconds, _ in theirs)
    ratio, target = their_time / our_time, TARGETS[match.data]
    return (
        f"{match.preset:<12}{match.package:<10}{our_hota:>7.2f}{their_hota:>8.2f}"
        f"{1e3 * our_time:>9.1f}{1e3 * their_time:>9.0f}{ratio:>8.0f}x"
        f"  {'meets' if ratio >= target else 'MISSES'} {target}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boxmot", default=os.environ.get("BOXMOT_PYTHON"), metavar="PYTHON")
    parser.add_argument("--set", default="MOT20-01", choices=peers.SETS, help="for motion only")
    options = parser.parse_args()

    data = {MOTION: peers.load_set(options.set)}
    theirs = {id(m): run_roboflow(m, data[m.data]) for m in MATCHES if m.package == "trackers"}
    if options.boxmot:
        pair = ["MOT17-05", "MOT17-09"]
        data[REID] = load_dataset(peers.DATA, "MOT17", split="all", sequences=pair, det="frcnn")
        data[CROWD] = wide_crowd()
        matches = [match for match in MATCHES if match.package == "boxmot"]
        theirs |= zip(map(id, matches), run_boxmot(options.boxmot, matches, data), strict=True)
    for name, dataset in data.items():
        print(f"\n{options.set if name == MOTION else name}")
        print(f"{'preset':<12}{'peer':<10}{'HOTA':>7}{'peer':>8}{'ms':>9}{'peer':>9}{'ratio':>9}")
        for match in MATCHES:
            if match.data == name and id(match) in theirs:
                print(row(match, dataset, theirs[id(match)]))
    if not options.boxmot:
        print("\nboxmot was not run: name its interpreter with --boxmot or BOXMOT_PYTHON.")


if __name__ == "__main__":
    with one_blas_thread():
        main()
