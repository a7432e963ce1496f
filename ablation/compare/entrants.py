"""What `compare` and `try` share: naming trackers, their settings, and tuning them or stopping."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ablation.data.sequence import Dataset
from ablation.settings import configure, dataset_overrides, find, read_yaml, require_inputs
from ablation.study.search import Entry, Found, Search
from ablation.trials.trial import Trial
from tracker.config import Config
from tracker.errors import InputError
from tracker.plugins.source import PluginFile, read_plugin

PUBLISHED = ("bytetrack", "botsort", "ocsort")
OF_STEPS = ("study", "steps", "start", "path", "rule", "removals", "orders")


@dataclass(frozen=True)
class Entrant:
    """A preset, a user's configuration, or the declaration of another program."""

    name: str
    label: str
    file: Path | PluginFile

    def on(self, dataset: Dataset, overrides: Mapping[str, Any], config_dir: Path | None) -> Config:
        if isinstance(self.file, PluginFile):
            own = dataset_overrides(dataset, config_dir)
            return Config({**own, f"{component_of(self.file)}.file": self.file, **overrides})
        config = configure(dataset, self.file, overrides, config_dir)
        try:
            require_inputs(config, dataset)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        return config


def listed_names(given: Iterable[str] | None) -> list[str]:
    """From an option that may be repeated, or hold several with commas."""
    names = (name.strip() for each in given or () for name in each.split(","))
    return list(dict.fromkeys(filter(None, names)))


def entrants(given: Iterable[str] | None, config_dir: Path | None) -> list[Entrant]:
    found = [_entrant(each, config_dir) for each in listed_names(given) or PUBLISHED]
    names = [each.name for each in found]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"two trackers are named {name}; rename one of the files")
    labels = [each.label for each in found]
    return [e if labels.count(e.label) == 1 else Entrant(e.name, e.name, e.file) for e in found]


def _entrant(given: str, config_dir: Path | None) -> Entrant:
    name = Path(given).stem
    if given.endswith(".py"):
        file = read_plugin(given)
        if file.plugin.kind != "command":
            kind = file.plugin.kind.replace("_", " ")
            raise InputError(f"{given} is a {kind}, not a whole tracker; see `motablate try`")
        return Entrant(name, name, file)
    path = Path(given) if given.endswith((".yaml", ".yml")) else find("preset", given, config_dir)
    about = read_yaml(path).get("about")
    title = about.get("title") if isinstance(about, dict) else None
    return Entrant(path.stem, str(title or path.stem), path)


def component_of(file: str) -> str:
    """The prefix of a plug-in's settings."""
    return f"plugin.{file_name(Path(file).stem)}"


def file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)[:80]


def key_of(override: str) -> str:
    return override.partition("=")[0].strip().lstrip("+")


def without_steps(overrides: Sequence[str]) -> list[str]:
    """The overrides of a study that has no steps."""
    for key in filter(OF_STEPS.__contains__, map(key_of, overrides)):
        raise InputError(f"{key} is a setting of `motablate run`; there are no steps here")
    return [*overrides, "steps=[]", "rule=survey"]


def probe(search: Search, entries: Iterable[Entry]) -> None:
    """One trial of each that has a plug-in, so that one which fails or hangs does so only once."""
    trials = [
        Trial(config, search.datasets[name], view=search.views[name])
        for entry in entries
        for name, config in list(entry.configs.items())[:1]
        if any(part.startswith("plugin.") for part in config.parts)
    ]
    for trial in trials:
        require_success(search.runner.run([trial])[0].error)


def tune_all(search: Search, entries: Sequence[Entry]) -> list[Found]:
    results = search.tune(entries)
    for found in results:
        require_success(found.error)
    return results


def require_success(error: str | None) -> None:
    if error:
        raise InputError(error.replace("InputError: ", "", 1))
