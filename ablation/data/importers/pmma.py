"""PMMA, the Polytechnique Montréal Mobility Aids dataset (Liu, Saunier and Bilodeau)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ablation.data.description import class_key
from ablation.data.importers.clip import CLASS, Clip, Request
from ablation.data.importers.coco import read_coco
from ablation.data.importers.cvat import read_cvat
from tracker.errors import InputError

CLASSES = {  # The paper's name: the label in the published files.
    "Ped": "Ped",
    "Cane": "Cane",
    "Wheelchair": "Wheelchair",
    "WalkerWalking": "WalkerWalking",
    "WalkerResting": "WalkerRest",
    "PushEmptyWheelchair": "PushWheelEmpty",
    "WheelchairGroup": "PushWheel1",
    "WheelchairPusher": "PushWheel2",
    "WheelchairPushedUser": "PushWheel3",
}
TREE_SHADOW = {"3": "2"}  # The benchmark counts it as full occlusion.


@dataclass(frozen=True)
class Part:
    video: str
    first_frame: int  # In the XML, from 0.
    first_image: int  # In the COCO files.
    length: int
    frame_rate: float


PARTS = {
    "video_2-val": Part("2", 7301, 10000, 1700, 15),
    "video_2-test": Part("2", 1800, 20000, 4357, 15),
    "video_3-val": Part("3", 13277, 43277, 533, 13),
    "video_3-test": Part("3", 13839, 43839, 799, 13),
}


def read_pmma(request: Request) -> Iterator[Clip]:
    """The validation and test clips, from the CVAT files or from a detector's COCO results."""
    clips = list(_detections(request) if request.det else _truth(request))
    if not clips:
        raise InputError(
            f"{request.source}: nothing of PMMA's validation or test clips; expected "
            "video_2_annotations.xml, video_3_annotations.xml, or results on val.json or test.json"
        )
    yield from map(_with_paper_names, clips)


def _truth(request: Request) -> Iterator[Clip]:
    if request.source.suffix == ".json":
        raise InputError(
            f"{request.source}: PMMA's COCO files have no identities; import its XML files, or "
            "name a detector's results with --det"
        )
    for clip in read_cvat(
        replace(request, occlusion_levels=TREE_SHADOW | request.occlusion_levels)
    ):
        video = re.search(r"video_?(\d)", clip.name, re.IGNORECASE)
        for name, part in PARTS.items():
            if video and video[1] == part.video:
                span = range(part.first_frame + 1, part.first_frame + 1 + part.length)
                yield replace(clip, name=name, span=span, frame_rate=part.frame_rate)


def _detections(request: Request) -> Iterator[Clip]:
    for clip in read_coco(request):
        for name, part in PARTS.items():
            first = part.first_image + 1 - clip.base
            cut = clip.cut(range(first, first + part.length))
            if len(cut.rows):
                span = range(1, part.length + 1)
                yield replace(
                    cut, name=name, span=span, frame_rate=part.frame_rate, follows_truth=False
                )


def _with_paper_names(clip: Clip) -> Clip:
    """All nine classes in the paper's order, and then any others."""
    numbers = {class_key(n): i for i, names in enumerate(CLASSES.items(), 1) for n in names}
    classes, rows = dict(enumerate(CLASSES, 1)), np.array(clip.rows)
    for old, label in clip.classes.items():
        new = numbers.get(class_key(label), len(classes) + 1)
        classes.setdefault(new, label)
        rows[clip.rows[:, CLASS] == old, CLASS] = new
    return replace(clip, rows=rows, classes=classes)
