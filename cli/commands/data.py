"""`motablate data`: get, convert and check the inputs."""

import re
from pathlib import Path
from typing import Annotated

import typer

from cli import options
from tracker.errors import InputError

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
    embedding_width: Annotated[int, typer.Option(min=0, max=4096, help="0 for none.")] = 16,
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


@app.command()
def check(
    data: options.Data,
    datasets: options.DatasetNames = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: Annotated[str | None, typer.Option(help="Only det/<name>.txt. Default: all.")] = None,
    rules: options.Rules = None,
) -> None:
    """List every problem of a data folder, its statistics, and the steps that it can run."""
    from ablation.data.check import check_dataset
    from ablation.data.load import dataset_names
    from cli.data_tables import print_findings

    errors = 0
    for name in datasets or dataset_names(data, split):
        findings = check_dataset(data, name, split, sequences, det, rules)
        print_findings(findings)
        errors += len(findings.errors)
    if errors:
        raise InputError(f"{errors} problem{'s' * (errors > 1)} to mend")
    print("No problem found.")


@app.command()
def fetch(
    out: Out,
    datasets: Annotated[
        list[str] | None,
        typer.Option("--dataset", help="MOT17, MOT20 or DanceTrack. Default: all three."),
    ] = None,
    extra: Annotated[
        str | None, typer.Option("--with", help="Add the pictures: several GB.", metavar="frames")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(help="Replaces the host of each address.", metavar="URL")
    ] = None,
) -> None:
    """Download ground truth, detections and camera motion for the three benchmarks."""
    from ablation.data import fetch
    from cli.data_tables import downloading

    if extra not in (None, "frames"):
        raise InputError(f"--with is {extra!r}; expected frames")
    files = fetch.choose_files(datasets or [])
    for name, items in files.items():
        print(fetch.credit(name, items))
    total = sum(len(items) + bool(extra) for items in files.values())
    with downloading(total) as (report, count):
        new = sum(map(count, fetch.fetch(out, files, bool(extra), mirror, report)))
    print(f"{out}: {new} files downloaded, {total - new} already there.")


Pairs = list[str] | None


@app.command("import")
def import_(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="FORMAT",
            help="cvat, mot, coco, kitti, ultralytics, strongsort, tracktrack or pmma.",
        ),
    ],
    source: Annotated[Path, typer.Argument(help="A file, a folder or a zip.")],
    out: Out,
    dataset: Annotated[str, typer.Option(help="The dataset to make or add to.")],
    det: Annotated[str | None, typer.Option(help="These are detections; their name.")] = None,
    sequence: Annotated[str | None, typer.Option(help="Picks or names the sequence.")] = None,
    frames: Annotated[
        str | None, typer.Option(help="Only these, as the source numbers them.", metavar="A-B")
    ] = None,
    step: Annotated[int, typer.Option(min=1, help="Keep one frame in so many.")] = 1,
    frame_rate: Annotated[float | None, typer.Option(help="Of the source video.")] = None,
    image_size: Annotated[str | None, typer.Option(metavar="WxH")] = None,
    names: Annotated[
        Path | None,
        typer.Option(help="Names the classes: COCO annotations, a data.yaml or a labels.txt."),
    ] = None,
    renames: Annotated[
        Pairs, typer.Option("--map", help="Rename a class; FROM= drops it.", metavar="FROM=TO")
    ] = None,
    video: Annotated[Path | None, typer.Option(help="The video that was labelled.")] = None,
    video_offset: Annotated[int, typer.Option(help="Its frames before the source's first.")] = 0,
    occlusion: Annotated[str | None, typer.Option(help="CVAT's attribute for it.")] = None,
    levels: Annotated[
        Pairs, typer.Option("--occlusion-level", help="0 none, 1 part, 2 full.", metavar="VALUE=N")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The detector, for the record.")] = None,
    trained_on: Annotated[
        Pairs, typer.Option(help="What it saw, or none. Repeatable.", metavar="DATASET[/SEQUENCE]")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
) -> None:
    """Convert ground truth or detections from another tool's format."""
    from ablation.data.importers.clip import Request
    from ablation.data.importers.store import import_data
    from ablation.data.provenance import parse_trained_on
    from cli.data_tables import print_imported

    request = Request(
        source, det, sequence, _two_numbers("--frames", frames, "-"), step, frame_rate,
        _two_numbers("--image-size", image_size, "x"), _pairs("--map", renames), names, video,
        video_offset, occlusion, _pairs("--occlusion-level", levels), model,
        parse_trained_on(trained_on or []), force,
    )  # fmt: skip
    print_imported(out / dataset, *import_data(kind, out, dataset, request))


def _two_numbers(option: str, text: str | None, between: str) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[-–:,xX×]\s*(\d{1,9})\s*", text)):
        raise InputError(f"{option} is {text!r}; expected two whole numbers, as A{between}B")
    return int(match[1]), int(match[2])


def _pairs(option: str, items: Pairs) -> dict[str, str]:
    if wrong := [item for item in items or [] if "=" not in item]:
        raise InputError(f"{option} is {wrong[0]!r}; expected FROM=TO")
    return {key.strip(): to.strip() for key, _, to in (i.rpartition("=") for i in items or [])}
