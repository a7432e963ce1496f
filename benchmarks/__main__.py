"""Run the benchmarks, or the named parts. The machine should be doing nothing else."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from ablation.trials.machine import one_blas_thread
from benchmarks.measure import Bench
from benchmarks.peers import DATA

TABLES = ("trial", "online", "commands", "variants", "growth", "study")
SCRIPTS = ("presets", "scale", "cluster")  # They have options of their own.

if wrong := set(sys.argv[1:]) - {*TABLES, *SCRIPTS}:
    sys.exit(f"no part {wrong.pop()!r}; there are {', '.join(TABLES + SCRIPTS)}")

with tempfile.TemporaryDirectory() as scratch, one_blas_thread():
    bench = Bench(DATA, Path(scratch))
    for part in sys.argv[1:] or TABLES + SCRIPTS:
        print(f"\n### {part}\n", flush=True)
        if part in SCRIPTS:
            subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)
            continue
        print("| what | measured | result | target |\n|---|---|---|---|")
        for figure in importlib.import_module(f"benchmarks.{part}").run(bench):
            print(figure, flush=True)
