"""Tracking a dataset into MOTChallenge files, and into a benchmark submission."""

import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ablation.data.layout import benchmark_of
from ablation.data.mot_text import write_tracks
from ablation.data.sequence import Dataset, Sequence
from ablation.files import atomic, claim_folder, write_file
from ablation.settings import config_text, leak, require_inputs
from ablation.trials.machine import available_cpus, one_blas_thread
from ablation.trials.thin import why_thin
from ablation.trials.trial import final_tracks
from tracker.config import Config
from tracker.errors import InputWarning

CONFIG = "tracker.yaml"
SUBMISSION = "submission.zip"
MOT17_DETECTORS = ("DPM", "FRCNN", "SDP")


class Written(NamedTuple):
    name: str
    frames: int
    tracks: int
    boxes: int


def export(dataset: Dataset, config: Config, out: Path, workers: int | None) -> list[Written]:
    """Write `<out>/<sequence>.txt` for each sequence, and the settings beside them.

    A folder takes the results of one tracker on one set of detections, so that none are mixed.
    """
    require_inputs(config, dataset, scored=False)
    claim_folder(out, f"track {dataset.name} {dataset.split} {dataset.det} {config.key}")

    def write(sequence: Sequence) -> Written:
        tracks = final_tracks(sequence, config)
        write_tracks(out / f"{sequence.name}.txt", tracks, sequence.first_frame)
        return Written(sequence.name, tracks.n_frames, len(np.unique(tracks.ids)), len(tracks))

    blas = one_blas_thread() if config.uses_appearance else nullcontext()
    with blas, ThreadPoolExecutor(workers or available_cpus()) as threads:
        written = list(threads.map(write, dataset.sequences))
    boxes = [each.boxes for each in written]
    for caveat in filter(None, [leak(config, dataset), *why_thin(dataset, config, boxes)]):
        warnings.warn(caveat, InputWarning, stacklevel=1)
    about = {"dataset": dataset.name, "detections": dataset.det, "simulated": dataset.simulated}
    write_file(out / CONFIG, config_text(config, about))
    return written


def write_submission(dataset: Dataset, out: Path) -> Path:
    """Zip the exported files under the names that the benchmark's server expects."""
    with (
        atomic(out / SUBMISSION) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for sequence in dataset.sequences:
            for name in _submitted_names(dataset, sequence.name):
                archive.write(out / f"{sequence.name}.txt", f"{name}.txt")
    return out / SUBMISSION


def _submitted_names(dataset: Dataset, sequence: str) -> list[str]:
    match benchmark_of(dataset.name):
        case "MOT17":  # It lists each video once for each of its public detectors.
            public = [name for name in MOT17_DETECTORS if name.lower() == dataset.det]
            return [f"{sequence}-{name}" for name in public or MOT17_DETECTORS]
        case "DanceTrack":
            return [f"tracker/{sequence}"]
        case _:
            return [sequence]
