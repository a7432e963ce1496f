"""A study folder while work goes on in it: its lock, its log and its count of trials."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from ablation.trials.store import Store
from tracker.errors import InputError

LOCK = ".lock"
LOG = "study.log"
WAIT_SECONDS = 1.0  # `is_running` holds the lock for an instant.


@contextmanager
def lock(folder: Path) -> Iterator[None]:
    """Make the folder and keep other processes out. The lock ends with the process, however."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / LOCK).acquire(timeout=WAIT_SECONDS)
    except filelock.Timeout:
        raise InputError(
            f"{folder} is in use by another motablate process; wait for it, or choose another --out"
        ) from None
    with held:
        yield


def is_running(folder: Path) -> bool:
    """Whether a process holds the folder now."""
    if not (folder / LOCK).exists():
        return False
    try:
        with filelock.FileLock(folder / LOCK, blocking=False):
            return False
    except filelock.Timeout:
        return True


def stored_trials(folder: Path) -> int:
    return len(Store(folder))
