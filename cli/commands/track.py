"""`motablate track`"""

from pathlib import Path
from typing import Annotated

import typer

from cli import options

app = typer.Typer()


@app.command()
def track(
    data: options.Data,
    out: Annotated[Path, typer.Option(help="Folder for <sequence>.txt.", metavar="DIR")],
    overrides: options.Overrides = None,
    dataset: options.DatasetName = None,
    split: options.Split = None,
    sequences: options.Sequences = None,
    det: options.Det = None,
    preset: Annotated[str | None, typer.Option(help="A tracker by name. Default: best.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="A tracker's YAML, as in a study's best/.", metavar="FILE")
    ] = None,
    config_dir: options.ConfigDir = None,
    submission: Annotated[
        bool, typer.Option("--zip", help="Also write submission.zip, for a benchmark's server.")
    ] = False,
    workers: options.Workers = None,
) -> None:
    """Run one tracker and write its tracks in MOTChallenge format. It needs no ground truth."""
    from ablation import settings
    from ablation.data.load import load_dataset
    from ablation.trials.export import export, write_submission

    file = settings.tracker_file(preset, config, config_dir)
    changes = settings.parse_overrides(overrides)
    checked = settings.load_config(file).replace(changes)
    settings.warn_of_idle(changes, [checked])
    loaded = load_dataset(
        data,
        dataset,
        split=split,
        sequences=sequences,
        det=det,
        truth=False,
        embeddings="embeddings" in checked.needs() or config_dir is not None,
    )
    written = export(loaded, settings.configure(loaded, file, changes, config_dir), out, workers)
    width = max(len(each.name) for each in written)
    for name, frames, tracks, boxes in written:
        print(f"{name:<{width}}  {frames:>7,} frames  {tracks:>6,} tracks  {boxes:>9,} boxes")
    simulated = " (simulated data)" if loaded.simulated else ""
    print(f"Wrote the tracks of {file.stem} on {loaded.name}{simulated} to {out}")
    if submission:
        print(f"Wrote {write_submission(loaded, out)}")
