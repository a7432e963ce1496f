"""Small simulated data, and a cache of the test's own."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from ablation.data.simulate import simulate_dataset, write_simulated
from tracker.jit import cache_root

ROOT = Path(__file__).resolve().parents[2]


def private_cache(folder, compiled):
    """No stored trials, but the machine code that is already there."""
    compiled.mkdir(parents=True, exist_ok=True)
    folder.mkdir()
    (folder / "compiled").symlink_to(compiled)
    return folder


def scaled_scores(dataset, copy, scale):
    """A copy of a dataset's folder, as from a detector that scores lower."""
    for file in shutil.copytree(dataset, copy).glob("*/det/*.txt"):
        rows = np.loadtxt(file, delimiter=",")
        rows[:, 6] *= scale
        np.savetxt(file, rows, "%g", ",")
    return copy


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    folder = private_cache(tmp_path / "cache", cache_root() / "compiled")
    monkeypatch.setenv("MOTABLATE_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def dance():
    return simulate_dataset("sim-dance", sequences=4, frames=60)


@pytest.fixture(scope="session")
def data(tmp_path_factory, dance):
    """Two datasets on disk, with camera motion and without embeddings."""
    root = tmp_path_factory.mktemp("data")
    for name, sequences in (("sim-dance", 4), ("sim-street", 2)):
        made = simulate_dataset(name, sequences=sequences, frames=60, people=8, embedding_width=0)
        write_simulated(made, root / name)
    return root
