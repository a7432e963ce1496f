"""The largest inputs that are accepted: far above real use, and refused before they cost much."""

from pathlib import Path

from ablation.files import reading
from tracker.errors import InputError

MAX_FRAMES = 5_000_000  # 46 hours at 30 frames a second.
MAX_BOXES_IN_FRAME = 20_000  # MOT20's densest frame has about 250.
MAX_COORDINATE = 1e9
MAX_ID = 2**53 - 1  # Beyond it, two ids can be read as the same number.
MAX_LINE_CHARACTERS = 1_000_000
MAX_TEXT_BYTES = 4 << 30
MAX_DOCUMENT_BYTES = 2 << 30  # XML and JSON
MAX_SETTINGS_BYTES = 1 << 20  # YAML, seqinfo.ini, labels.txt
MAX_YAML_VALUES = 500_000  # With every alias written out.
MAX_ARCHIVE_BYTES = 100 << 30  # Unpacked. MOT17.zip has 6 GB.
MAX_ARCHIVE_FILES = 2_000_000


def within_size(path: Path, limit: int) -> Path:
    with reading(path):
        size = path.stat().st_size
    if size > limit:
        raise InputError(f"{path}: {size:,} bytes; the limit for such a file is {limit:,}")
    return path
