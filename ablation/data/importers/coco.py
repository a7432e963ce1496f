"""COCO annotations with identities, and COCO detection results."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ablation.data.importers.clip import ID, Clip, Request, as_rows, first_number, numbered
from ablation.data.layout import sequence_name
from ablation.data.limits import MAX_DOCUMENT_BYTES, within_size
from ablation.files import read_json
from tracker.errors import InputError, InputWarning

Record = dict[str, Any]
PLAIN_FOLDERS = {"img1", "images", "img", "frames", "default", "train", "val", "valid", "test"}


def read_coco(request: Request) -> Iterator[Clip]:
    try:
        yield from _read(request)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{request.source}: not in the COCO format: {cause}") from None


def _read(request: Request) -> Iterator[Clip]:
    path = request.source
    document = read_json(within_size(path, MAX_DOCUMENT_BYTES))
    boxes = document if isinstance(document, list) else document["annotations"]
    if request.det is None and isinstance(document, list):
        raise InputError(f"{path} holds detection results; name them with --det")
    if request.names:
        document = read_json(within_size(request.names, MAX_DOCUMENT_BYTES))
    elif isinstance(document, list):
        raise InputError(f"{path}: name the file with its images and categories with --names")
    classes = {int(each["id"]): str(each["name"]) for each in document["categories"]}
    videos = _videos(document, request.names or path)
    places = {image["id"]: (name, frame) for name, on in videos.items() for frame, image in on}
    rows: dict[str, list[list[float]]] = {name: [] for name in videos}
    for position, box in enumerate(boxes, 1):
        for key, known in (("image_id", places), ("category_id", classes)):
            if box[key] not in known:
                raise InputError(
                    f"{path}: box {position} has {key} {box[key]!r}, which "
                    f"{request.names or 'the file'} does not list"
                )
        name, frame = places[box["image_id"]]
        left, top, width, height = box["bbox"]
        score = box["score"] if request.det else not box.get("iscrowd")
        identity = -1 if request.det else _identity(box)
        rows[name].append([frame, identity, left, top, width, height, score, box["category_id"]])
    for name, images in videos.items():
        yield _clip(name, images, rows[name], classes, request)


def _identity(box: Record) -> float:
    identity = box.get("track_id", (box.get("attributes") or {}).get("track_id"))
    return -1 if identity is None else float(identity) + 1


def _videos(document: Record, path: Path) -> dict[str, list[tuple[int, Record]]]:
    """Each video's pictures with their frames from 1. The number in a file's name is its frame."""
    titles = {v["id"]: v.get("name") or v.get("file_name") for v in document.get("videos", [])}
    groups: dict[tuple[object, ...], list[tuple[int, Record]]] = {}
    for image in document["images"]:
        file = PurePosixPath(image["file_name"].replace("\\", "/"))
        prefix, number = numbered(file.stem) or ("", image.get("frame_id"))
        if number is None:
            raise InputError(f"{path}: the image {file} has no frame number in its name")
        folders = tuple(part for part in file.parent.parts if part not in PLAIN_FOLDERS)
        groups.setdefault((image.get("video_id"), folders, prefix), []).append((int(number), image))
    videos = {}
    for (video, folders, prefix), images in groups.items():  # type: ignore[assignment]
        own = "" if prefix == "frame_" and len(groups) == 1 else prefix.strip("_-. ")
        title = titles.get(video) or (folders[-1] if folders else own) or path.stem
        name = sequence_name(str(title))
        numbers = [number for number, _ in images]
        if name in videos or len(set(numbers)) < len(numbers):
            raise InputError(f"{path}: two images stand for one frame of {name}; split the file")
        base = first_number([PurePosixPath(images[0][1]["file_name"]).stem], numbers)
        videos[name] = [(number + 1 - base, image | {"base": base}) for number, image in images]
    return videos


def _clip(
    name: str,
    images: list[tuple[int, Record]],
    boxes: list[list[float]],
    classes: dict[int, str],
    request: Request,
) -> Clip:
    frames, image = sorted(frame for frame, _ in images), images[0][1]
    span = range(frames[0], frames[-1] + 1, math.gcd(*np.diff(frames).tolist()) or 1)
    if len(span) != len(frames) and not (request.frames or request.det):
        raise InputError(
            f"{request.source}: {name} has {len(frames)} images, not evenly spaced over frames "
            f"{span[0] - 1 + image['base']}–{span[-1] - 1 + image['base']}; import each run of "
            "frames by itself, with --frames and --sequence"
        )
    rows = as_rows(boxes)
    anonymous = rows[:, ID] < 0
    identities = bool(request.det) or not (len(rows) and anonymous.all())
    if not request.det and anonymous.any():
        use = "each is a track of one frame" if identities else "only detection can be scored"
        message = f"{request.source}: {anonymous.sum():,} boxes have no track_id; {use}"
        warnings.warn(message, InputWarning, stacklevel=2)
        rows[anonymous, ID] = max(rows[:, ID].max(), 0) + 1 + np.arange(anonymous.sum())
    size = (int(image["width"]), int(image["height"])) if "width" in image else None
    return Clip(
        name, str(request.source), rows, classes, span, image["base"],
        image_size=size, identities=identities, follows_truth=True,
    )  # fmt: skip
