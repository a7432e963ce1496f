"""Pieces of track for the post-processing tests."""

import numpy as np

from tests.scoring.scenes import boxes
from tracker.boxes import Boxes, Video
from tracker.config import Config
from tracker.postprocess import postprocess


def straight(identity, frames, speed=10, y=20, x=0):
    return [[f, identity, x + speed * f, y, 40, 80] for f in frames]


def process(tracks, weights=None, classes="blind", **post):
    tracks = tracks if isinstance(tracks, Boxes) else boxes(tracks)
    config = Config({"post": post, "association.classes": classes})
    return postprocess(tracks, config, Video(tracks, link_weights=weights))


def rows_of(tracks):
    return np.column_stack([tracks.frames + 1, tracks.ids, tracks.xywh]).tolist()
