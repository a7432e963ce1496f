"""Lines and tables in at most 100 columns. Whatever is printed stays plain text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

WIDTH = 100
STYLES = {"helps": "green", "hurts": "red", "mixed": "yellow", "failed": "red"}


def console() -> Console:
    found = Console()
    width = min(found.width, WIDTH) if found.is_terminal else WIDTH
    return Console(width=width, markup=False, emoji=False, highlight=False)


def say(text: str, style: str = "") -> None:
    console().print(Text(text, style))


def say_command(command: str) -> None:
    """Unwrapped, so that it can be copied."""
    console().print(Text(f"  {command}", "cyan"), soft_wrap=True)


def print_table(
    title: str,
    headers: Sequence[str],
    rows: Iterable[Sequence[Text | str]],
    left: Sequence[int] = (0,),
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(
            Text(header), justify="left" if index in left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    say(f"\n{title}", "bold")
    console().print(table)
