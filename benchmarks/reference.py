"""The reference study on both paths, into results/reference. `make results` runs it.

The study folders stay in runs/reference, so a second run does only what has changed.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import motablate
from benchmarks.peers import DATA

WORK, RESULTS = Path("runs/reference"), Path("results/reference")
DATASETS = ("MOT17", "MOT20", "DanceTrack", "DanceTrack-train")


def command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "cli", *map(str, words)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    source = parser.parse_args().data.resolve()

    data = WORK / "data"  # Links, so that AFLink's weights can lie beside data that is read-only.
    data.mkdir(parents=True, exist_ok=True)
    for name in DATASETS:
        (data / name).unlink(missing_ok=True)
        if (source / name).is_dir():
            (data / name).symlink_to(source / name)
    options = ("--data", data, "--split", "survey-small")
    if not (data / "aflink.npz").exists():
        command("prepare", "aflink", *options)

    for path in ("greedy", "paper"):
        study, kept = WORK / path, RESULTS / path
        command("run", *options, "--out", study, f"path={path}")
        hidden = shutil.ignore_patterns(".*")  # The report's own bookkeeping.
        shutil.copytree(study / "figures", kept, ignore=hidden, dirs_exist_ok=True)
        for suffix in (".md", ".tex"):
            shutil.copy(study / "tables" / f"all{suffix}", kept / f"tables{suffix}")
        motablate.load_study(study).to_csv(kept / "results.csv", index=False, float_format="%.4f")


if __name__ == "__main__":
    main()
