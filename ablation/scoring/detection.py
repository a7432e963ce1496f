"""How good the detections are by themselves: COCO's AP, and which classes they confuse.

The dataset must be loaded with its detections. Only scored truth counts; nothing is clipped.
"""

import contextlib
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ablation.data.sequence import Dataset, Sequence
from ablation.scoring.rules import View, class_name, scored_classes, scored_rows
from ablation.scoring.scorer import find_matches
from tracker.boxes import Array, Boxes

Scores = dict[str, float | None]
"""`boxes` of truth; `mAP`, `AP50`, `AP75` and `mAR` from 0 to 1, or None without truth."""

SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
OCCLUSION = ("none", "partial", "heavy")
LEAST_VISIBILITY = (0.9, 0.3)
"""Of the first two levels, where the truth has no levels of its own."""
MAX_DETECTIONS = 100
"""COCO scores only so many of a class in a frame, which caps recall in a dense crowd."""
BACKGROUND = "(none)"


def detection_scores(dataset: Dataset, max_detections: int = MAX_DETECTIONS) -> dict[str, Any]:
    """`overall` Scores, and Scores by name under `classes`, `sizes` and `occlusion`.

    For a size or a level, the other truth is ignored, not deleted: a detection on it is no error.
    `occlusion` is empty where all the truth is of one level, as where nobody labelled it.
    """
    classes = scored_classes(dataset)
    ranges = {"all": (0, np.inf), **SIZES}
    by_size = _evaluate(dataset, classes, list(ranges.values()), max_detections)
    found: dict[str, Any] = {
        "overall": _scores(by_size, 0),
        "classes": {class_name(dataset, c): _scores(by_size, 0, k) for k, c in enumerate(classes)},
        "sizes": {name: _scores(by_size, k + 1) for k, name in enumerate(SIZES)},
        "occlusion": {},
    }
    if len(np.unique(np.concatenate([_occlusion(each) for each, _, _ in _truths(dataset)]))) > 1:
        for level, name in enumerate(OCCLUSION):
            evaluation = _evaluate(dataset, classes, [ranges["all"]], max_detections, level)
            found["occlusion"][name] = _scores(evaluation, 0)
    return found


def confusion_matrix(dataset: Dataset, min_score: float = 0.5) -> dict[str, dict[str, int]]:
    """Boxes by true class and then by detected class, matched class-blind at IoU 0.5.

    The row `BACKGROUND` has the false positives, and the column of that name the misses.
    """
    counts: Counter[tuple[int, int]] = Counter()
    for sequence, truth, scored in _truths(dataset):
        boxes = sequence.video.detections.where(sequence.video.detections.scores >= min_score)
        matches = find_matches(truth, replace(boxes, ids=np.arange(len(boxes))), dataset.rules)
        detected = np.full(len(truth), -1)
        detected[matches.truth_rows] = boxes.classes[matches.track_rows]
        false = ~matches.forgiven
        false[matches.track_rows] = False
        counts.update(zip(truth.classes[scored].tolist(), detected[scored].tolist(), strict=True))
        counts.update((-1, label) for label in boxes.classes[false].tolist())
    labels = sorted({label for pair in counts for label in pair} - {-1})
    names = {label: class_name(dataset, label) for label in labels} | {-1: BACKGROUND}
    return {names[true]: {names[seen]: counts[true, seen] for seen in names} for true in names}


def _truths(dataset: Dataset) -> Iterator[tuple[Sequence, Boxes, Array]]:
    """With the mask of the scored rows."""
    for each in dataset.sequences:
        if each.truth is not None:
            yield each, each.truth, scored_rows(each.truth, dataset.rules)


def _occlusion(sequence: Sequence) -> Array:
    """Each truth row's level, or -1. Column 9 may also hold -1, or a world coordinate."""
    visibility = sequence.visibility
    if sequence.occlusion is not None:
        return sequence.occlusion
    if visibility is None or not ((visibility >= 0) & (visibility <= 1)).all():
        return np.full(len(sequence.truth or ()), -1)
    return np.digitize(visibility, LEAST_VISIBILITY)


def _evaluate(
    dataset: Dataset,
    classes: View,
    sizes: list[tuple[float, float]],
    max_detections: int,
    level: int | None = None,
) -> Any:
    """A finished COCOeval. With a level of occlusion, only truth of that level counts."""
    from pycocotools.cocoeval import COCOeval

    truths, detections, n_images = [], [], 0
    for sequence, truth, scored in _truths(dataset):
        counted = level is None or _occlusion(sequence)[scored] == level
        truths += _annotations(truth.where(scored), n_images, counted)
        detections += _annotations(sequence.video.detections, n_images)
        n_images += truth.n_frames
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_coco(truths, n_images), _coco(detections, n_images), "bbox")
        settings = evaluation.params
        settings.catIds, settings.areaRng, settings.maxDets = classes, sizes, [max_detections]
        evaluation.evaluate()
        evaluation.accumulate()
    return evaluation


def _annotations(
    boxes: Boxes, first_image: int, counted: Array | bool = True
) -> list[dict[str, Any]]:
    """pycocotools overwrites `ignore`, so a box that is not counted gets an area in no range."""
    columns = {
        "image_id": boxes.frames + first_image,
        "category_id": boxes.classes,
        "bbox": boxes.xywh,
        "score": boxes.scores,
        "area": np.where(counted, boxes.xywh[:, 2] * boxes.xywh[:, 3], -1),
        "iscrowd": np.zeros(len(boxes), int),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _coco(annotations: list[dict[str, Any]], n_images: int) -> Any:
    from pycocotools.coco import COCO

    coco = COCO()
    coco.dataset = {
        "images": [{"id": k} for k in range(n_images)],
        "categories": [],
        "annotations": [each | {"id": k + 1} for k, each in enumerate(annotations)],  # 0 is "none".
    }
    coco.createIndex()
    return coco


def _scores(evaluation: Any, size: int, label: int | slice = slice(None)) -> Scores:
    """From COCOeval's tables, in which -1 marks a class without truth."""
    precision = evaluation.eval["precision"][:, :, label, size]
    recall = evaluation.eval["recall"][:, label, size]
    tables = {"mAP": precision, "AP50": precision[0], "AP75": precision[5], "mAR": recall}
    low, high = evaluation.params.areaRng[size]
    wanted = set(np.atleast_1d(evaluation.params.catIds[label]).tolist())
    truths = evaluation.cocoGt.anns.values()
    boxes = sum(each["category_id"] in wanted and low <= each["area"] <= high for each in truths)
    means = {name: float(t[t >= 0].mean()) if boxes else None for name, t in tables.items()}
    return {"boxes": boxes} | means
