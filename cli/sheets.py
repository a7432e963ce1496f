"""The tables of `try` and `compare` on the terminal."""

from rich.text import Text

from ablation.report.table import Cell, Table
from cli.terminal import STYLES, print_table, say


def show(table: Table) -> None:
    """Each group of columns goes below the one before, so that they fit."""
    groups = table.groups()
    shared = [index for group, indices in groups if not group for index in indices]
    for group, indices in [each for each in groups if each[0]] or [("", [])]:
        shown = sorted([*shared, *indices])
        print_table(
            f"{table.title}: {group}" if group else table.title,
            [table.columns[index].title for index in shown],
            [[_text(row[index]) for index in shown] for row in table.rows],
            left=[at for at, index in enumerate(shown) if not table.columns[index].numeric],
        )


def explain(*sentences: str) -> None:
    if sentences:
        say(" ".join(sentences), "dim")


def _text(cell: Cell) -> Text:
    return Text(cell.text, f"{'bold' * cell.bold} {STYLES.get(cell.tone or '', '')}".strip())
