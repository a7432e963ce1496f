"""trials.csv, a search's trials for a spreadsheet."""

import csv
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from ablation.files import atomic, text_cell

LISTING = "trials.csv"


def write_listing(folder: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with atomic(folder / LISTING) as path, path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(map(text_cell, row) for row in chain([header], rows))
