"""Unpacks zip files that anyone may have made."""

import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from ablation.data.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES
from tracker.errors import InputError


def unpack(archive: Path, folder: Path, place: Callable[[PurePosixPath], str | None] = str) -> None:
    """Write each member where `place` says, relative to `folder`; None skips it."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [each for each in opened.infolist() if not each.is_dir()]
            size = sum(each.file_size for each in members)  # zipfile never yields more than this.
            if size > MAX_ARCHIVE_BYTES or len(members) > MAX_ARCHIVE_FILES:
                raise InputError(
                    f"{archive}: {len(members):,} files of {size:,} bytes; the limits are "
                    f"{MAX_ARCHIVE_FILES:,} and {MAX_ARCHIVE_BYTES:,}"
                )
            places = ((place(PurePosixPath(m.filename.replace("\\", "/"))), m) for m in members)
            targets = {folder / relative: member for relative, member in places if relative}
            _require_safe(archive, folder, targets)
            for target, member in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened.open(member) as source, target.open("wb") as sink:
                    shutil.copyfileobj(source, sink)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{archive}: not a whole zip file ({error})") from None


def _require_safe(archive: Path, folder: Path, targets: dict[Path, zipfile.ZipInfo]) -> None:
    for target, member in targets.items():
        if ".." in target.parts[len(folder.parts) :] or not target.is_relative_to(folder):
            raise InputError(f"{archive}: {member.filename!r} would be written outside its folder")
    size = sum(member.file_size for member in targets.values())
    if size > shutil.disk_usage(folder).free:
        raise InputError(f"{archive}: no room in {folder} for its {size:,} bytes")
