"""Progress of a long job: a bar on a terminal, plain lines without one, and a log in its folder."""

import re
import sys
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import typer

from tracker.errors import InputError

if TYPE_CHECKING:
    import rich.progress

LINE_SECONDS = 30.0
UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
INTERRUPTED = 130

TimeLimit = Annotated[
    str | None,
    typer.Option(
        "--time-limit", help="Stop cleanly after 8h, 1h30m or 45s; exit 75.", metavar="TIME"
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", help="Send the trials to this Dask cluster.", metavar="ADDRESS"),
]


def seconds(text: str | None) -> float | None:
    """Read a time limit: `8h`, `1h30m`, `7:50:00`, or a bare number of seconds."""
    if text is None:
        return None
    spelled = re.sub(r"^(\d+):(\d\d):(\d\d)$", r"\1h\2m\3s", text.lower().replace(" ", ""))
    spelled += "s" if re.fullmatch(r"[\d.]+", spelled) else ""
    part = r"(\d+(?:\.\d+)?)([dhms])"
    total = sum(float(count) * UNIT_SECONDS[unit] for count, unit in re.findall(part, spelled))
    if not re.fullmatch(f"({part})+", spelled) or total <= 0:
        raise InputError(f"--time-limit is {text!r}; expected a time such as 8h, 1h30m or 45s")
    return total


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


class Progress:
    """Counts trials on standard error. A job that is stopped inside it ends with one message."""

    def __init__(self, folder: Path | None = None) -> None:
        from ablation.trials.folder import LOG

        self._log = None if folder is None else folder / LOG
        self._bar = _bar() if sys.stderr.isatty() else None
        self._label = ""
        self._reset(0)

    def _reset(self, total: int) -> None:
        self._total, self._done, self._ran = total, 0, 0
        self._lined_at = time.monotonic()
        self._paced_from = self._lined_at, 0

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        from ablation.trials.runner import Stopped

        if self._bar:
            self._bar.stop()
        if isinstance(error, Stopped | KeyboardInterrupt):
            cause = str(error) or "interrupted"
            self.say(f"Stopped ({cause}) at {self._count()}. The same command goes on from here.")
            raise typer.Exit(error.exit_code if isinstance(error, Stopped) else INTERRUPTED)
        if error is not None:
            self._write_log(f"Failed at {self._count()}: {error}")
        elif self._total:
            self.say(f"Finished: {self._ran:,} trials run, {self._done - self._ran:,} reused.")

    def stage(self, label: str, total: int | None = None) -> None:
        """Name the work in hand. With a total, the count starts again."""
        self._label = label
        if total is not None:
            self._reset(total)
        self._show(line=True)

    def advance(self, ran: int, reused: int = 0) -> None:
        now = time.monotonic()
        if ran and not self._ran:  # The first trials also pay for compiling, so time the rest.
            self._paced_from = now, ran
        self._ran += ran
        self._done += ran + reused
        self._total = max(self._total, self._done)
        self._show(line=now - self._lined_at >= LINE_SECONDS)

    def say(self, text: str) -> None:
        print(text if self._bar else _stamped(text), file=sys.stderr, flush=True)
        self._write_log(text)

    def _count(self) -> str:
        return f"{self._done:,}/{self._total:,} trials"

    def _state(self) -> str:
        since, ran_by_then = self._paced_from
        if self._ran == ran_by_then:
            return self._count()
        pace = (time.monotonic() - since) / (self._ran - ran_by_then)
        return f"{self._count()}, {duration(pace * (self._total - self._done))} left"

    def _show(self, line: bool) -> None:
        if self._bar:
            self._bar.update(
                self._bar.task_ids[0],
                description=self._label,
                completed=self._done,
                total=self._total or None,
                state=self._state(),
            )
        if line:
            self._lined_at = time.monotonic()
            (self._write_log if self._bar else self.say)(f"{self._label}: {self._state()}")

    def _write_log(self, text: str) -> None:
        if self._log is not None:  # A full disk is reported by the store, with what it means.
            with suppress(OSError), self._log.open("a", encoding="utf-8") as log:
                print(_stamped(text), file=log)


def _stamped(text: str) -> str:
    return f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}"


def _bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[state]}"),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),  # Else results would leave the user's pipe.
    )
    bar.add_task("", total=None, state="")
    return bar
