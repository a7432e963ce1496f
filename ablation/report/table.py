"""A table with its caption, in no format yet. Every string in it is plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

MISSING = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | str | None = None  # What a program should read, where the text is rounded.
    bold: bool = False
    underlined: bool = False
    shaded: bool = False
    tone: str | None = None  # A verdict, which the page colours.
    heat: float | None = None  # From 0 to 1; the page shows it as the cell's background.


@dataclass(frozen=True)
class Column:
    title: str
    group: str = ""  # A heading over neighbouring columns, such as their dataset.
    numeric: bool = True

    @property
    def full_title(self) -> str:
        return f"{self.group} {self.title}".strip()


@dataclass(frozen=True)
class Table:
    name: str  # Of its files and its LaTeX label: letters, digits and underscores.
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    caption: Sequence[str] = ()  # Sentences that follow the title.
    notes: Sequence[str] = ()  # Sentences below the table.
    number: str = ""
    # What each mark means, where the table uses it.
    shaded: str = ""
    underlined: str = ""
    bold: str = ""

    @property
    def heading(self) -> str:
        return f"Table {self.number}: {self.title}." if self.number else f"{self.title}."

    def explanation(self, shading: str = "Shaded") -> str:
        """The caption after the title. `shading` names how the format shows a shaded row."""
        marks = {shading: self.shaded, "Underlined": self.underlined, "Bold": self.bold}
        legend = [f"{mark}: {meaning}." for mark, meaning in marks.items() if meaning]
        return " ".join([*self.caption, *legend])

    def groups(self) -> list[tuple[str, list[int]]]:
        """Each run of columns under one heading, which may be empty, with their positions."""
        runs = groupby(range(len(self.columns)), lambda index: self.columns[index].group)
        return [(group, list(indices)) for group, indices in runs]

    @property
    def has_blocks(self) -> bool:
        """A row whose first cell has no text continues the block above it."""
        return any(not row[0].text for row in self.rows)


def figure(value: float, decimals: int = 2, signed: bool = False) -> str:
    """With a true minus sign, and with no sign on what rounds to zero."""
    rounded = round(value, decimals) or 0
    return f"{rounded:{'+' if signed and rounded else ''},.{decimals}f}".replace("-", "−")


def number(value: float | None, decimals: int = 2, signed: bool = False) -> Cell:
    return Cell(MISSING, "") if value is None else Cell(figure(value, decimals, signed), value)


def word(text: str | None) -> Cell:
    """A verdict, or a dash for none."""
    return Cell(text, tone=text) if text else Cell(MISSING, "")


def label(text: str) -> Column:
    return Column(text, numeric=False)


def block(title: str, rows: Iterable[Sequence[Cell]]) -> list[list[Cell]]:
    """Rows under a first cell that is printed once, and that CSV has in each."""
    return [[Cell("" if index else title, title), *row] for index, row in enumerate(rows)]
