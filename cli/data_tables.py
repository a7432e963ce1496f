"""What the `data` commands print."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from cli.terminal import print_table, say

if TYPE_CHECKING:
    from ablation.data.check import Findings
    from ablation.data.fetch import Report
    from ablation.data.importers.clip import Clip


def print_findings(findings: "Findings") -> None:
    from ablation.data.check import missing_inputs

    about, title = findings.description, findings.dataset
    if about:
        title += f" ({'simulated, ' * about.simulated}{about.rules} rules)"
    rows = [
        [
            each.name,
            *(f"{count:,}" for count in (each.frames, each.boxes, each.identities)),
            "  ".join(f"{name}={count:,}" for name, count in each.detections.items()),
            ", ".join(sorted(each.inputs)),
        ]
        for each in findings.sequences
    ]
    print_table(
        title, ["sequence", "frames", "boxes", "ids", "detections", "also"], rows, (0, 4, 5)
    )
    if about and about.class_names:
        say(f"Classes: {', '.join(about.class_names.values())}")
    for kind, messages in (("warning", findings.warnings), ("problem", findings.errors)):
        for message in messages:
            print(f"{kind}: {message}")
    steps = missing_inputs(findings.provides)
    whole = [name for name, (_, _, lacks) in steps.items() if not lacks]
    say(f"Steps that can run{' once it is mended' * bool(findings.errors)}: {', '.join(whole)}")
    for name, (ready, total, lacks) in steps.items():
        if lacks:
            needs = ", ".join(sorted(lacks))
            say(f"  {name}: {ready} of {total} variants; `motablate prepare` can add {needs}")
    print()


def print_imported(folder: Path, clips: list["Clip"], labels: dict[int, str]) -> None:
    from ablation.data.importers.clip import CLASS, ID

    rows = []
    for clip in clips:
        assert clip.span
        first, last = (clip.span[end] - 1 + clip.base for end in (0, -1))
        frames = (
            f"{len(clip.span):,} ({first}–{last}{f' by {clip.span.step}' * (clip.span.step > 1)})"
        )
        groups = {
            labels.get(int(n), ""): clip.rows[:, CLASS] == n for n in np.unique(clip.rows[:, CLASS])
        }
        parts = [(clip.name, frames, "all", clip.rows[:, ID])]
        parts += [("", "", name, clip.rows[mask, ID]) for name, mask in groups.items() if name]
        for *words, ids in parts:
            tracks = len(np.unique(ids[ids >= 0]))
            rows.append([*words, f"{len(ids):,}", f"{tracks:,}" if tracks else ""])
    print_table(
        str(folder),
        ["sequence", "frames (in the source)", "class", "boxes", "ids"],
        rows,
        (0, 1, 2),
    )


@contextlib.contextmanager
def downloading(total: int) -> Iterator[tuple["Report", Callable[[bool], bool]]]:
    """Gives what to call as bytes arrive, and what to pass each file's outcome through."""
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False)
    terminal = sys.stderr.isatty()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not terminal)
    task = bar.add_task("", total=total)

    def report(name: str, done: int, size: int | None) -> None:
        whole = f" of {size / 1e6:,.1f}" if size else ""
        bar.update(task, description=f"{name}  {done / 1e6:,.1f}{whole} MB")

    def count(downloaded: bool) -> bool:
        bar.advance(task)
        if downloaded and not terminal:
            state = bar.tasks[0]
            print(f"{state.completed:.0f}/{total} {state.description}", file=sys.stderr)
        return downloaded

    with bar:
        yield report, count
