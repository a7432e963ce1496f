"""`motablate render`: see what a tracker did."""

from pathlib import Path
from typing import Annotated

import typer

from cli import options

app = typer.Typer()


@app.command()
def render(
    results: Annotated[
        Path, typer.Argument(help="Folder of <sequence>.txt.", metavar="RESULTS_DIR")
    ],
    data: options.Data,
    out: Annotated[Path, typer.Option(help="Folder for <sequence>.mp4.", metavar="DIR")],
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: Annotated[str | None, typer.Option(hidden=True)] = None,
    rules: options.Rules = None,
    frames: Annotated[
        str | None, typer.Option(help="Only these frames.", metavar="FIRST-LAST")
    ] = None,
    width: Annotated[int, typer.Option(min=320, max=4096, help="Greatest width in pixels.")] = 1280,
    errors: Annotated[
        bool, typer.Option(help="With ground truth, mark misses, false positives and switches.")
    ] = True,
) -> None:
    """Draw tracks on the footage, or on a plain background, as a video that a browser plays."""
    from ablation.render.video import load_for_rendering, render_videos

    loaded = load_for_rendering(data, dataset, split, sequences, rules, errors)
    for line in render_videos(loaded, results, out, frames, width):
        print(line, flush=True)
