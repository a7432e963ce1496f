"""Reading users' files with clear errors, and writing ours so that nothing is lost."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracker.errors import InputError

MARKER = ".motablate"
PARTIAL = (
    ".partial-"  # Begins the name of a file that is being written, or whose writer was killed.
)
CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # What file managers leave in any folder.


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read this input into an error that names it."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it with the UTF-8 encoding") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def read_text(path: Path) -> str:
    with reading(path):
        return path.read_text(encoding="utf-8-sig")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: the JSON is nested too deeply") from None


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path beside `path`, with its suffix, that replaces it if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write all of it or nothing, making the folders on the way."""
    with atomic(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, value: object) -> None:
    write_file(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def check_folder(folder: Path, purpose: str) -> None:
    """Refuse an output folder unless it is new, empty, or was claimed for the same purpose."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder to write in")
    marker = folder / MARKER
    if marker.is_file() and read_text(marker).strip() == purpose:
        return
    names = {each.name for each in folder.iterdir() if not each.name.startswith(PARTIAL)}
    if others := sorted(names - CLUTTER - {MARKER}):
        raise InputError(
            f"{folder} already holds other files ({others[0]}); name a new or empty folder"
        )


def claim_folder(folder: Path, purpose: str) -> None:
    """Make an output folder, and mark it so that only the same purpose may write there again."""
    check_folder(folder, purpose)
    write_file(folder / MARKER, purpose + "\n")


def text_cell(value: object) -> object:
    """A CSV cell that a spreadsheet will not run as a formula. Numbers pass unchanged."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value
