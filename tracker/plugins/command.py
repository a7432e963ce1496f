"""Declares a tracker that is another program. `ablation.trials.outside` runs it."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tracker.errors import unknown
from tracker.parameters import Values
from tracker.plugins.declare import Plugin, declared
from tracker.plugins.stamps import python_files

FILES = ("detections", "tracks")
FACTS = ("frames", "frame_rate", "width", "height", "sequence", "first_frame", "python")
THRESHOLDS = ("main.limit", "start.score")  # The axes of the grid.
PLACEHOLDER = re.compile(r"\{([\w.]+)\}")
SHELL_WORDS = {"|", "||", "&", "&&", ";", ">", ">>", "2>", "2>&1", "<"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Command(Plugin):
    """Its function turns the placeholders' values into the words to run."""

    words: Sequence[str]
    placeholders: frozenset[str]
    timeout: float
    watch: Sequence[str]

    def sources(self, folder: Path) -> Iterator[Path]:
        """What it may depend on, when it runs in this folder."""
        named = [folder / word.rpartition("=")[2] for word in self.words]
        for each in {folder, *(file.parent for file in named if file.suffix == ".py")}:
            yield from python_files(each)
        yield from named
        for pattern in self.watch:
            yield from folder.glob(pattern)


def command(
    line: str | Sequence[str],
    *,
    timeout: float = 600.0,
    watch: str | Sequence[str] = (),
    **parameters: Any,
) -> Command:
    """A program that reads one sequence's `{detections}` and writes its `{tracks}`.

    It runs without a shell, in the folder of the file that declares it, for at most `timeout`
    seconds. `watch` has patterns of further files whose change voids its stored trials.
    """
    given = shlex.split(line) if isinstance(line, str) else line
    words = [os.path.expanduser(str(word)) for word in given]  # noqa: PTH111 (it keeps "./x")
    used = frozenset(name for word in words for name in PLACEHOLDER.findall(word))
    ours = (*FILES, *FACTS, *THRESHOLDS)
    for name in sorted(parameters.keys() & ours):
        raise ValueError(f"{{{name}}} is filled in for you, so no parameter can have that name")
    for name in sorted(used - {*ours, *parameters}):
        raise unknown("placeholder", name, [*ours, *parameters])
    for word in sorted(SHELL_WORDS.intersection(words)):
        raise ValueError(f"{word} needs a shell, and there is none; put that into a script")
    for name in sorted({*FILES, *parameters} - used):
        raise ValueError(f"the command lacks {{{name}}}")
    if not timeout > 0:
        raise ValueError(f"timeout is {timeout!r}; expected a positive number of seconds")
    return Command(
        "command",
        partial(_filled, words),
        declared(parameters),
        words=words,
        placeholders=used,
        timeout=timeout,
        watch=[watch] if isinstance(watch, str) else watch,
    )


def _filled(words: Sequence[str], values: Values) -> list[str]:
    return [PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in words]
