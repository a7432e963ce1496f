"""Gets the three public benchmarks from their pinned addresses."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from ablation.data.archive import unpack
from ablation.data.download import DownloadError, RefusedError, download, mirrored
from ablation.data.layout import sequence_name
from ablation.data.limits import MAX_ARCHIVE_BYTES
from ablation.data.manifest import Download, manifest
from ablation.files import write_file
from tracker.errors import InputError, unknown

MAX_FILE_BYTES = 256 << 20
GIVE_UP_AFTER = 3  # Files in a row; the fault is then hardly a file's.
LISTED_FAILURES = 10
MOT_CREDIT = (
    "CC BY-NC-SA 3.0. By the MOTChallenge team (Leal-Taixé, Milan, Dendorfer, Reid, Roth, "
    "Schindler and others)."
)
CREDITS = {
    "MOT17": MOT_CREDIT,
    "MOT20": MOT_CREDIT,
    "DanceTrack": "annotations CC BY 4.0, for non-commercial research. By Sun, Cao, Jiang, Yuan, "
    "Bai, Kitani and Luo.",
}
KINDS = {"gt": "ground truth", "det": "detections", "cmc": "camera motion"}
ARCHIVES = {
    "MOT17": Download(
        "MOT17/MOT17.zip",
        "https://motchallenge.net/data/MOT17.zip",
        sha256="7b486bb2af5cfedbfabc020511ff933a3edbf12182ce4985eec1a210f20f9e06",
    ),
    # These two have no published checksum, so only the zip format's own is checked.
    "MOT20": Download("MOT20/MOT20.zip", "https://motchallenge.net/data/MOT20.zip"),
    "DanceTrack": Download(
        "DanceTrack/val.zip",
        "https://huggingface.co/datasets/noahcao/dancetrack/resolve/main/val.zip",
    ),
}

Report = Callable[[str, int, int | None], None]  # A file, its bytes so far, and its bytes in all.


def choose_files(datasets: list[str]) -> dict[str, list[Download]]:
    """The files of these datasets, or of all three."""
    if wrong := [name for name in datasets if name not in CREDITS]:
        raise unknown("dataset", wrong[0], CREDITS)
    items = manifest().values()
    return {
        name: [item for item in items if item.path.startswith(f"{name}/")]
        for name in datasets or CREDITS
    }


def credit(dataset: str, items: list[Download]) -> str:
    sources: dict[str, set[str]] = {}
    for item in items:
        if kind := KINDS.get(item.path.split("/")[2]):
            repository = "/".join(urlsplit(item.url).path.split("/")[1:3])
            sources.setdefault(kind, set()).add(f"github.com/{repository}")
    lines = [f"  {kind} from {', '.join(sorted(names))}" for kind, names in sources.items()]
    terms = (
        "  Detections and camera motion are their authors' work, under their repositories' terms."
    )
    return "\n".join([f"{dataset}: {CREDITS[dataset]}", *lines, terms])


def fetch(
    root: Path, files: dict[str, list[Download]], frames: bool, mirror: str | None, report: Report
) -> Iterator[bool]:
    """Fetch what `root` lacks. For each file and archive, yields whether it was downloaded."""
    items = [item for each in files.values() for item in each]
    urls = {item: mirrored(item.url, mirror) for item in [*items, *ARCHIVES.values()]}
    for item in items:
        if (path := root / item.path).exists() and not item.matches(path):
            raise InputError(f"{path} is not the published file; move it away to fetch that one")
    jobs = [functools.partial(_file, root, item, urls[item], report) for item in items]
    for name in files if frames else ():
        archive = ARCHIVES[name]
        jobs.append(functools.partial(_frames, root, archive, urls[archive], report, files[name]))
    root.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(root / ".fetch.lock", timeout=0):
            for name, each in files.items():
                if not (path := root / name / "SOURCES.txt").exists():
                    write_file(path, credit(name, each) + "\n")
            yield from _run(jobs)
    except Timeout:
        raise InputError(f"another `data fetch` is writing in {root}") from None


def _run(jobs: list[functools.partial[bool]]) -> Iterator[bool]:
    """Once any file is there, the address is right, and those that it lacks hold up no other."""
    failures: list[str] = []
    in_a_row, any_there = 0, False
    for job in jobs:
        try:
            yield (downloaded := job())
            in_a_row, any_there = 0 if downloaded else in_a_row, True
        except DownloadError as error:
            failures.append(f"  {error}")
            in_a_row += not (any_there and isinstance(error, RefusedError))
            if in_a_row == GIVE_UP_AFTER:
                break
    if failures:
        advice = "the data is incomplete; run the command again to resume, or name a --mirror"
        if len(failures) > LISTED_FAILURES:
            failures[LISTED_FAILURES:] = [f"  and {len(failures) - LISTED_FAILURES} more"]
        raise DownloadError("\n".join([advice, *failures]))


def _file(
    root: Path, item: Download, url: str, report: Report, limit: int = MAX_FILE_BYTES
) -> bool:
    if (root / item.path).exists():
        return False
    download(item, url, root / item.path, limit, functools.partial(report, item.path))
    return True


def _frames(root: Path, archive: Download, url: str, report: Report, items: list[Download]) -> bool:
    """Give each sequence its img1/ from the official archive; delete that if it was fetched."""
    path = root / archive.path
    names = {item.path.split("/")[1] for item in items}
    if not (wanted := {name for name in names if not (path.parent / name / "img1").exists()}):
        return False

    def place(member: PurePosixPath) -> str | None:
        name = sequence_name(member.parent.parent.name)
        return f"{name}/{member.name}" if member.parent.name == "img1" and name in wanted else None

    downloaded = _file(root, archive, url, report, MAX_ARCHIVE_BYTES)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".unpacking-") as staging:
        try:
            unpack(path, Path(staging), place)
        except InputError as error:
            raise DownloadError(f"{error}; delete it to download it anew") from None
        for folder in Path(staging).iterdir():
            (path.parent / folder.name).mkdir(exist_ok=True)
            folder.rename(path.parent / folder.name / "img1")
            wanted.remove(folder.name)
    if wanted:
        raise DownloadError(f"{path} has no frames of {', '.join(sorted(wanted))}")
    if downloaded:
        path.unlink()
    return downloaded
