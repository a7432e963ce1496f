"""The five-fold score of the search behind `best`, beside every preset tuned with that budget.

    python -m benchmarks.held_out [--data DIR] [--out DIR] [PRESET ...]

It takes about half an hour of CPU, and goes on from where it was stopped.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from ablation.settings import group_files, load_preset
from benchmarks.peers import DATA
from tracker.components import PARAMETERS
from tracker.parameters import spelled

TRIALS = 240
DATASETS = ("DanceTrack", "MOT17", "MOT20")


def search_of(preset: str) -> list[str]:
    """Its thresholds and every weight that it uses, without the inputs that the data lacks."""
    if preset == "best":
        return ["--preset", "bytetrack", "space=best"]
    config = load_preset(preset)
    fixed = config.without("embeddings") | (
        {"cmc.method": "gmc"} if "ecc" in config.needs() else {}
    )
    overrides = [f"{key}={spelled(value)}" for key, value in fixed.items()]
    for key, value in config.replace(fixed).effective().items():
        parameter = PARAMETERS[key]
        is_off = value == parameter.default and value in (0, 1, None)
        if parameter.bounds and parameter.search and not is_off and key != "detections.nms":
            low, high = min(value, parameter.search[0]), max(value, parameter.search[1])
            overrides.append(f"{key}=interval({low},{high})")
    return ["--preset", preset, "space=thresholds", *overrides]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--out", type=Path, default=Path("runs/held-out"))
    parser.add_argument("presets", nargs="*", default=list(group_files("preset")))
    arguments = parser.parse_args()

    print(f"| preset | settings searched | {' | '.join(DATASETS)} |\n|---|---|---|---|---|")
    for name in arguments.presets:
        out = arguments.out / name
        options = ["--data", arguments.data, "--split", "half", "--trials", TRIALS, "--out", out]
        command = [sys.executable, "-m", "cli", "tune", *map(str, options), *search_of(name)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        result = json.loads((out / "tune.json").read_text(encoding="utf-8"))
        n_searched = sum(
            bool(PARAMETERS[key].bounds and PARAMETERS[key].search) for key in result["params"]
        )
        held_out, seen = result["cross_validated"], result["in_sample"]
        scores = (f"{held_out[each]['HOTA']:.1f} ({seen[each]['HOTA']:.1f})" for each in DATASETS)
        print(f"| `{name}` | {n_searched} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main()
