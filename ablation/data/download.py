"""Downloads one file: resumed, retried and checked, and under its own name only when whole."""

import http.client
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from ablation.data.manifest import Download
from tracker.errors import InputError

ATTEMPTS = 4  # In a row without getting further.
FIRST_PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30.0
BLOCK = 1 << 18
TRANSIENT = (408, 416, 429)  # And all from 500.

Progress = Callable[[int, int | None], None]  # Bytes so far, and in all.


class DownloadError(OSError):
    """The file could not be had. What did arrive is kept for the next try."""


class RefusedError(DownloadError):
    """The server answers, but does not give this file."""


def mirrored(url: str, mirror: str | None) -> str:
    """The address with its host replaced."""
    if mirror is None:
        return url
    if not re.fullmatch(r"https?://[\w.\[\]:-]+(/[!-~]*)?", mirror, re.ASCII):
        raise InputError(f"--mirror is {mirror!r}; expected http://HOST or https://HOST")
    return mirror.rstrip("/") + urlsplit(url).path


def download(item: Download, url: str, target: Path, limit: int, progress: Progress) -> None:
    partial = target.with_name(f".{target.name}.part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    failures = furthest = 0
    while True:
        try:
            _receive(url, partial, limit, progress)
            if item.matches(partial):
                partial.replace(target)
                return
            partial.unlink()
            cause = "its checksum is wrong"
        except urllib.error.HTTPError as error:
            error.close()
            cause = f"HTTP {error.code}"
            if error.code < 500 and error.code not in TRANSIENT:
                raise RefusedError(f"{url}: {cause}") from None
        except (urllib.error.URLError, http.client.HTTPException, OSError) as error:
            if isinstance(error, DownloadError):
                raise
            cause = str(getattr(error, "reason", error)) or type(error).__name__
        size = partial.stat().st_size if partial.exists() else 0
        failures, furthest = 0 if size > furthest else failures + 1, max(size, furthest)
        if failures == ATTEMPTS:
            raise DownloadError(f"{url}: {cause}")
        time.sleep(FIRST_PAUSE_SECONDS * (2**failures - 1))


def _receive(url: str, partial: Path, limit: int, progress: Progress) -> None:
    """Complete the partial file, or raise."""
    done = partial.stat().st_size if partial.exists() else 0
    headers = {"User-Agent": "motablate", **({"Range": f"bytes={done}-"} if done else {})}
    try:
        response = urllib.request.urlopen(
            urllib.request.Request(url, headers=headers), timeout=TIMEOUT_SECONDS
        )
    except urllib.error.HTTPError as error:
        if error.code != 416 or not done:
            raise
        error.close()
        return  # Nothing lies beyond what we have; the checksum decides.
    done = done if response.status == 206 else 0  # A server may ignore the range.
    total = None if response.length is None else done + response.length
    with response, partial.open("ab" if done else "wb") as file:
        while max(done, total or 0) <= limit and (block := response.read1(BLOCK)):
            done += file.write(block)
            progress(done, total)
    if max(done, total or 0) > limit:
        partial.unlink()
        raise DownloadError(f"{url}: larger than the limit of {limit:,} bytes")
    if total is not None and done < total:
        raise ConnectionError("the connection was cut")
