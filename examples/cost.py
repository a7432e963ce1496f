"""An extra cost: on level ground, the bottom edge of a box says how far away its object is."""

from motablate import plugin


@plugin.cost(weight=plugin.between(0.2, 1.4))
def bottom_edge(track, detection, p):
    height = detection.box.y2 - detection.box.y1
    return p.weight * min(abs(track.box.y2 - detection.box.y2) / height, 1.0)
