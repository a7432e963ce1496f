"""A start rule: a detection that lies mostly inside a followed object is probably a duplicate."""

from motablate import plugin


@plugin.start_rule(most=plugin.between(0.4, 0.9))
def not_inside(detection, tracks, p):
    new = detection.box
    for track in tracks:
        width = min(new.x2, track.box.x2) - max(new.x1, track.box.x1)
        height = min(new.y2, track.box.y2) - max(new.y1, track.box.y1)
        inside = max(width, 0) * max(height, 0) / ((new.x2 - new.x1) * (new.y2 - new.y1))
        if track.missed == 0 and inside > p.most:
            return False
    return True
