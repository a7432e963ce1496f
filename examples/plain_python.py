"""cost.py in plain NumPy. Tracks come as a column and detections as a row, for a whole matrix."""

import numpy as np

from motablate import plugin


@plugin.cost(compiled=False, weight=plugin.between(0.2, 1.4))
def bottom_edge(tracks, detections, p):
    height = detections.box.y2 - detections.box.y1
    return p.weight * np.minimum(np.abs(tracks.box.y2 - detections.box.y2) / height, 1.0)
