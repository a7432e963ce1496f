"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path, typer.Option("--data", help="Folder of <dataset>/<sequence>/.", metavar="DIR")
]
DataOrSimulated = Annotated[
    Path | None,
    typer.Option(
        "--data", help="Folder of <dataset>/<sequence>/. Default: simulated.", metavar="DIR"
    ),
]
DatasetName = Annotated[
    str | None,
    typer.Option("--dataset", help="Dataset in that folder; optional if there is one."),
]
DatasetNames = Annotated[
    list[str] | None,
    typer.Option("--dataset", help="Repeat for several. Default: the split's, or all found."),
]
Split = Annotated[
    str | None, typer.Option("--split", help="survey, survey-small, half, all, or a YAML file.")
]
Sequences = Annotated[
    str | None, typer.Option("--sequences", help="Only these sequences.", metavar="A,B")
]
Det = Annotated[
    str | None,
    typer.Option("--det", help="Detections det/<name>.txt. Default: yolox_x, or the only file."),
]
Rules = Annotated[
    str | None,
    typer.Option(
        "--rules", help="MOT15, MOT16, MOT17, MOT20, DanceTrack or plain. Default: by dataset name."
    ),
]
Workers = Annotated[
    int | None, typer.Option("--workers", min=1, help="Default: every CPU given to this job.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Ignore stored trials.")]
ConfigDir = Annotated[
    Path | None, typer.Option("--config-dir", help="Your own YAML, which extends ours.")
]
Overrides = Annotated[
    list[str] | None, typer.Argument(help="Settings, as key=value.", metavar="[OVERRIDE]...")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
