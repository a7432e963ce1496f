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
    title = (
        f"{found['dataset']}{' (simulated)' * found['simulated']}, split {found['split']}, "
        f"{found['rules']} rules, {view}. Boxes and ids are the ground truth's."
    )
    _scores(title, "sequence", [*found["sequences"].items(), ("combined", found["combined"])])
    if "classes" in found:
        _scores("By class", "class", [*found["classes"].items(), ("mean", found["combined"])])
    if "tracks_with_several_labels" in found:
        print(f"Tracks with more than one label: {found['tracks_with_several_labels']}")
    if switches := found.get("switches"):
        title = "The class-blind identity switches that cost most, in boxes' worth of association"
        headers = [key.replace("_", " ") for key in switches[0]]
        _table(title, headers, (each.values() for each in switches))
    elif "switches" in found:
        print("No identity switches.")


def _scores(title: str, subject: str, rows: list[tuple[str, dict[str, float]]]) -> None:
    def cells(name: str, metrics: dict[str, float]) -> list[object]:
        values = [metrics[key] for key in COLUMNS.values()]
        if metrics["GT_Dets"]:
            return [name, *values]
        return [f"{name} (no ground truth)", *(v if isinstance(v, int) else "-" for v in values)]

    _table(title, [subject, *COLUMNS], (cells(*row) for row in rows))


def _table(title: str, headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    from cli.terminal import print_table

    cells = ([f"{x:.3f}" if isinstance(x, float) else str(x) for x in row] for row in rows)
    print_table(title, headers, cells)
