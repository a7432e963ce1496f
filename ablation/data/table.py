"""Tables of numbers in text files, as people and programs really save them."""

import contextlib
import functools
import itertools
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ablation.data.limits import MAX_LINE_CHARACTERS, MAX_TEXT_BYTES, within_size
from ablation.files import reading
from tracker.boxes import Array
from tracker.errors import InputError, InputWarning

SMALL_BYTES = 20_000  # Not worth loading the compiled parser for.


class Problems(InputError):
    """Several faults at once. Most commands show the first; `data check` shows all."""

    def __init__(self, first: str, *others: str) -> None:
        super().__init__(first)
        self.messages = [first, *others]


@dataclass
class Table:
    """The numbers of a file, and the means to say on which line one of them is wrong."""

    path: Path | str  # A string names an array in memory.
    values: Array  # float64 (rows, columns)
    header: list[str] | None = None
    skipped: int = 0  # Lines before the first row.
    faults: list[str] = field(default_factory=list)

    def line(self, row: int) -> int:
        if isinstance(self.path, str):
            return row + 1
        return next(itertools.islice(_lines(self.path, self.skipped), row, None))[0]

    def describe(self, rows: Array, message: Callable[[int], str]) -> str:
        """A message about the first of the rows in this mask, with their number."""
        first, count = int(rows.argmax()), np.count_nonzero(rows)
        more = f" ({count:,} such rows)" if count > 1 else ""
        return f"{self.path}:{self.line(first)}: {message(first)}{more}"

    def refuse(self, rows: Array, message: Callable[[int], str]) -> None:
        """Note a fault in the rows of this mask, if any. `settle` raises it."""
        if rows.any():
            self.faults.append(self.describe(rows, message))

    def warn(self, rows: Array, message: Callable[[int], str]) -> None:
        if rows.any():
            warnings.warn(self.describe(rows, message), InputWarning, stacklevel=2)

    def settle(self) -> None:
        if self.faults:
            raise Problems(*self.faults)


def from_array(name: str, values: ArrayLike) -> Table:
    """Rows in memory, to be checked as a file's are. Messages count them from 1."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected rows of numbers, all of one length ({error})") from None
    if array.size and array.ndim != 2:
        raise InputError(f"{name}: the shape is {array.shape}; expected (rows, columns)")
    return Table(name, array if array.size else np.empty((0, 0)))


def read_table(path: Path) -> Table:
    """Read rows of equal length. Blank lines and lines that begin with `#` are skipped.

    Under a header, a column may hold text, which is read as NaN.
    """
    with reading(within_size(path, MAX_TEXT_BYTES)):
        head = list(itertools.islice(_lines(path, 0), 2))
        named = bool(head) and not any(map(_is_number, _words(head[0][1])))
        if len(head) == named:
            if named and not re.match(r"\W*frame\w*\W+\w", head[0][1], re.IGNORECASE):
                raise InputError(
                    f"{path}:{head[0][0]}: {head[0][1][:40]!r} is not a row of numbers"
                )
            return Table(path, np.empty((0, 0)))
        number, first = head[named]
        delimiter = next((each for each in ";," if each in first), None)
        words, values = _fields(first, delimiter), None
        if path.stat().st_size > SMALL_BYTES:
            from ablation.data.table_parser import parse_plain  # Imports numba.

            values = parse_plain(path, number - 1, len(words), commas=delimiter == ",")
        if values is None:
            texts = {i for i, word in enumerate(words) if named and not _is_number(word)}
            values = _parse(path, number - 1, delimiter, texts)
        header = _fields(head[0][1], delimiter) if named else _commented_header(path, values)
        return Table(path, values, header, number - 1)


def _parse(path: Path, skipped: int, delimiter: str | None, texts: set[int]) -> Array:
    """NumPy's C parser takes most files as they are, and the rest once each line is tidied."""

    def tidy() -> Iterator[tuple[int, list[str]]]:
        for number, text in _lines(path, skipped):
            words = _fields(text, delimiter)
            yield (
                number,
                ["nan" if i in texts else w for i, w in enumerate(words)] if texts else words,
            )

    load = functools.partial(np.loadtxt, comments=None, ndmin=2, encoding="utf-8-sig")
    with contextlib.suppress(ValueError):
        return load(path.absolute(), delimiter=delimiter, skiprows=skipped)
    try:
        return load((",".join(words) for _, words in tidy()), delimiter=",")
    except ValueError as error:
        _explain(path, skipped, tidy())
        raise InputError(f"{path}: {error}") from None


def _explain(path: Path, skipped: int, rows: Iterator[tuple[int, list[str]]]) -> None:
    """Raise an error about the first line that is no row of this table."""
    expected = 0
    for number, fields in rows:
        expected = expected or len(fields)
        for column, word in enumerate(fields, 1):
            if not _is_number(word):
                raise InputError(
                    f"{path}:{number}: column {column} is {word[:40]!r}; expected a number"
                )
        if len(fields) != expected:
            raise InputError(
                f"{path}:{number}: {len(fields)} columns; expected {expected}, as on line "
                f"{skipped + 1}"
            )


def _lines(path: Path, skipped: int) -> Iterator[tuple[int, str]]:
    """Each line that holds anything, with its number."""
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path}:{number}: the limit for a line is {MAX_LINE_CHARACTERS:,} characters"
                )
            if (
                number > skipped
                and (text := line.rstrip(",; \t\n\xa0"))
                and text.lstrip()[:1] != "#"
            ):
                yield number, text


def _commented_header(path: Path, values: Array) -> list[str] | None:
    """A first line such as `# frame x1 y1 x2 y2`, which is how NumPy writes a header."""
    with path.open(encoding="utf-8-sig") as file:
        line = file.readline(MAX_LINE_CHARACTERS)
    words = _words(line.lstrip("# "))
    fits = line.startswith("#") and len(words) == values.shape[1]
    return words if fits and "frame" in words[0].lower() else None


def _fields(text: str, delimiter: str | None) -> list[str]:
    if delimiter == ";":  # Spreadsheets that separate with semicolons write decimal commas.
        text = text.replace(",", ".")
    return [each.strip() for each in text.replace('"', "").split(delimiter)]


def _words(text: str) -> list[str]:
    return re.findall(r'[^\s,;"]+', text)


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return word.isascii() and "_" not in word
