"""Writes tables of numbers in compiled code: formatting in Python costs more than tracking."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ablation.files import atomic
from tracker.boxes import Array
from tracker.jit import entry

ROWS_AT_ONCE = 1 << 15
WIDEST = 22  # A sign, 19 digits, a point and a separator.
ZERO, POINT, MINUS, COMMA, NEWLINE = b"0.-,\n"


def write_table(path: Path, columns: Sequence[Array | float], decimals: Sequence[int]) -> None:
    """Write comma-separated columns, the first an array, each rounded to so many decimals."""
    arrays = np.broadcast_arrays(*columns)
    places = np.array(decimals, np.int64)
    with atomic(path) as temporary, temporary.open("wb") as file:
        for start in range(0, len(arrays[0]), ROWS_AT_ONCE):
            block = np.column_stack([each[start : start + ROWS_AT_ONCE] for each in arrays])
            units = np.rint(block * 10.0**places)
            if not (np.abs(units) < 2.0**63).all():
                raise ValueError(f"{path}: cannot write a number that is huge or not finite")
            text = np.empty(units.size * WIDEST, np.uint8)
            file.write(text[_spell(units.astype(np.int64), places, text) :].data)


@entry
def _spell(units: Array, places: Array, text: Array) -> int:
    """Fill `text` from its end with the numbers `units / 10**places`; return where they begin."""
    at = len(text)
    for row in range(len(units) - 1, -1, -1):
        for column in range(len(places) - 1, -1, -1):
            at -= 1
            text[at] = NEWLINE if column == len(places) - 1 else COMMA
            rest, digits = abs(units[row, column]), 0
            while rest > 0 or digits <= places[column]:
                at -= 1
                text[at] = ZERO + rest % 10
                rest //= 10
                digits += 1
                if digits == places[column]:
                    at -= 1
                    text[at] = POINT
            if units[row, column] < 0:
                at -= 1
                text[at] = MINUS
    return at
