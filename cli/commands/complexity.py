"""`motablate complexity`: why a sequence is hard."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from cli import options

app = typer.Typer()

COLUMNS = {"tracks": 0, "density": 1, "OCOM": 3, "MCOM": 3, "VCOM": 3, "MOTCOM": 3, "HOTA": 2}
RANKING = {"n": 0, "spearman": 3, "p": 3, "footrule": 1, "normalised_footrule": 3}


@app.command()
def complexity(
    data: options.Data,
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: Annotated[str | None, typer.Option(hidden=True)] = None,
    rules: options.Rules = None,
    results: Annotated[
        list[Path] | None,
        typer.Option(help="A tracker's results, to rank by HOTA. Repeatable.", metavar="DIR"),
    ] = None,
    occlusion: Annotated[
        str, typer.Option(help="auto, visibility, boxes, or flat for footage from above.")
    ] = "auto",
    gap_safe: Annotated[
        bool, typer.Option("--gap-safe", help="MCOM without the jumps across gaps in a track.")
    ] = False,
    vcom: Annotated[
        bool, typer.Option("--vcom", help="Also VCOM and MOTCOM: a network pass for each box.")
    ] = False,
    every: Annotated[int, typer.Option(min=1, help="VCOM on every n-th pair of frames.")] = 1,
    scale: Annotated[float, typer.Option(min=0.05, max=1, help="VCOM on shrunk frames.")] = 1.0,
    device: Annotated[str | None, typer.Option(help="Default: a GPU if there is one.")] = None,
    as_json: options.Json = False,
) -> None:
    """Measure each sequence's occlusion, erratic motion and look-alikes (MOTCOM)."""
    from ablation.complexity.summary import summarise
    from ablation.complexity.visual import Visual
    from ablation.data.load import load_dataset

    if not vcom and (every, scale, device) != (1, 1, None):
        raise typer.BadParameter("--every, --scale and --device act only with --vcom")
    loaded = load_dataset(
        data, dataset, split=split, sequences=sequences, rules=rules, detections=False
    )
    visual = Visual(every, scale, device) if vcom else None
    summary = summarise(loaded, occlusion, gap_safe, visual, results)
    if as_json:
        print(json.dumps(summary, indent=1))
    else:
        _show(summary)


def _show(summary: dict[str, Any]) -> None:
    first, vcom = next(iter(summary["sequences"].values())), summary["vcom"]
    title = (
        f"{summary['dataset']}{' (simulated)' * summary['simulated']}, split {summary['split']}, "
        f"{summary['rules']} rules. Higher is harder."
    )
    columns = {key: decimals for key, decimals in COLUMNS.items() if key in first}
    _table(
        title, "sequence", [*summary["sequences"].items(), ("mean", summary["combined"])], columns
    )
    print(f"OCOM: from {first['occlusion_from']}." + " MCOM: gap-safe." * summary["gap_safe"])
    if all(each["VCOM"] is None for each in summary["sequences"].values()):
        print("VCOM and MOTCOM need the frames and --vcom.")
    elif (vcom["every"], vcom["scale"]) == (1, 1):
        print(f"VCOM: {vcom['model']}.")
    else:
        print("VCOM: {model}, approximated with --every {every} --scale {scale}.".format(**vcom))
    if "ranking" in summary and not any(summary["ranking"].values()):
        print("No ranking against HOTA: it takes three sequences whose values differ.")
    elif "ranking" in summary:
        title = "Against HOTA: a measure that ranks perfectly has Spearman -1 and footrule 0."
        _table(title, "measure", [(k, row or {}) for k, row in summary["ranking"].items()], RANKING)


def _table(title: str, subject: str, rows: list[tuple[str, Any]], columns: dict[str, int]) -> None:
    from cli.terminal import print_table

    cells = [
        [name, *("-" if row.get(k) is None else f"{row[k]:.{n}f}" for k, n in columns.items())]
        for name, row in rows
    ]
    print_table(title, [subject, *(key.replace("_", " ") for key in columns)], cells)
