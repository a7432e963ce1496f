import json
import sys
from dataclasses import replace

import numpy as np
import pytest

from ablation.data.load import load_dataset
from ablation.data.simulate import simulate_dataset, write_simulated
from ablation.prepare import aflink as training
from tests.postprocess.pieces import process, straight
from tests.scoring.scenes import boxes
from tracker.errors import InputError
from tracker.postprocess.aflink import logits


@pytest.fixture
def root(tmp_path):
    write_simulated(simulate_dataset("sim-dance", sequences=2, frames=80), tmp_path / "own")
    return tmp_path


def test_only_the_first_of_four_pairs_is_continuous():
    points = np.column_stack([np.arange(1.0, 201)] * 3) * [1, 2, 3]
    pairs, same = training.training_pairs(
        points, np.array([[0, 200]] * 50), np.random.default_rng(0)
    )
    assert same.tolist() == [1] * 50 + [0] * 150
    assert np.abs(pairs).max() <= 1
    jump = pairs[:, 1, 0] - pairs[:, 0, -1]
    true, swapped, late, far = np.median(np.abs(jump).reshape(4, 50, 3), axis=1)
    assert (true < 0.4).all() and (swapped > 1.9).all()
    assert late[0] > 2 * true[0] and late[1:] == pytest.approx(true[1:])
    assert (far[1:] > 2 * true[1:]).all() and far[0] == true[0]


def test_scored_sequences_are_never_trained_on(root):
    with pytest.raises(InputError, match="no training truth"):
        training.prepare_aflink(root)
    (root / "leaky.yaml").write_text('datasets: {own: {train: ["*"], val: ["*"]}}')
    with pytest.raises(InputError, match="cannot also train"):
        training.prepare_aflink(root, split=str(root / "leaky.yaml"))


def test_without_torch_the_message_says_how_to_get_it(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .*\[torch\]"):
        training.prepare_aflink(root, split="half")
    assert [each.name for each in root.iterdir()] == ["own"]
    datasets = {"own": load_dataset(root)}
    assert training.with_simulated_model(datasets) is datasets


@pytest.mark.slow
def test_the_numpy_network_equals_the_torch_one():
    import torch

    from ablation.prepare.link_network import LinkNetwork

    torch.manual_seed(0)
    network, pairs = LinkNetwork(32), torch.rand(9, 2, 30, 3) * 2 - 1
    assert sum(each.numel() for each in network.parameters()) == pytest.approx(1.07e6, rel=0.005)
    for _ in range(30):  # Moves the norms' statistics away from their neutral start.
        network(pairs)
    with torch.no_grad():
        for each in network.parameters():
            each += 0.02 * torch.randn_like(each)
        expected = network.eval()(pairs).numpy()
    assert expected.std(axis=0).min() > 0.01
    assert logits(network.folded(), pairs.numpy()) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_the_record_says_which_frames_were_seen(root):
    training.prepare_aflink(root, split="half", epochs=1)
    record = json.loads((root / "aflink.json").read_text())
    assert record["trained_on"] == {"own": {"sim-dance-01": [1, 41], "sim-dance-02": [1, 41]}}
    assert load_dataset(root, split="half").seen_in_training["aflink"] is False
    assert load_dataset(root, split="all").seen_in_training["aflink"] is True
    with pytest.raises(InputError, match="--force"):
        training.prepare_aflink(root, split="half")


@pytest.mark.slow
def test_short_tracks_are_refused():
    with pytest.raises(InputError, match="no track of 30 boxes"):
        training.train_link_model([boxes(straight(1, range(1, 30)))])


@pytest.mark.slow
def test_the_simulators_model_mends_cut_tracks(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MOTABLATE_CACHE", str(tmp_path))
    plain = {"street": simulate_dataset("sim-street", sequences=1)}
    [sequence] = training.with_simulated_model(plain)["street"].sequences
    monkeypatch.delattr(training, "train_link_model")
    [cached] = training.with_simulated_model(plain)["street"].sequences
    assert capsys.readouterr().err.count("Training AFLink") == 1
    assert cached.hashes["aflink"] == sequence.hashes["aflink"]

    truth = sequence.truth.where(np.abs(sequence.truth.frames - 150) > 4)
    pieces = replace(truth, ids=truth.ids + 1000 * (truth.frames > 150))
    linked = process(pieces, sequence.video.link_weights, link="aflink")
    cut = set(truth.ids[truth.frames < 150]) & set(truth.ids[truth.frames > 150])
    mended = cut & set(linked.ids[(linked.frames > 150) & (linked.ids == truth.ids)])
    assert len(mended) > len(cut) / 2


def test_by_default_it_takes_the_surveys_train_sequences_that_are_present(
    shared_data, tmp_path, monkeypatch
):
    monkeypatch.setattr(training, "train_link_model", lambda *_: {})
    training.prepare_aflink(shared_data, ["MOT15", "MOT17", "MOT20"], out=tmp_path)
    record = json.loads((tmp_path / "aflink.json").read_text())
    assert record["trained_on"] == {"MOT17": ["MOT17-02", "MOT17-10", "MOT17-11", "MOT17-13"]}
