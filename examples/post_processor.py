"""A post-processor: tracks of a few boxes are more often wrong than right."""

import numpy as np

from motablate import plugin


@plugin.post_processor(fewest=plugin.between(2, 20))
def drop_short(tracks, p):
    _, track, boxes = np.unique(tracks.ids, return_inverse=True, return_counts=True)
    return tracks.where(boxes[track] >= p.fewest)
