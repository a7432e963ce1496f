"""Runs boxmot's trackers for `benchmarks.presets`, under the interpreter that has boxmot.

It reads a pickled list of (class name, parameters, sequences) from the file it is given, and
replaces it with each job's CPU seconds and tracks. Embeddings and warps are given, so boxmot
loads no model and looks at no image.
"""

import logging
import pickle
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import boxmot
import numpy as np
import torch
from boxmot.structures import Boxes, Detections

BLANK = np.zeros((8, 8, 3), np.uint8)


def detections_of(rows: Any, embeddings: Any) -> Any:
    return Detections(
        Boxes(torch.tensor(rows[:, :4], dtype=torch.float32)),
        scores=torch.tensor(rows[:, 4], dtype=torch.float32),
        class_ids=torch.zeros(len(rows), dtype=torch.int64),
        sample_id="frame",
        embeddings=None if embeddings is None else torch.tensor(embeddings),
    )


def run(name: str, parameters: dict[str, Any], frames: list[Any]) -> tuple[float, list[Any]]:
    """One sequence, whose frames are (rows, embeddings, warp)."""
    tracker = getattr(boxmot, name)(**parameters)
    given = [detections_of(rows, embeddings) for rows, embeddings, _ in frames]
    camera = tracker.cmc = SimpleNamespace() if getattr(tracker, "cmc", None) else None
    results, start = [], time.process_time()
    for detections, (_, _, warp) in zip(given, frames, strict=True):
        if camera:
            camera.apply = lambda *_, warp=warp: warp
        results.append(tracker.update(detections, BLANK))
    seconds = time.process_time() - start
    return seconds, [np.column_stack([r.geometry.values, r.track_ids]) for r in results]


if __name__ == "__main__":
    logging.disable(logging.INFO)
    file = Path(sys.argv[1])
    jobs = pickle.loads(file.read_bytes())
    done = [
        [run(name, parameters, each) for each in sequences] for name, parameters, sequences in jobs
    ]
    file.write_bytes(pickle.dumps(done))
