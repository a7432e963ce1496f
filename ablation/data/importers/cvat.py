"""CVAT for video, version 1.1. Its frame numbers are those of the video, counted from 0."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from ablation.data.description import class_key
from ablation.data.documents import as_number
from ablation.data.importers.clip import FRAME, ID, Clip, Request, as_rows, files_of
from ablation.data.limits import MAX_DOCUMENT_BYTES, within_size
from tracker.errors import InputError, InputWarning

LEVELS = {
    **dict.fromkeys(("0", "none", "no", "false", "visible"), "0"),
    **dict.fromkeys(("1", "part", "partial", "partially", "yes", "true"), "1"),
    **dict.fromkeys(("2", "full", "fully"), "2"),
    **dict.fromkeys(("", "undefined"), "-1"),
}


def read_cvat(request: Request) -> Iterator[Clip]:
    for path in files_of(request.source, ".xml"):
        try:
            yield _read(within_size(path, MAX_DOCUMENT_BYTES), request)
        except DefusedXmlException:
            raise InputError(f"{path}: XML that defines entities is refused") from None
        except (ParseError, LookupError) as error:
            raise InputError(f"{path}: not valid XML: {error}") from None


def _read(path: Path, request: Request) -> Clip:
    meta, rows, ids = None, [], []
    labels: dict[str, int] = {}
    notes: Counter[str] = Counter()
    for _, element in iterparse(path):
        if element.tag == "meta":
            meta = element
            for label in element.iterfind(".//labels/label/name"):
                labels.setdefault(label.text or "", len(labels) + 1)
        elif element.tag == "image":
            raise InputError(
                f"{path}: this is 'CVAT for images', which has no tracks; export 'CVAT for video'"
            )
        elif element.tag == "track":
            ids.append(element.get("id"))
            number = labels.setdefault(element.get("label", "object"), len(labels) + 1)
            where = f"{path}: track {ids[-1] or len(ids)}"
            for frame, *box, level in _boxes(element, request, where, notes):
                rows.append([frame, len(ids), *box, 1, number, -1, level])
            element.clear()
    if meta is None:
        raise InputError(f"{path}: no <meta>; expected an export as 'CVAT for video 1.1'")
    for note, count in notes.items():
        warnings.warn(f"{path}: {note} ({count:,})", InputWarning, stacklevel=2)
    table = as_rows(rows)
    if None not in ids:
        stated = [as_number(each, f"{path}: a track's id") + 1 for each in ids]
        table[:, ID] = [stated[int(position) - 1] for position in table[:, ID]]
    span, size = _extent(meta, path)
    names = {number: name for name, number in labels.items()}
    name = meta.findtext(".//task/name") if path.stem == "annotations" else None
    clip = Clip(name or path.stem, str(path), table, names, span, base=0, image_size=size)
    if strays := [frame for frame in table[:, FRAME] if int(frame) not in span]:
        raise InputError(
            f"{path}: a box is on frame {strays[0] - 1:.0f}, but <meta> has frames "
            f"{span[0] - 1}–{span[-1] - 1} in steps of {span.step}"
        )
    return clip


def _boxes(
    track: Element, request: Request, where: str, notes: Counter[str]
) -> Iterator[list[float]]:
    """Frame, left, top, width, height and occlusion of each box whose object has not left."""
    levels = LEVELS | {class_key(key): level for key, level in request.occlusion_levels.items()}
    for shape in track:
        if shape.get("outside") == "1" or shape.tag == "attribute":
            continue
        if shape.tag != "box":
            notes[f"left out shapes of the kind {shape.tag}"] += 1
            continue
        frame, left, top, right, bottom = (
            as_number(shape.get(key, ""), f"{where}, frame {shape.get('frame')}: {key}")
            for key in ("frame", "xtl", "ytl", "xbr", "ybr")
        )
        if as_number(shape.get("rotation", 0), f"{where}: rotation") % 180:
            notes["took rotated boxes as upright"] += 1
        value = _occlusion(shape, request.occlusion)
        if class_key(value) not in levels:
            notes[f"occlusion {value!r} has no level; --occlusion-level gives it one"] += 1
        level = as_number(levels.get(class_key(value), -1), "--occlusion-level")
        yield [frame + 1, left, top, right - left, bottom - top, level]


def _occlusion(box: Element, attribute: str | None) -> str:
    for child in box:
        name = child.get("name", "")
        if name == attribute or (attribute is None and "occlu" in name.lower()):
            return child.text or ""
    return "" if attribute else box.get("occluded", "")


def _extent(meta: Element, path: Path) -> tuple[range, tuple[int, int] | None]:
    """The labelled frames, from 1, and the image size."""
    tasks = [*meta.iter("task"), *meta.iter("job")]
    if len(tasks) != 1:
        raise InputError(f"{path}: {len(tasks)} tasks; export each task or job by itself")

    def whole(element: Element, tag: str, default: str = "") -> int:
        return int(as_number(element.findtext(tag) or default, f"{path}: <{tag}>"))

    [task] = tasks
    stepping = re.search(r"step\s*=\s*([1-9]\d{0,8})", task.findtext("frame_filter") or "")
    start, step = whole(task, "start_frame", "0") + 1, int(stepping[1]) if stepping else 1
    size = meta.find(".//original_size")
    pixels = None if size is None else (whole(size, "width"), whole(size, "height"))
    return range(start, start + whole(task, "size") * step, step), pixels
