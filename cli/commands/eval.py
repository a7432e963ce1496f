"""`motablate eval`: score any tracker's results."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from cli import options

app = typer.Typer()

COLUMNS = {
    **{name: name for name in ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW")},
    **{"FP": "CLR_FP", "FN": "CLR_FN", "boxes": "GT_Dets", "ids": "GT_IDs"},
}
VIEWS = {"all": "class-blind", "mean": "mean over the classes that have ground truth"}


@app.command("eval")
def evaluate(
    results: Annotated[
        Path, typer.Argument(help="Folder of <sequence>.txt.", metavar="RESULTS_DIR")
    ],
    data: options.Data,
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: Annotated[str | None, typer.Option(hidden=True)] = None,
    rules: options.Rules = None,
    view: Annotated[
        str, typer.Option(help="all: class-blind. mean: each class and their mean. Or one class.")
    ] = "all",
    errors: Annotated[
        bool, typer.Option("--errors", help="List the identity switches that cost most.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=1, help="How many of them to list. Default: 20.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Score a folder of results by HOTA, CLEAR and Identity, as TrackEval does."""
    from ablation.data.load import load_dataset
    from ablation.scoring.results import evaluate

    loaded = load_dataset(
        data, dataset, split=split, sequences=sequences, rules=rules, detections=False
    )
    found = evaluate(loaded, results, view, top or 20 * errors)
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        _show(found)


def _show(found: dict[str, Any]) -> None:
    view = VIEWS.get(found["view"], f"class {found['view']}")
    print(
        f"{found['dataset']}{' (simulated)' * found['simulated']}, split {found['split']}, "
        f"{found['rules']} rules, {view}. Boxes and ids are the ground truth's."
    )
    _scores("sequence", [*found["sequences"].items(), ("combined", found["combined"])])
    if "classes" in found:
        _scores("class", [*found["classes"].items(), ("mean", found["combined"])])
    if "tracks_with_several_labels" in found:
        print(f"Tracks with more than one label: {found['tracks_with_several_labels']}")
    if found.get("switches"):
        print("The class-blind identity switches that cost most, in boxes' worth of association:")
        headers = [key.replace("_", " ") for key in found["switches"][0]]
        _table(headers, (each.values() for each in found["switches"]))
    elif "switches" in found:
        print("No identity switches.")


def _scores(subject: str, rows: list[tuple[str, dict[str, float]]]) -> None:
    def cells(name: str, metrics: dict[str, float]) -> list[object]:
        values = [metrics[key] for key in COLUMNS.values()]
        if metrics["GT_Dets"]:
            return [name, *values]
        return [f"{name} (no ground truth)", *(v if isinstance(v, int) else "-" for v in values)]

    _table([subject, *COLUMNS], (cells(*row) for row in rows))


def _table(headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    numbers = (Column(header, justify="right", no_wrap=True) for header in headers[1:])
    table = Table(
        Column(headers[0], overflow="fold"), *numbers, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0)
    )
    for row in rows:
        table.add_row(*(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(markup=False, emoji=False, width=100).print(table)
