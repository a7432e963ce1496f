"""Runs plugged-in post-processors, and holds their output to what a tracker's must be."""

from dataclasses import replace

import numpy as np

from tracker.boxes import DECIMALS, Boxes
from tracker.config import Config
from tracker.plugins.source import fault


def run_post_processors(tracks: Boxes, config: Config) -> Boxes:
    for plugin, values in config.plugins("post_processor"):
        try:
            tracks = _checked(plugin.function(tracks, plugin.p(values)[0]), tracks.n_frames)
        except Exception as error:
            raise fault(plugin, error) from None
    return tracks


def _checked(tracks: object, n_frames: int) -> Boxes:
    if not isinstance(tracks, Boxes):
        raise TypeError(f"it returned {type(tracks).__name__}; expected Boxes")
    n = len(tracks)
    shapes = tracks.xywh.shape, tracks.scores.shape, tracks.classes.shape, tracks.offsets.shape
    if (
        shapes != ((n, 4), (n,), (n,), (n_frames + 1,))
        or len(tracks.frames) != n
        or tracks.offsets[0]
    ):
        raise ValueError(f"its arrays do not make {n} rows on {n_frames} frames")
    if not (np.isfinite(tracks.xywh).all() and np.isfinite(tracks.scores).all()):
        raise ValueError("a box or a score is not finite")
    if (tracks.ids < 0).any() or len(np.unique(tracks.ids * n_frames + tracks.frames)) < n:
        raise ValueError("an id is negative, or occurs twice in a frame")
    return replace(tracks, xywh=tracks.xywh.round(DECIMALS))
