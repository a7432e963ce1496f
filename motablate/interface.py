"""Tracking and scoring for arrays and files, and a study as a table."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ablation import settings
from ablation.data import mot_text
from ablation.data.embeddings import unit_rows
from ablation.data.limits import MAX_FRAMES
from ablation.data.mot_columns import name_columns
from ablation.data.sequence import Sequence
from ablation.data.table import Table, from_array, read_table
from ablation.scoring.counts import Counts, pool
from ablation.scoring.rules import scored_rows
from ablation.scoring.scorer import Scorer
from ablation.study.records import StepRecord, VariantRecord, opened_study
from tracker import engine, online
from tracker.boxes import Array, Video
from tracker.config import Config
from tracker.errors import InputError
from tracker.postprocess import postprocess

if TYPE_CHECKING:
    import pandas

Name = str | PathLike[str]
Rows = Name | ArrayLike
"""A MOTChallenge text file, or its rows: frame, id, left, top, width, height, score, class."""


class Tracker(online.Tracker):
    """An online tracker: a preset's name or a YAML file, with any settings changed."""

    def __init__(
        self,
        preset: Name = settings.DEFAULT_PRESET,
        overrides: Mapping[str, Any] | None = None,
        *,
        frame_rate: float = 30.0,
    ) -> None:
        super().__init__(_config(preset, overrides), frame_rate)


def track(
    detections: Rows,
    preset: Name = settings.DEFAULT_PRESET,
    overrides: Mapping[str, Any] | None = None,
    *,
    frame_rate: float = 30.0,
    embeddings: ArrayLike | None = None,
    warps: ArrayLike | None = None,
) -> Array:
    """Track one sequence, post-processing included. Returns rows of eight columns.

    `embeddings` has a row for each detection, and `warps` a 2×3 map into each frame.
    """
    config = _config(preset, overrides)
    rows = mot_text.read_detections(_table("detections", detections))
    if len(rows) and not 0 <= rows.scores.min() <= rows.scores.max() <= 1:
        raise InputError(
            f"scores run from {rows.scores.min():g} to {rows.scores.max():g}; scale them to 0..1"
        )
    n_frames, maps = int(rows.frames.max(initial=0)), {}
    if warps is not None:
        stack = np.asarray(warps, float)
        if stack.shape[1:] != (2, 3) or len(stack) < n_frames or not np.isfinite(stack).all():
            raise InputError(f"warps have shape {stack.shape}; expected finite ({n_frames}, 2, 3)")
        n_frames, maps = len(stack), dict.fromkeys(("gmc", "ecc"), stack)
    boxes, kept = rows.select(1, n_frames, {})
    vectors = (
        None
        if embeddings is None
        else unit_rows("embeddings", np.asarray(embeddings), len(rows), kept)
    )
    video = Video(boxes, frame_rate, vectors, maps)
    config.require(video.provides(), "this call")
    found = postprocess(engine.track(video, config), config, video)
    return np.column_stack([found.frames + 1, found.ids, found.xywh, found.scores, found.classes])


def score(
    truth: Rows | Mapping[str, Rows], tracks: Rows | Mapping[str, Rows], rules: str = "plain"
) -> dict[str, float]:
    """HOTA, CLEAR and Identity by TrackEval's names, in percent, class-blind.

    Give one sequence, or two mappings from names to sequences, which are pooled.
    """
    truths, results = (
        each if isinstance(each, Mapping) else {"": each} for each in (truth, tracks)
    )
    if truths.keys() != results.keys() or not truths:
        raise InputError(f"the truth has sequences {list(truths)}, and the tracks {list(results)}")
    return pool(_counts(name, truths[name], results[name], rules) for name in truths).metrics()


def load_study(folder: Name) -> "pandas.DataFrame":
    """One row for each step, variant and dataset, with its scores, evidence and settings."""
    import pandas

    with opened_study(Path(folder)) as study:
        rows = [
            _row(step, variant, dataset) | {"simulated": study["simulated"]}
            for step in study["steps"]
            for variant in step["variants"]
            for dataset in study["datasets"]
        ]
    return pandas.DataFrame(rows)


def _row(step: StepRecord, variant: VariantRecord, dataset: str) -> dict[str, Any]:
    promoted = step.get("promoted_by_dataset", {}).get(dataset, step["promoted"])
    result: Mapping[str, Any] = variant["results"].get(dataset, {})
    return {
        "step": step["name"],
        "variant": variant["name"],
        "dataset": dataset,
        "status": variant["status"],
        "incumbent": variant["name"] == step["incumbent"],
        "promoted": variant["name"] == promoted,
        **{key: value for key, value in result.items() if key not in ("surface", "sequences")},
    }


def _config(preset: Name, overrides: Mapping[str, Any] | None) -> Config:
    is_file = not isinstance(preset, str) or preset.endswith((".yaml", ".yml"))
    config = settings.load_config(Path(preset)) if is_file else settings.load_preset(str(preset))
    return config.replace(overrides or {})


def _table(name: str, rows: Rows) -> Table:
    return read_table(Path(rows)) if isinstance(rows, str | PathLike) else from_array(name, rows)


def _counts(name: str, truth: Rows, tracks: Rows, rules: str) -> Counts:
    """The sequence ends with the last row of either side."""
    rows = mot_text.read_truth(_table(f"truth {name}".strip(), truth))
    table = _table(f"tracks {name}".strip(), tracks)
    last = np.nan_to_num(name_columns(table)["frame"]).max(initial=rows.frames.max(initial=1))
    boxes = rows.select(1, int(min(last, MAX_FRAMES)), {})[0]
    if not scored_rows(boxes, rules).any():
        raise InputError(f"truth {name}".strip() + f" has no row that counts under {rules} rules")
    found = mot_text.read_results(table, Sequence(name, Video(boxes), boxes, {}))
    return Scorer(boxes, rules).score(found, full=True)
