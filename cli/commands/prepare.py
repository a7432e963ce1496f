"""`motablate prepare`: inputs of a study that come from the pictures."""

import functools
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from cli import options

app = typer.Typer(
    name="prepare",
    help="Compute detections, embeddings, camera motion and AFLink's weights.",
    no_args_is_help=True,
)

Batch = Annotated[int, typer.Option(min=1, max=4096, help="Images in one pass of the model.")]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda, cuda:1, mps, ... Default: a GPU if there is one.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
Size = Annotated[
    str | None, typer.Option(help="The model's input. Default: its own.", metavar="HEIGHTxWIDTH")
]


@app.command()
def cmc(
    data: options.Data,
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    method: Annotated[list[str] | None, typer.Option(help="gmc or ecc. Default: both.")] = None,
    workers: options.Workers = None,
    force: Force = False,
) -> None:
    """Estimate camera motion into cmc/gmc.txt and cmc/ecc.txt."""
    from ablation.prepare.jobs import Selection, prepare_cmc

    _print(prepare_cmc(Selection(data, dataset, split, sequences), method or [], workers, force))


@app.command()
def detections(
    data: options.Data,
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    model: Annotated[
        str, typer.Option(help="A name on the hub, its folder, or YOLOX as ONNX or TorchScript.")
    ] = "facebook/detr-resnet-50",
    det: Annotated[
        str | None, typer.Option(help="Name of the output. Default: the model's.")
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(help="The model's classes to keep, as person,car=3. Default: person."),
    ] = None,
    score: Annotated[float, typer.Option(min=0, max=1, help="Lowest score kept.")] = 0.1,
    nms: Annotated[float, typer.Option(min=0, max=1, help="IoU above which boxes merge.")] = 0.8,
    size: Size = None,
    raw_pixels: Annotated[
        bool, typer.Option("--raw-pixels", help="Give YOLOX BGR from 0 to 255, as Megvii's takes.")
    ] = False,
    batch: Batch = 4,
    device: Device = None,
    force: Force = False,
) -> None:
    """Detect objects into det/<name>.txt."""
    from ablation.prepare.detectors import DetectorSettings
    from ablation.prepare.jobs import Selection, prepare_detections
    from ablation.prepare.networks import parse_size

    selection = Selection(data, dataset, split, sequences)
    settings = DetectorSettings(parse_size(size), score=score, nms=nms, raw_pixels=raw_pixels)
    _print(prepare_detections(selection, model, det, classes, settings, batch, device, force))


@app.command()
def embeddings(
    data: options.Data,
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: options.Det = None,
    model: Annotated[
        str, typer.Option(help="A name on the hub, its folder, or FastReID as ONNX or TorchScript.")
    ] = "timm/resnet18.a1_in1k",
    size: Size = None,
    normalise: Annotated[
        bool,
        typer.Option("--normalise", help="Give a model file ImageNet's input, as OSNet takes."),
    ] = False,
    batch: Batch = 32,
    device: Device = None,
    force: Force = False,
) -> None:
    """Compute each detection's appearance into emb/<name>.npy."""
    from ablation.prepare.jobs import Selection, prepare_embeddings
    from ablation.prepare.networks import parse_size

    selection, shape = Selection(data, dataset, split, sequences), parse_size(size)
    _print(prepare_embeddings(selection, model, det, shape, normalise, batch, device, force))


@app.command()
def aflink(
    data: options.Data,
    datasets: options.DatasetNames = None,
    split: options.Split = None,
    out: Annotated[
        Path | None, typer.Option(help="Folder for aflink.npz. Default: --data.", metavar="DIR")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    epochs: Annotated[int, typer.Option(min=1)] = 20,
    force: Force = False,
) -> None:
    """Train AFLink on the split's training truth, never on scored frames."""
    from ablation.prepare.aflink import prepare_aflink

    say = functools.partial(print, file=sys.stderr)
    print(prepare_aflink(data, datasets, split, out, seed, epochs, force, say))


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, flush=True)
