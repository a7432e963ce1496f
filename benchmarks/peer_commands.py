"""The scripts that people use in place of `eval` and `track`. They import nothing of ours.

python peer_commands.py eval|track DATASET_FOLDER RESULTS_FOLDER
"""

import sys
from pathlib import Path

import numpy as np


def evaluate(dataset: Path, results: Path) -> None:
    import trackeval

    quiet = {"PRINT_CONFIG": False}
    outputs = dict.fromkeys(("OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES"), False)
    files = {
        "GT_FOLDER": str(dataset),
        "TRACKERS_FOLDER": str(results.parent),
        "TRACKERS_TO_EVAL": [results.name],
        "TRACKER_SUB_FOLDER": "",
        "SKIP_SPLIT_FOL": True,
        "SEQ_INFO": {folder.name: None for folder in sorted(dataset.iterdir())},
    }
    metrics = trackeval.metrics
    trackeval.Evaluator(quiet | outputs | {"LOG_ON_ERROR": None}).evaluate(
        [trackeval.datasets.MotChallenge2DBox(quiet | files)],
        [metrics.HOTA(), metrics.CLEAR(quiet), metrics.Identity(quiet)],
    )


def track(dataset: Path, results: Path) -> None:
    import supervision
    import trackers

    results.mkdir(exist_ok=True)
    for folder in sorted(dataset.iterdir()):
        rows = np.loadtxt(folder / "det" / "yolox_x.txt", delimiter=",")
        rows[:, 4:6] += rows[:, 2:4]
        frames = np.split(rows, np.searchsorted(rows[:, 0], np.arange(2, rows[-1, 0] + 1)))
        tracker, lines = trackers.ByteTrackTracker(), []
        for number, frame in enumerate(frames, 1):
            found = tracker.update(supervision.Detections(frame[:, 2:6], confidence=frame[:, 6]))
            for (x1, y1, x2, y2), id_ in zip(found.xyxy.tolist(), found.tracker_id, strict=True):
                if id_ >= 0:
                    box = f"{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}"
                    lines.append(f"{number},{id_},{box},1,-1,-1,-1\n")
        (results / f"{folder.name}.txt").write_text("".join(lines))


if __name__ == "__main__":
    {"eval": evaluate, "track": track}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
