"""Run the benchmarks and print a Markdown table. The machine should be doing nothing else."""

import argparse
import importlib
import tempfile
from pathlib import Path

from ablation.trials.machine import one_blas_thread
from benchmarks.measure import Bench
from benchmarks.peers import DATA

PARTS = ("trial", "online", "commands", "variants", "growth", "study")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=DATA)
parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch, one_blas_thread():
    bench = Bench(arguments.data.resolve(), Path(scratch))
    for part in arguments.parts:
        print(f"\n### {part}\n\n| what | measured | result | target |\n|---|---|---|---|")
        for figure in importlib.import_module(f"benchmarks.{part}").run(bench):
            print(figure, flush=True)
