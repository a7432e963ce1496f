"""The data that a study is on, as the command line names it."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from ablation.data.layout import find_dataset, listed_sequences
from ablation.data.load import dataset_names, default_split, load_dataset
from ablation.data.sequence import Dataset
from ablation.data.simulate import REGIMES, simulate_dataset
from ablation.data.usable import require_usable
from ablation.settings import PREPARE, leaked_inputs
from tracker.errors import InputError, unknown


@dataclass(frozen=True)
class Source:
    """Without a root, the simulator."""

    root: Path | None = None
    names: tuple[str, ...] = ()
    split: str | None = None
    sequences: str | None = None
    det: str | None = None
    rules: str | None = None

    def resolved(self) -> "Source":
        """With its datasets and its split spelled out."""
        if self.root is None:
            for option in ("split", "sequences", "det", "rules"):
                if getattr(self, option) is not None:
                    raise InputError(f"--{option} needs --data; without it the data is simulated")
            for name in set(self.names) - REGIMES.keys():
                error = unknown("simulated dataset", name, REGIMES)
                raise InputError(f"{error} (for real data, add --data)")
            return replace(self, names=tuple(dict.fromkeys(self.names or REGIMES)))
        asked = self.names or dataset_names(self.root, self.split)
        names = tuple(dict.fromkeys(find_dataset(self.root, name).name for name in asked))
        if self.sequences and not self.names and len(names) > 1:
            names = tuple(name for name in names if self._sequences_in(name)) or names
        return replace(self, names=names, split=self.split or default_split(names))

    def load(self, part: str = "val", seed: int = 0) -> dict[str, Dataset]:
        if self.root is None:
            return {name: simulate_dataset(name, seed, part) for name in self.names}
        chosen = self._chosen() if part == "val" else {}
        datasets = {}
        for name in self.names:
            datasets[name] = load_dataset(
                self.root,
                name,
                split=self.split,
                sequences=chosen.get(name),
                det=self.det,
                rules=self.rules,
                part=part,
            )
            require_usable(datasets[name])
        return datasets

    def options(self) -> list[str]:
        """As they are typed."""
        given = [("data", self.root), *(("dataset", name) for name in self.names)]
        given += [(key, getattr(self, key)) for key in ("split", "sequences", "det", "rules")]
        return [word for key, value in given if value for word in (f"--{key}", str(value))]

    def provide(self, need: str, dataset: Dataset) -> str:
        """The command that makes a missing input."""
        if self.root is None:
            return 'pip install ".[torch]"'
        # One link model serves all datasets.
        scope = ("--split", dataset.split) if need == "aflink" else ("--dataset", dataset.name)
        words = ["--data", str(self.root), *scope]
        if need in leaked_inputs(dataset):
            words.append("--force")
        if need == "embeddings":
            words += ["--det", str(dataset.det)]
        return f"motablate prepare {PREPARE.get(need, f'cmc --method {need}')} {shlex.join(words)}"

    def _sequences_in(self, name: str) -> list[str]:
        assert self.root
        known = find_dataset(self.root, name).sequences
        return [each for each in listed_sequences(self.sequences) if each in known]

    def _chosen(self) -> dict[str, list[str]]:
        """Each dataset's share of `--sequences`."""
        listed = listed_sequences(self.sequences)
        if len(self.names) == 1 or not listed:
            return dict.fromkeys(self.names, listed)
        shares = {name: self._sequences_in(name) for name in self.names}
        for stray in set(listed).difference(*shares.values()):
            raise InputError(f"--sequences names {stray}, which is in none of the datasets")
        for name in (name for name in shares if not shares[name]):
            raise InputError(f"--sequences names no sequence of {name}; name one, or leave it out")
        return shares
