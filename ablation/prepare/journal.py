"""Results kept in the cache as they arrive, so that a stopped job goes on where it was."""

import contextlib
import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock
from tqdm import tqdm  # type: ignore[import-untyped,unused-ignore]

from tracker.boxes import Array
from tracker.jit import cache_root


@contextlib.contextmanager
def journalled(
    key: Any,
    total: int,
    compute: Callable[[int], Iterable[Array]],
    label: str,
    unit: str,
    keep: bool = False,
) -> Iterator[Iterator[Array]]:
    """Give `total` arrays, read back from disk one by one; `compute(n)` yields all but the first n.

    `key` is all that they depend on. They are dropped after a block that ends well, unless `keep`.
    """
    name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    path = cache_root() / "prepared" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        with path.open("a+b") as file:
            done = sum(1 for _ in _arrays(file))
            if done < total:
                if done:
                    print(f"{label}: resuming at {unit} {done + 1} of {total}", file=sys.stderr)
                for array in progress(compute(done), label, unit, total, done):
                    np.lib.format.write_array(file, array, allow_pickle=False)
                    file.flush()
            yield _arrays(file)
        if not keep:
            path.unlink()


def progress(items: Iterable[Any], label: str, unit: str, total: int, done: int = 0) -> Any:
    """Count `items` on standard error with the time left: often on a terminal, seldom in a log."""
    seconds = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        items, label, total, unit=unit, initial=done, mininterval=seconds, maxinterval=60,
        smoothing=0,
    )  # fmt: skip


def _arrays(file: BinaryIO) -> Iterator[Array]:
    """Every whole array of the file; one that was cut short is removed."""
    end = file.seek(0)
    while True:
        try:
            yield np.lib.format.read_array(file)
        except ValueError:
            file.truncate(end)
            file.seek(end)
            return
        end = file.tell()
