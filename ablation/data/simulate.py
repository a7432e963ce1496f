"""Seeded stand-ins for the three benchmarks, so that a first study needs no download.

Density and overlap follow the survey's Table 2. Nothing here knows of any tracker component.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ablation.data.embeddings import write_embeddings
from ablation.data.layout import DESCRIPTION
from ablation.data.limits import MAX_BOXES_IN_FRAME, MAX_FRAMES
from ablation.data.mot_text import SCORE_DECIMALS, write_tracks, write_truth
from ablation.data.provenance import write_sidecar
from ablation.data.scene import Random, Regime, Scene, make_scene
from ablation.data.seqinfo import SeqInfo, write_seqinfo
from ablation.data.sequence import Dataset, Sequence, content_hashes
from ablation.data.warps import write_warps
from ablation.files import check_folder, claim_folder, write_file
from tracker.boxes import DECIMALS, Array, Boxes, Video, frozen
from tracker.errors import InputError, unknown

STREET = Regime(
    "sim-street", frame_rate=30, people=21, ground=(0.5, 0.95), heights=(120, 400), aspect=0.4,
    stage=1, speed=0.013, sway=0.08, period=150, pose=0.06, pan=60, likeness=0.2, blur=0.03,
)  # fmt: skip
CROWD = Regime(
    "sim-crowd", frame_rate=25, people=103, ground=(0.3, 1), heights=(150, 235), aspect=0.42,
    stage=1, speed=0.012, sway=0.1, period=200, pose=0.04, pan=0, likeness=0.3, blur=0.03,
)  # fmt: skip
DANCE = Regime(
    "sim-dance", frame_rate=20, people=8, ground=(0.75, 0.92), heights=(400, 520), aspect=0.4,
    stage=0.6, speed=0, sway=0.4, period=125, pose=0.2, pan=30, likeness=0.9, blur=0.02,
)  # fmt: skip
REGIMES = {each.name: each for each in (STREET, CROWD, DANCE)}
PARTS = ("val", "train")
DET = "simulated"
DUPLICATES, FALSE_POSITIVES = 0.04, 0.05  # For each true box.
WARP_ERROR = np.array([[1e-4, 1e-4, 0.3], [1e-4, 1e-4, 0.3]])  # As between real estimators.
MAX_ROWS = 50_000_000
ROWS_AT_ONCE = 1 << 16


def simulate(seed: int = 0, part: str = "val") -> list[Dataset]:
    """The three regimes at their usual size. The train part shares no scene with val."""
    return [simulate_dataset(name, seed, part) for name in REGIMES]


def simulate_dataset(
    name: str,
    seed: int = 0,
    part: str = "val",
    *,
    sequences: int = 3,
    frames: int = 300,
    people: int | None = None,
    area: float = 1.0,
    embedding_width: int = 16,
) -> Dataset:
    """One regime. `area` enlarges the image and leaves the people's size as it is."""
    regime = sized_regime(name, frames, people, area)
    if part not in PARTS:
        raise unknown("part", part, PARTS)
    made = []
    for number in range(1, sequences + 1):
        random = np.random.default_rng([seed, list(REGIMES).index(name), PARTS.index(part), number])
        label = f"{name}{'-train' * (part == 'train')}-{number:02d}"
        made.append(_sequence(label, regime, frames, embedding_width, random))
    unseen = {"detector": False, "embedder": False}
    return Dataset(name, tuple(made), det=DET, simulated=True, seen_in_training=unseen)


def sized_regime(name: str, frames: int, people: int | None, area: float) -> Regime:
    if name not in REGIMES:
        raise unknown("regime", name, REGIMES)
    regime = REGIMES[name]
    people = people or regime.people
    if frames > MAX_FRAMES or 2 * people > MAX_BOXES_IN_FRAME or frames * people > MAX_ROWS:
        raise InputError(
            f"{frames:,} frames of {people:,} people is too large; the limits are {MAX_FRAMES:,} "
            f"frames, {MAX_BOXES_IN_FRAME // 2:,} people and {MAX_ROWS:,} boxes"
        )
    width, height = (round(side * area**0.5) for side in regime.image_size)
    return replace(regime, people=people, image_size=(width, height))


def _sequence(name: str, regime: Regime, frames: int, width: int, random: Random) -> Sequence:
    scene = make_scene(regime, frames, random)
    warps = {method: _estimate(scene.warps, random) for method in ("ecc", "gmc")}
    detections, sources = _detect(scene, regime, random)
    vectors = _embed(scene, sources, regime.likeness, width, random) if width else None
    video = Video(detections, regime.frame_rate, vectors, warps)
    hashes = content_hashes(video, scene.truth)
    return Sequence(name, video, scene.truth, hashes, 1, regime.image_size, scene.visibility)


def _estimate(warps: Array, random: Random) -> Array:
    estimate = warps + WARP_ERROR * random.normal(size=warps.shape)
    estimate[0] = np.eye(2, 3)
    return frozen(estimate.round(6) + 0.0, np.float64)


def _detect(scene: Scene, regime: Regime, random: Random) -> tuple[Boxes, Array]:
    """Detections, and the truth row behind each (-1 for a false positive).

    The more a person is hidden, the likelier a miss, the lower the score and the worse the box.
    """
    truth, count = scene.truth, len(scene.truth)
    evidence = scene.visibility + 0.1 * scene.drift[:, 4] + 0.05 * random.normal(size=count)
    found = np.flatnonzero((evidence > 0.1) & (random.random(count) > 0.02))
    doubled = found[random.random(len(found)) < DUPLICATES]
    decoys = np.flatnonzero(random.random(count) < FALSE_POSITIVES)
    rows = np.concatenate([found, doubled, decoys])
    kind = np.repeat([0, 1, 2], [len(found), len(doubled), len(decoys)])
    scores = 0.95 * np.tanh(2.2 * evidence[rows]) + 0.02 * random.normal(size=len(rows))
    scores[kind == 1] *= random.uniform(0.3, 0.95, len(doubled))
    scores[kind == 2] = 0.1 + 0.8 * random.beta(1, 4, len(decoys))
    spread = regime.blur * (3 - 2 * scene.visibility[rows]) + np.array([0, 0.1, 0.2])[kind]
    error = spread[:, None] * (
        0.7 * scene.drift[rows, :4] + 0.7 * random.normal(size=(len(rows), 4))
    )
    error[kind == 2, :2] += random.normal(size=(len(decoys), 2)) * (3, 0.3)
    error[:, 1::2] *= 0.6  # Head and feet are easier to place than arms.
    corner, size = truth.xywh[rows, :2], truth.xywh[rows, 2:]
    seen_size = size * np.exp(error[:, 2:])
    xywh = np.hstack([corner + size * (0.5 + error[:, :2]) - seen_size / 2, seen_size])
    scores = scores.clip(0.1, 0.99).round(SCORE_DECIMALS)
    frames = truth.frames[rows]
    order = np.lexsort((-scores, frames))
    offsets = np.searchsorted(frames[order], np.arange(truth.n_frames + 1))
    ones = np.ones(len(rows))
    boxes = Boxes(offsets, xywh[order].round(DECIMALS) + 0.0, -ones, scores[order], ones)
    return boxes, np.where(kind == 2, -1, rows)[order]


def _embed(scene: Scene, sources: Array, likeness: float, width: int, random: Random) -> Array:
    """Each person's own look, mixed with that of whoever hides them, plus noise."""
    ids = scene.truth.ids
    own = random.normal(size=(ids.max(initial=0) + 1, width))
    looks = likeness**0.5 * random.normal(size=width) + (1 - likeness) ** 0.5 * own
    vectors = np.empty((len(sources), width), np.float32)
    for start in range(0, len(sources), ROWS_AT_ONCE):
        rows = sources[start : start + ROWS_AT_ONCE]
        share = 0.35 + 0.65 * scene.visibility[rows, None]
        mixed = share * looks[ids[rows]] + (1 - share) * looks[ids[scene.occluder[rows]]]
        mixed = mixed * (rows >= 0)[:, None] + 0.35 * random.normal(size=mixed.shape)
        vectors[start : start + len(rows)] = mixed / np.linalg.norm(mixed, axis=1, keepdims=True)
    return frozen(vectors, np.float32)


def write_simulated(dataset: Dataset, folder: Path) -> None:
    """Write it in the usual layout. Loading gives the same numbers, still marked as simulated."""
    write_file(folder / DESCRIPTION, "simulated: true\n")
    for sequence in dataset.sequences:
        video, at = sequence.video, folder / sequence.name
        assert sequence.truth is not None
        info = SeqInfo(sequence.truth.n_frames, video.frame_rate, sequence.image_size)
        write_seqinfo(at / "seqinfo.ini", info)
        write_truth(at / "gt" / "gt.txt", sequence.truth, sequence.visibility)
        write_tracks(file := at / "det" / f"{DET}.txt", video.detections)
        write_sidecar(file, "simulated", None, {})
        if video.embeddings is not None:
            write_embeddings(file := at / "emb" / f"{DET}.npy", video.embeddings)
            write_sidecar(file, "simulated", None, {})
        for method, warps in video.warps.items():
            write_warps(at / "cmc" / f"{method}.txt", warps)


def simulate_into(
    out: Path, names: list[str], seed: int, train: bool, **size: Any
) -> Iterator[tuple[Path, Dataset]]:
    """Write `<out>/<regime>/`, and the train part beside it. `size` goes to `simulate_dataset`."""
    jobs = [
        (out / f"{name}{'-train' * (part == 'train')}", name, part)
        for name in names or REGIMES
        for part in PARTS[: 1 + train]
    ]
    purpose = f"data simulate: seed {seed}, {size}"  # Other sizes would leave stale files behind.
    for folder, name, _ in jobs:
        sized_regime(name, size["frames"], size["people"], size["area"])
        check_folder(folder, purpose)
    for folder, name, part in jobs:
        claim_folder(folder, purpose)
        dataset = simulate_dataset(name, seed, part, **size)
        write_simulated(dataset, folder)
        yield folder, dataset
