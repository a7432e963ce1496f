"""What a runner remembers: the shared cache, and the study folder's own copy."""

import time
import warnings
from collections.abc import Collection
from pathlib import Path

from ablation.trials.outcome import Outcome
from ablation.trials.store import FORMAT, Store
from tracker.errors import InputWarning
from tracker.jit import cache_root

SAVE_SECONDS = 1.0
"""The time between commits, and so the most finished work that `kill -9` can lose."""


class Memory:
    """A cache that fails only costs time, so it is given up. A folder that fails is an error."""

    def __init__(self, folder: Path | None, fresh: bool) -> None:
        self._folder = None if folder is None else Store(folder)
        self._cache: Store | None = Store(cache_root() / "trials" / f"format-{FORMAT}")
        self._fresh = fresh
        self._own: set[str] = set()  # Run by this process, and so valid even when fresh.
        self._unsaved: dict[str, Outcome] = {}
        self.failed: dict[str, Outcome] = {}  # Only the next process tries these again.
        self._saved_at = time.monotonic()

    def recall(self, keys: Collection[str], *, copy: bool = True) -> dict[str, Outcome]:
        """The known outcomes among these. With `copy`, the folder gets those that it lacked."""
        at_hand = self._unsaved, self.failed
        found = {key: some[key] for some in at_hand for key in keys if key in some}
        wanted = [key for key in keys if key not in found and (not self._fresh or key in self._own)]
        if self._folder is not None:
            found |= self._folder.get(wanted)
        cached: dict[str, Outcome] = {}
        if self._cache is not None:
            try:
                cached = self._cache.get([key for key in wanted if key not in found])
            except OSError as error:
                self._give_up_cache(error)
        if self._folder is not None and copy:
            self._folder.put(cached.values())
        return found | cached

    def add(self, outcome: Outcome) -> None:
        self._unsaved[outcome.key] = outcome
        if outcome.error:
            self.failed[outcome.key] = outcome
        elif self._fresh:
            self._own.add(outcome.key)

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if self._cache is not None:
            try:
                self._cache.put(self._unsaved.values())
            except OSError as error:
                self._give_up_cache(error)
        if self._folder is not None:
            self._folder.put(self._unsaved.values())
        self._unsaved.clear()
        self._saved_at = time.monotonic()

    def _give_up_cache(self, error: OSError) -> None:
        self._cache = None
        warnings.warn(f"going on without the cache of trials: {error}", InputWarning, stacklevel=1)
