"""The simulator against the survey's Table 2, and against what it promises."""

import itertools

import numpy as np
import pytest

from ablation.data.load import load_dataset
from ablation.data.simulate import simulate, simulate_dataset
from ablation.scoring.counts import pool
from ablation.scoring.scorer import Scorer
from tracker.config import Config
from tracker.engine import track

TABLE_2 = {"sim-street": (21.12, 1.81), "sim-crowd": (127.04, 4.26), "sim-dance": (8.35, 1.81)}


@pytest.fixture(scope="module")
def datasets():
    return {each.name: each for each in simulate()}


def in_frame(boxes, frame):
    return boxes.xywh[boxes.offsets[frame] : boxes.offsets[frame + 1]]


@pytest.mark.parametrize("name", TABLE_2)
def test_density_and_overlap_follow_the_survey(datasets, name):
    counts = []
    for sequence, frame in itertools.product(datasets[name].sequences, range(0, 300, 5)):
        near, size = np.hsplit(in_frame(sequence.truth, frame), 2)
        meet = (near[:, None] < near + size).all(axis=2)
        counts.append((len(near), (meet & meet.T).sum() - len(near)))
    boxes, neighbours = np.mean(counts, axis=0)
    assert (boxes, neighbours / boxes) == pytest.approx(TABLE_2[name], rel=0.25)


@pytest.mark.parametrize("name", TABLE_2)
def test_the_baseline_is_neither_lost_nor_perfect(datasets, name):
    scores = (
        Scorer(each.truth, "plain").score(track(each.video, Config()))
        for each in datasets[name].sequences
    )
    assert 45 < pool(scores).hota < 80


def test_seeds_and_parts_decide_the_scenes():
    def truths(seed, part):
        return {
            s.hashes["truth"] for s in simulate_dataset("sim-dance", seed, part, frames=9).sequences
        }

    assert truths(0, "val") == truths(0, "val")
    assert len(truths(0, "val") | truths(1, "val") | truths(0, "train")) == 9


def test_both_estimates_explain_the_cameras_motion_equally(datasets):
    sequence = datasets["sim-street"].sequences[0]
    truth, errors = sequence.truth, {}
    order = np.lexsort((truth.frames, truth.ids))
    x, y, width, height = truth.xywh[order].T
    feet, frames = np.column_stack([x + width / 2, y + height, x * 0 + 1]), truth.frames[order]
    follows = (np.diff(truth.ids[order]) == 0) & (np.diff(frames) == 1)
    for method, warps in {
        **sequence.video.warps,
        "none": np.tile(np.eye(2, 3), (300, 1, 1)),
    }.items():
        moved = np.einsum("nij,nj->ni", warps[frames[1:]], feet[:-1])
        errors[method] = np.abs(moved - feet[1:, :2])[follows, 1].mean()
    assert errors["gmc"] == pytest.approx(errors["ecc"], rel=0.1)
    assert errors["gmc"] != errors["ecc"] < errors["none"] / 2


def test_dancers_look_alike(datasets):
    likeness = {}
    for name, dataset in datasets.items():
        vectors = dataset.sequences[0].video.embeddings[::7][:500]
        likeness[name] = (vectors @ vectors.T).mean()
    assert likeness["sim-dance"] > 0.6 > max(likeness["sim-street"], likeness["sim-crowd"])


def test_a_written_folder_loads_as_the_same_simulated_data(tmp_path, motablate):
    command = "data", "simulate", "--out", tmp_path, "--frames", 20, "--people", 40, "--area", 4
    assert "simulated" in motablate(*command).out
    for name, part in itertools.product(TABLE_2, ("val", "train")):
        made = simulate_dataset(name, part=part, frames=20, people=40, area=4)
        read = load_dataset(tmp_path, name, part=part)
        assert (read.simulated, read.sequences[0].image_size) == (True, (3840, 2160))
        assert [each.hashes for each in read.sequences] == [each.hashes for each in made.sequences]
    assert (motablate(*command).code, motablate(*command, "--seed", 1).code) == (0, 2)
