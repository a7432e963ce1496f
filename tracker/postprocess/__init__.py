"""Offline steps on finished tracks: link the pieces, settle the labels, then fill and smooth."""

from dataclasses import replace

import numpy as np

from tracker.boxes import Boxes, Video
from tracker.config import Config
from tracker.plugins.offline import run_post_processors
from tracker.postprocess.fill import fill
from tracker.postprocess.link import link


def postprocess(tracks: Boxes, config: Config, video: Video) -> Boxes:
    """Apply the `post.*` settings, then any plug-ins. With neither, `tracks` itself is returned."""
    post = config.parts["post"]
    if len(tracks) and post["link"] != "none":
        tracks = link(tracks, config, video)
    if len(tracks) and post["label"] == "majority":
        tracks = majority_labels(tracks)
    if len(tracks) and post["fill"] != "none":
        tracks = fill(tracks, post["fill"], post["fill_gap_frames"], post["gsi_tau"])
    return run_post_processors(tracks, config)


def majority_labels(tracks: Boxes) -> Boxes:
    """Give each track the class with the greatest summed score; of equals, the lowest."""
    track = np.unique(tracks.ids, return_inverse=True)[1]
    classes, label = np.unique(tracks.classes, return_inverse=True)
    pairs, pair = np.unique(track * len(classes) + label, return_inverse=True)
    voter, voted = np.divmod(pairs, len(classes))
    votes = np.bincount(pair, tracks.scores).round(9)  # So that 0.1 + 0.2 ties with 0.3.
    ranked = np.lexsort((voted, -votes, voter))
    winners = voted[ranked[np.unique(voter, return_index=True)[1]]]
    return replace(tracks, classes=classes[winners][track])
