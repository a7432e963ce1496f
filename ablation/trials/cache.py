"""What the cache holds, and clearing it."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from tracker.errors import unknown
from tracker.jit import cache_root

PARTS = {
    "trials": "scores of finished trials",
    "prepared": "unfinished prepare jobs, and VCOM's features",
    "compiled": "machine code",
}
"""Only these folders are ever deleted, whatever else MOTABLATE_CACHE points at."""


def sizes() -> dict[str, int]:
    """The bytes in each part."""
    return {part: _size(cache_root() / part) for part in PARTS}


def clear(parts: Iterable[str]) -> int:
    """Delete these parts, and return the bytes that this freed."""
    folders = []
    for part in parts:
        if part not in PARTS:
            raise unknown("part of the cache", part, PARTS)
        folders.append(cache_root() / part)
    freed = 0
    for folder in folders:
        if folder.is_dir():
            freed += _size(folder)
            shutil.rmtree(folder)
    return freed


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
