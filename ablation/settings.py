"""Where a tracker's settings come from: presets, files, datasets and overrides.

Later ones win: the baseline, the dataset's own settings, the preset or file, the overrides.
"""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from ablation.data.documents import UniqueKeys, as_mapping, load_yaml
from ablation.data.layout import benchmark_of
from ablation.data.provenance import was_seen
from ablation.data.sequence import Dataset
from tracker.config import Config, dotted
from tracker.errors import InputError, InputWarning, unknown

if TYPE_CHECKING:
    from hydra.core.override_parser.types import Override

DEFAULT_PRESET = "best"
DATASET_KEYS = ("output.min_area", "output.max_aspect")
PREPARE = {
    "embeddings": "embeddings",
    "gmc": "cmc --method gmc",
    "ecc": "cmc --method ecc",
    "aflink": "aflink",
}


class _Loader(UniqueKeys, yaml.SafeLoader):
    """Reads as Hydra does: `1e-3` is a number, and a key given twice is an error."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file; an empty file is an empty one."""
    return as_mapping(load_yaml(path, _Loader), str(path))


def group_files(group: str, config_dir: Path | None = None) -> dict[str, Path]:
    """The files of sweeps/<group>/ by name, and those of <config_dir>/<group>/, which win."""
    if config_dir is not None and not config_dir.is_dir():
        raise InputError(f"--config-dir {config_dir} is not a folder")
    roots = [Path(str(resources.files("sweeps"))), *([config_dir] if config_dir else [])]
    files = [file for root in roots for file in sorted((root / group).glob("[!.]*"))]
    return {file.stem: file for file in files if file.suffix in (".yaml", ".yml")}


def find(group: str, name: str, config_dir: Path | None = None) -> Path:
    files = group_files(group, config_dir)
    if name not in files:
        raise unknown(group, name, files)
    return files[name]


@contextmanager
def blamed_on(source: object) -> Iterator[None]:
    """Say which file or override an error inside came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def read_settings(path: Path) -> dict[str, Any]:
    """The tracker's settings in a file, checked. Its `about` is for readers."""
    settings = {key: value for key, value in read_yaml(path).items() if key != "about"}
    with blamed_on(path):
        Config(settings)
    return settings


def load_config(path: Path) -> Config:
    return Config(read_settings(path))


def load_preset(name: str, config_dir: Path | None = None) -> Config:
    return load_config(find("preset", name, config_dir))


def dataset_overrides(dataset: Dataset, config_dir: Path | None = None) -> dict[str, Any]:
    """A dataset's own settings, by dotted key. Most names have none."""
    files = group_files("dataset", config_dir)
    path = files.get(dataset.name) or files.get(benchmark_of(dataset.name) or "")
    return {} if path is None else dict(dotted(read_settings(path)))


def tracker_file(preset: str | None, config: Path | None, config_dir: Path | None) -> Path:
    """The file that `--preset` or `--config` names."""
    if preset is not None and config is not None:
        raise InputError("--preset and --config both name a tracker; give one of them")
    return config or find("preset", preset or DEFAULT_PRESET, config_dir)


def configure(
    dataset: Dataset, file: Path, overrides: Mapping[str, Any], config_dir: Path | None = None
) -> Config:
    """The tracker of a preset's or user's file, as it runs on this dataset."""
    own = Config(dataset_overrides(dataset, config_dir))
    config = own.replace(read_settings(file)).replace(overrides)
    for key in DATASET_KEYS:
        if config[key] and not own[key] and key not in overrides:
            message = f"{file} sets {key}={config[key]:g}, so some boxes of {dataset.name} may go"
            warnings.warn(f"{message} unwritten", InputWarning, stacklevel=1)
    return config


def warn_of_idle(keys: Iterable[str], configs: Iterable[Config]) -> None:
    """Tell the user of overrides that act in none of these trackers."""
    idle = set(keys)
    for config in configs:
        if not (idle := idle - config.effective().keys()):
            break
    for key in sorted(idle):
        message = f"{key} cannot act with the other settings; see `motablate components`"
        warnings.warn(message, InputWarning, stacklevel=1)


def config_text(config: Config, about: Mapping[str, Any] | None = None) -> str:
    """YAML that `load_config` reads back as the same tracker, headed by `about`."""
    note = {"about": dict(about)} if about else {}
    head = yaml.safe_dump(note, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return (head if note else "") + yaml.safe_dump(config.nested(), sort_keys=False)


def frames_of(datasets: Iterable[Dataset]) -> dict[str, dict[str, list[int]]]:
    """For `about.tuned_on`: each sequence's first and last frame."""
    return {
        dataset.name: {each.name: [each.first_frame, each.last_frame] for each in dataset.sequences}
        for dataset in datasets
    }


def tuning_overlap(file: Path, datasets: Iterable[Dataset]) -> list[str]:
    """A caveat, if the file's `about.tuned_on` has any of these frames."""
    about = read_yaml(file).get("about")
    frames = about.get("tuned_on") if isinstance(about, dict) else None
    seen = ", ".join(
        dataset.name
        for dataset in datasets
        if any(was_seen(frames, dataset.name, each, str(file)) for each in dataset.sequences)
    )
    caveat = (
        f"The tracker {file.stem} was itself tuned on scored frames of {seen}, so no score that "
        "starts from it is held out there. For one that is, start from a published preset."
    )
    return [caveat] if seen else []


def parse_override(text: str) -> "Override":
    """One `key=value` in Hydra's grammar, which may be a sweep."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        override = OverridesParser.create().parse_overrides([text])[0]
    except HydraException as error:
        cause = str(error).partition("\nSee https")[0].splitlines()[-1]
        raise InputError(f"cannot read {text!r} ({cause}); expected key=value") from None
    if override.is_delete():
        raise InputError(f"{text!r} removes a setting; give it a value instead")
    return override


def parse_overrides(texts: Iterable[str] | None) -> dict[str, Any]:
    """Plain values by dotted key."""
    values = {}
    for text in texts or ():
        override = parse_override(text)
        if override.is_sweep_override():
            raise InputError(
                f"{text!r} gives several values, which only `motablate tune` searches; "
                "write a list as [a,b] and a decimal with a point"
            )
        values[override.key_or_group] = override.value()
    return dict(dotted(values))


def provided_inputs(dataset: Dataset) -> set[str]:
    """The optional inputs that every sequence has."""
    return set.intersection(*(sequence.video.provides() for sequence in dataset.sequences))


def leaked_inputs(dataset: Dataset) -> set[str]:
    """Inputs that must give no score on these frames, having learnt from their ground truth."""
    return {"aflink"} if dataset.seen_in_training.get("aflink") else set()


def leak(config: Config, dataset: Dataset) -> str | None:
    """Why a score of this tracker on these frames would be worthless."""
    if not config.needs() & leaked_inputs(dataset):
        return None
    return (
        f"the AFLink model was trained on these frames of {dataset.name}, which would flatter its "
        "score; choose another --split, train it anew with `motablate prepare aflink --force`, "
        "or run without: post.link=none"
    )


def require_inputs(config: Config, dataset: Dataset, *, scored: bool = True) -> None:
    """Stop before any work if an input is missing, and name the override that runs without."""
    if scored and (cause := leak(config, dataset)):
        raise InputError(cause)
    for sequence in dataset.sequences:
        config.require(sequence.video.provides(), f"{dataset.name}/{sequence.name}")
