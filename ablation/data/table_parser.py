"""Parses plain rows of decimal numbers in compiled code, several times faster than `np.loadtxt`.

It gives up on anything unusual, and leaves that, and the wording of errors, to its caller.
"""

import codecs
import itertools
from pathlib import Path

import numpy as np

from tracker.boxes import Array
from tracker.jit import entry, kernel

ZERO, NINE, POINT, MINUS, PLUS, COMMA, SPACE, TAB, RETURN, NEWLINE, SMALL_E = b"09.-+, \t\r\ne"
POWERS = np.array([float(10**k) for k in range(23)])  # All that a float64 holds exactly.
MOST_DIGITS = 19  # That a uint64 always holds.
TEN = np.uint64(10)


def parse_plain(path: Path, skipped: int, columns: int, commas: bool) -> Array | None:
    """The (rows, columns) numbers after so many lines, parted by commas or else by blanks."""
    with path.open(encoding="utf-8", newline="") as file:
        start = len("".join(itertools.islice(file, skipped)).encode())
    data = path.read_bytes()
    data += b"" if data.endswith(b"\n") else b"\n"  # So that every loop below ends in the text.
    start = start or len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)
    text = np.frombuffer(data, np.uint8)[start:]
    lines = int(np.count_nonzero(text == NEWLINE))
    by_column = np.empty((columns, min(lines, len(text) // columns)))
    rows = _parse_rows(text, commas, by_column)
    return by_column[:, :rows].T if rows > 0 else None


@entry
def _parse_rows(text: Array, commas: bool, by_column: Array) -> int:
    """Fill `by_column`, and return the number of rows, or -1."""
    at = row = 0
    while at < len(text):
        at = _after_blanks(text, at)
        if text[at] != NEWLINE and text[at] != RETURN:
            if row == by_column.shape[1]:
                return -1
            for column in range(len(by_column)):
                by_column[column, row], end = _number(text, at)
                if end < 0:
                    return -1
                at = _after_blanks(text, end)
                parted = text[at] == COMMA if commas else at > end
                if commas and parted:
                    at = _after_blanks(text, at + 1)
                if not parted and column < len(by_column) - 1:
                    return -1
            if text[at] != NEWLINE and text[at] != RETURN:
                return -1
            row += 1
        at += 1
    return row


@kernel
def _after_blanks(text: Array, at: int) -> int:
    while text[at] == SPACE or text[at] == TAB:
        at += 1
    return at


@kernel
def _number(text: Array, at: int) -> tuple[float, int]:
    """The number that begins here and where it ends, or -1 for the end."""
    sign = -1.0 if text[at] == MINUS else 1.0
    start = at + (text[at] == MINUS)
    units, at = _digits(text, start, np.uint64(0))
    digits, places = at - start, 0
    if text[at] == POINT:
        units, end = _digits(text, at + 1, units)
        places, at = end - at - 1, end
    if digits + places == 0 or digits + places > MOST_DIGITS + (text[start] == ZERO):
        return 0.0, -1
    if text[at] == SMALL_E and (text[at + 1] == PLUS or text[at + 1] == MINUS):
        exponent, end = _digits(text, at + 2, np.uint64(0))
        if not at + 2 < end <= at + 5:
            return 0.0, -1
        places += np.int64(exponent) * (1 if text[at + 1] == MINUS else -1)  # type: ignore[assignment]
        at = end
    if not 0 <= places < len(POWERS):
        return 0.0, -1
    return sign * _quotient(units, POWERS[places]), at


@kernel
def _digits(text: Array, at: int, units: np.uint64) -> tuple[np.uint64, int]:
    while ZERO <= text[at] <= NINE:
        units = units * TEN + np.uint64(text[at] - ZERO)
        at += 1
    return units, at


@kernel
def _quotient(units: np.uint64, power: float) -> float:
    """`units / power` rounded once, as Python's `float` rounds a decimal.

    Past 2^53, the first quotient is corrected by its exact remainder (Dekker 1971).
    """
    if units <= np.uint64(2**53):
        return float(units) / power
    low = units & np.uint64(0x7FF)
    high = float(units - low)  # At most 53 bits, so it is exact.
    first = float(units) / power
    a, a_rest = _halves(first)
    b, b_rest = _halves(power)
    product = first * power
    lost = ((a * b - product) + a * b_rest + a_rest * b) + a_rest * b_rest
    return first + ((high - product) + float(low) - lost) / power


@kernel
def _halves(value: float) -> tuple[float, float]:
    """Two parts of 26 bits, whose products are exact."""
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high
