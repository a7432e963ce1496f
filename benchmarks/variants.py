"""What components cost beside the baseline, and post-processing beside scikit-learn."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.load import load_dataset
from ablation.data.sequence import Dataset
from ablation.scoring.scorer import Scorer
from ablation.settings import find, load_preset, read_yaml
from benchmarks.measure import THREE_SETS, Bench, Figure, cpu_seconds, faster, shown, slower
from tracker.boxes import Boxes
from tracker.config import Config
from tracker.engine import track
from tracker.postprocess import postprocess

MOTION_STEPS = ("kalman_state", "oai", "kalman_update", "basic_parameters", "cmc", "distance")
MOTION_STEPS += ("extra_distance", "distance_tricks", "association", "score_fusion")
# The middle of each row's grid, where that is not the baseline's 0.8.
LIMITS = {"giou": 0.45, "diou": 0.45, "ciou": 0.45, "appearance_only": 0.3, "minimum": 0.3}
LIMITS |= dict.fromkeys(("weighted_sum", "thresholded_weighted_sum", "geometric_mean"), 0.5)
EXAMPLE = Path(__file__).parents[1] / "examples" / "cost.py"


def run(bench: Bench) -> Iterator[Figure]:
    yield from _motion(bench)
    yield from _plug_in(bench)
    yield from _appearance(bench)
    yield from _smoothing(bench)


def trial_timer(dataset: Dataset, repeats: int = 5) -> Callable[[Config], float]:
    scorers = [(each.video, Scorer(each.truth, dataset.rules)) for each in dataset.sequences]
    return lambda config: cpu_seconds(
        lambda: [scorer.score(track(video, config)) for video, scorer in scorers], repeats
    )


def _rows(*steps: str) -> Iterator[tuple[str, Config]]:
    for step in steps:
        for name, variant in read_yaml(find("step", step))["variants"].items():
            yield name, Config({"main.limit": LIMITS.get(name, 0.8)} | variant.get("set", {}))


def _motion(bench: Bench) -> Iterator[Figure]:
    rows = [(name, config) for name, config in _rows(*MOTION_STEPS) if config.needs() <= {"gmc"}]
    for name in THREE_SETS:
        seconds = trial_timer(bench.load(name))
        worst, row = max((seconds(config), row) for row, config in rows)
        what = f"Dearest motion-only row on {name} ({row}), against the baseline"
        yield slower(what, worst, seconds(Config()), 3)


def _plug_in(bench: Bench) -> Iterator[Figure]:
    base = load_preset("bytetrack")
    plugged_in = base.replace({"plugin.example.file": EXAMPLE, "plugin.example.weight": 0.8})
    for name in THREE_SETS:
        seconds = trial_timer(bench.load(name))
        built_in = seconds(base.replace({"main.depth_cost": 0.8}))
        yield slower(
            f"A compiled plug-in on {name}, against built in", seconds(plugged_in), built_in, 1.5
        )


def _appearance(bench: Bench) -> Iterator[Figure]:
    frames = 200
    seconds = trial_timer(load_dataset(bench.crowd(frames, width=2048)), repeats=1)
    seconds(Config())
    alone = {"main.summation": "appearance_only", "main.limit": LIMITS["appearance_only"]}
    rows = [(name, config.replace(alone)) for name, config in _rows("feature_update")]
    for name, config in [*rows, *_rows("summation")]:
        cost = seconds(config)
        what = f"{name}, simulated crowd of 200 at width 2048"
        yield Figure(
            what, f"{shown(cost)} for {frames} frames", cost / frames * 1e3, unit=" ms a frame"
        )


def _smoothing(bench: Bench) -> Iterator[Figure]:
    video = bench.load("MOT20-01").sequences[0].video
    tracks = track(video, load_preset("bytetrack"))
    for method, fit in (("gsi", _gaussian_process), ("gbi", _boosted_trees)):
        ours = partial(postprocess, tracks, Config({"post.fill": method}), video)
        with warnings.catch_warnings(action="ignore"):
            theirs = cpu_seconds(partial(_fit_each, fit, ours()), 1)
        yield faster(
            f"{method.upper()} on MOT20-01, against scikit-learn", cpu_seconds(ours), theirs, 20
        )


def _fit_each(fit: Callable[[Any, Any], object], tracks: Boxes) -> None:
    for each in np.unique(tracks.ids):
        rows = tracks.ids == each
        fit(tracks.frames[rows, None], tracks.xywh[rows])


def _gaussian_process(frames: Any, xywh: Any) -> object:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    scale = np.clip(10 * np.log(1000 / len(frames)), 0.1, 100)
    return GaussianProcessRegressor(kernels.RBF(scale, "fixed")).fit(frames, xywh).predict(frames)


def _boosted_trees(frames: Any, xywh: Any) -> object:
    from sklearn.ensemble import GradientBoostingRegressor

    model = GradientBoostingRegressor(n_estimators=115, learning_rate=0.065, min_samples_split=6)
    return [model.fit(frames, column).predict(frames) for column in xywh.T]
