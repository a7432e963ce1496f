"""The public files that `data fetch` downloads, with their pinned addresses and checksums."""

import csv
import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Download:
    path: str  # Under the data folder.
    url: str
    git_blob_sha1: str = ""
    sha256: str = ""

    def matches(self, file: Path) -> bool:
        """Whether the file has the strongest checksum that is known for this download."""
        if not (self.sha256 or self.git_blob_sha1):
            return True
        with file.open("rb") as stream:
            if self.sha256:
                return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256
            blob = hashlib.sha1(b"blob %d\0" % file.stat().st_size)
            return hashlib.file_digest(stream, lambda: blob).hexdigest() == self.git_blob_sha1


@functools.cache
def manifest() -> dict[str, Download]:
    with Path(__file__).with_name("manifest.csv").open(encoding="utf-8", newline="") as file:
        return {row["path"]: Download(**row) for row in csv.DictReader(file)}
