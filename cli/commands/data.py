"""`motablate data`: get, convert and check the inputs."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(name="data", help="Fetch, import, check or simulate data.", no_args_is_help=True)

Out = Annotated[
    Path, typer.Option("--out", "--data", help="The data folder to write in.", metavar="DIR")
]


@app.command()
def simulate(
    out: Out,
    regimes: Annotated[
        list[str] | None,
        typer.Option("--dataset", help="sim-street, sim-crowd or sim-dance. Default: all three."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    sequences: Annotated[int, typer.Option(min=1, max=1000, help="In each part.")] = 3,
    frames: Annotated[int, typer.Option(min=1, help="In each sequence.")] = 300,
    people: Annotated[
        int | None, typer.Option(min=1, help="In view at a time. Default: the regime's.")
    ] = None,
    area: Annotated[float, typer.Option(min=0.1, max=1000, help="Times 1920 × 1080.")] = 1,
    embedding_width: Annotated[int, typer.Option(min=0, max=4096, help="0 for none.")] = 32,
    train: Annotated[bool, typer.Option(help="Also write <dataset>-train.")] = True,
) -> None:
    """Write simulated truth, detections, embeddings and camera motion."""
    from ablation.data.simulate import simulate_into

    size = {"sequences": sequences, "frames": frames, "people": people, "area": area}
    written = simulate_into(
        out, regimes or [], seed, train, embedding_width=embedding_width, **size
    )
    for folder, dataset in written:
        boxes = sum(len(each.truth or ()) for each in dataset.sequences)
        print(f"{folder}: {sequences} × {frames:,} frames, {boxes:,} true boxes (simulated)")
