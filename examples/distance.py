"""A distance in place of 1 - IoU: overlap counts for less where the heights do not line up."""

from motablate import plugin


@plugin.distance(reach=0, power=plugin.between(0.5, 3.0))
def height_modulated(track, detection, p):
    a, b = track.box, detection.box
    width = min(a.x2, b.x2) - max(a.x1, b.x1)
    height = min(a.y2, b.y2) - max(a.y1, b.y1)
    if width <= 0 or height <= 0:
        return 1.0
    iou = width * height / (area(a) + area(b) - width * height)
    vertical_iou = height / (max(a.y2, b.y2) - min(a.y1, b.y1))
    return max(1 - iou * vertical_iou**p.power, 0.0)


def area(box):
    return (box.x2 - box.x1) * (box.y2 - box.y1)
