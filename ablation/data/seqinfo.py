"""seqinfo.ini: a sequence's length, frame rate and image size."""

import configparser
import math
from dataclasses import dataclass
from pathlib import Path

from ablation.data.limits import MAX_FRAMES, MAX_SETTINGS_BYTES, within_size
from ablation.files import read_text, write_file
from tracker.errors import InputError


@dataclass(frozen=True)
class SeqInfo:
    """None stands for what the file does not say."""

    length: int | None = None
    frame_rate: float | None = None
    image_size: tuple[int, int] | None = None
    image_folder: str = "img1"


def read_seqinfo(path: Path) -> SeqInfo:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    lines = read_text(within_size(path, MAX_SETTINGS_BYTES)).splitlines()
    try:
        parser.read_file((line.strip() for line in lines), path.name)
    except configparser.Error as error:
        raise InputError(f"{path}: {' '.join(str(error).split())[:200]}") from None
    sections = [name for name in parser.sections() if name.strip().lower() == "sequence"]
    if not sections:
        raise InputError(f"{path}: no [Sequence] section; see docs/formats.md")
    section = parser[sections[0]]

    def number(key: str, most: float, whole: bool = True) -> float | None:
        if not (text := section.get(key, "").strip("\"'")):
            return None
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not 0 < value <= most or (whole and value % 1):
            kind = "whole number" if whole else "number"
            raise InputError(
                f"{path}: {key} is {text[:40]!r}; expected a positive {kind} up to {most:,}"
            )
        return value

    length = number("seqLength", MAX_FRAMES)
    width, height = number("imWidth", 1_000_000), number("imHeight", 1_000_000)
    return SeqInfo(
        int(length) if length else None,
        number("frameRate", 1_000_000, whole=False),
        (int(width), int(height)) if width and height else None,
        section.get("imDir", "").strip("\"'") or "img1",
    )


def write_seqinfo(path: Path, info: SeqInfo) -> None:
    width, height = info.image_size or (None, None)
    values = {
        "name": path.parent.name,
        "imDir": info.image_folder,
        "frameRate": info.frame_rate and f"{info.frame_rate:g}",
        "seqLength": info.length,
        "imWidth": width,
        "imHeight": height,
    }
    lines = [f"{key}={value}\n" for key, value in values.items() if value]
    write_file(path, "[Sequence]\n" + "".join(lines))
