"""Trains AFLink (StrongSORT, Du et al. 2023) on tracks of the training truth, cut in two."""

import contextlib
import importlib.util
import math
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ablation import files
from ablation.data.layout import benchmark_of, find_dataset, find_datasets
from ablation.data.load import load_dataset
from ablation.data.provenance import write_sidecar
from ablation.data.sequence import Dataset, content_hashes
from ablation.data.simulate import simulate
from ablation.data.splits import load_split
from ablation.prepare.libraries import optional
from ablation.scoring.rules import scored_rows
from tracker.boxes import Array, Boxes
from tracker.errors import InputError
from tracker.jit import cache_root, source_hash
from tracker.postprocess.aflink import WINDOW, normalised, points_of, windows
from tracker.postprocess.paths import paths_of

Weights = dict[str, Array]

BATCH_TRACKS = 16
MARGIN = 10
"""A cut leaves at least this many boxes on each side, before the gap is taken out."""


@dataclass(frozen=True)
class Recipe:
    """By default, the authors'."""

    epochs: int = 20
    channels: int = 32  # Of the first block; each later one doubles them.
    learning_rate: float = 1e-3


PUBLISHED = Recipe()
SMALL = Recipe(epochs=10, channels=8, learning_rate=1e-2)
"""For the simulator, where a first run must not wait for minutes."""


def prepare_aflink(
    root: Path,
    datasets: list[str] | None = None,
    split: str | None = None,
    out: Path | None = None,
    seed: int = 0,
    epochs: int = Recipe.epochs,
    force: bool = False,
    say: Callable[[str], None] = lambda _: None,
) -> str:
    """Write `aflink.npz` and `aflink.json` into `out`, by default `root`. Returns what it did."""
    target = (out or root) / "aflink.npz"
    if target.exists() and not force:
        raise InputError(f"{target} exists; add --force to replace it")
    names = datasets or list(find_datasets(root))
    surveyed = any(benchmark_of(name) in load_split("survey").datasets for name in names)
    split = split or ("survey" if surveyed else "all")
    training = [each for name in names if (each := _training_part(root, name, split))]
    if not training:
        raise InputError(
            f"{root} has no training truth under split {split}; add a folder <dataset>-train, or "
            "train on the first half of each sequence with --split half"
        )
    trained_on = {dataset.name: _frames_in_use(dataset) for dataset in training}
    with files.atomic(target) as temporary:
        temporary.touch()  # A read-only folder fails now, not after the training.
        weights = train_link_model(_scored_truth(training), seed, Recipe(epochs), say)
        _save(temporary, weights)
        write_sidecar(
            target,
            "motablate prepare aflink",
            "AFLink",
            trained_on,
            split=split,
            seed=seed,
            epochs=epochs,
        )
    counts = ", ".join(f"{len(each.sequences)} of {each.name}" for each in training)
    return f"{target}: trained on the train sequences of split {split}: {counts}"


def with_simulated_model(datasets: dict[str, Dataset], seed: int = 0) -> dict[str, Dataset]:
    """Attach a small model trained on the simulator's train part; without torch, change nothing."""
    if importlib.util.find_spec("torch") is None:
        return datasets
    file = cache_root() / "aflink" / f"{source_hash(Path(__file__).resolve())}-{seed}.npz"
    try:
        with np.load(file) as stored:
            weights = dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        print("Training AFLink on the simulator's train part, only this once.", file=sys.stderr)
        weights = _train_on_simulator(seed)
        with contextlib.suppress(OSError), files.atomic(file) as temporary:
            _save(temporary, weights)
    return {name: _with_weights(dataset, weights) for name, dataset in datasets.items()}


def train_link_model(
    truths: Iterable[Boxes],
    seed: int = 0,
    recipe: Recipe = PUBLISHED,
    say: Callable[[str], None] = lambda _: None,
) -> Weights:
    """The weights that `tracker.postprocess.aflink` reads. Every row of `truths` is used."""
    torch = optional("torch", "torch", "training AFLink")
    from ablation.prepare.link_network import LinkNetwork

    points, tracks = _long_tracks(truths)
    random = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = LinkNetwork(recipe.channels)
    optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate, weight_decay=1e-5)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, recipe.epochs, 1e-5)
    for epoch in range(recipe.epochs):
        losses = []
        for batch in np.array_split(
            random.permutation(tracks), math.ceil(len(tracks) / BATCH_TRACKS)
        ):
            pairs, same = map(torch.from_numpy, training_pairs(points, batch, random))
            loss = torch.nn.functional.cross_entropy(network(pairs), same)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        schedule.step()
        say(f"epoch {epoch + 1} of {recipe.epochs}: loss {np.mean(losses):.4f}")
    return network.folded()


def training_pairs(
    points: Array, tracks: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Four pairs from each (start, stop) of `points`, and whether each is one object.

    The first is a track cut in two. The others are its pieces swapped, apart in time, and in space.
    """
    start, stop = tracks.T
    cut = random.integers(start + MARGIN, stop - MARGIN, endpoint=True)
    before, after = random.normal([[-5], [5]], 3, (2, len(cut))).astype(int)
    earlier = start, np.maximum(cut + before, start + 1)
    later = np.minimum(cut + after, stop - 1), stop
    true = windows(points, earlier, later)
    signs = random.choice([-1, 1], (len(cut), 1, 3))
    shifts = signs * random.integers([30, 100, 100], [100, 500, 500], signs.shape, endpoint=True)
    shifts = shifts * (true[:, 1, :, :1] > 0)  # Padding stays zero.
    late, far = true.copy(), true.copy()
    late[:, 1, :, 0] += shifts[..., 0]
    far[:, 1, :, 1:] += shifts[..., 1:]
    pairs = np.concatenate([true, windows(points, later, earlier), late, far])
    return normalised(pairs), (np.arange(len(pairs)) < len(true)).astype(np.int64)


def _train_on_simulator(seed: int) -> Weights:
    """On one thread, so that the weights do not depend on the number of cores."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return train_link_model(_scored_truth(simulate(seed, "train")), seed, SMALL)
    finally:
        torch.set_num_threads(threads)


def _long_tracks(truths: Iterable[Boxes]) -> tuple[Array, Array]:
    """The points of all tracks, and the (start, stop) of those with `WINDOW` boxes or more."""
    every = [paths_of(truth) for truth in truths if len(truth)]
    lengths = np.array([n for paths in every for n in np.diff(paths.starts)], np.int64)
    stops = np.cumsum(lengths)
    tracks = np.column_stack([stops - lengths, stops])[lengths >= WINDOW]
    if not len(tracks):
        raise InputError(f"the training truth has no track of {WINDOW} boxes, which AFLink needs")
    return np.concatenate([points_of(paths) for paths in every]), tracks


def _training_part(root: Path, name: str, split: str) -> Dataset | None:
    """Whichever of the split's train sequences are there. Loading refuses any that it scores."""
    place, plan = find_dataset(root, name), load_split(split)
    present: list[str] = []
    for sequence in place.sequences:
        with contextlib.suppress(InputError):
            present += plan.choose(place, "train", [sequence])
    if not present:
        return None
    return load_dataset(root, name, split=split, sequences=present, part="train", detections=False)


def _scored_truth(datasets: Iterable[Dataset]) -> Iterator[Boxes]:
    for dataset in datasets:
        for each in dataset.sequences:
            if each.truth is not None:
                yield each.truth.where(scored_rows(each.truth, dataset.rules))


def _frames_in_use(dataset: Dataset) -> Any:
    """A list of whole sequences, or else each one's first and last frame."""
    ranges = {each.name: [each.first_frame, each.last_frame] for each in dataset.sequences}
    whole = all(ranges[each.name] == [1, each.length] for each in dataset.sequences)
    return list(ranges) if whole else ranges


def _with_weights(dataset: Dataset, weights: Weights) -> Dataset:
    sequences = []
    for each in dataset.sequences:
        video = replace(each.video, link_weights=weights)
        hashes = content_hashes(video, each.truth, each.first_frame)
        sequences.append(replace(each, video=video, hashes=hashes))
    seen = {**dataset.seen_in_training, "aflink": False}
    return replace(dataset, sequences=tuple(sequences), seen_in_training=seen)


def _save(path: Path, weights: Weights) -> None:
    np.savez(path, **weights)  # type: ignore[arg-type]
