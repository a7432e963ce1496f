import json

import cv2
import numpy as np
import pytest
from scipy import ndimage

from ablation.complexity import visual
from ablation.complexity.measures import counted_rows
from ablation.data.load import load_dataset
from ablation.prepare.footage import open_footage
from ablation.prepare.networks import Network
from tests.prepare.footage import make_sequence, write_rows

PAIR = {0: {1: 0, 2: 10, 3: 50}, 1: {1: 2, 2: 3.01}}


@pytest.mark.parametrize(
    ("frames", "every", "expected"),
    [
        (PAIR, 1, 0.34),
        (PAIR | {2: {1: 2.5}}, 1, 0.17),
        (PAIR | {2: {1: 2.5}}, 2, 0.34),
        ({0: {1: 0}, 1: {1: 0}, 3: {1: 0, 2: 9}, 4: {1: 9, 2: 0}}, 1, 0.5),
        ({0: {1: 0}, 1: {2: 0}, 3: {2: 0}}, 1, None),
        ({}, 1, None),
    ],
)
def test_vcom_of_vectors_worked_by_hand(frames, every, expected):
    rows = [(f, k, value) for f, objects in frames.items() for k, value in objects.items()]
    table = np.array(rows).reshape(-1, 3)
    assert visual.vcom(table[:, 0], table[:, 1], table[:, 2:], every) == pytest.approx(expected)


def test_vcom_follows_the_splits_frames_and_is_cached(tmp_path, motablate, monkeypatch):
    """The objects swap colours at every frame of the first half, and keep them in the second."""
    monkeypatch.setenv("MOTABLATE_CACHE", str(tmp_path / "cache"))
    pictures = np.zeros((8, 60, 120, 3), np.uint8)
    for picture, swapped in zip(pictures, [0, 1, 0, 1, 0, 0, 0, 0], strict=True):
        picture[10:30, 10:30, swapped] = picture[10:30, 80:100, 1 - swapped] = 255
    folder = make_sequence(tmp_path / "data", pictures)
    rows = [(f, x, x, 11, 20, 20, 1, 1, 1) for f in range(1, 9) for x in (11, 81)]
    write_rows(folder / "gt/gt.txt", rows)
    passes = []
    brightest = Network("", "", "cpu", lambda batch: passes.append(1) or batch.max(axis=(2, 3)))
    monkeypatch.setattr(visual.Visual, "network", brightest)
    command = ("complexity", "--data", tmp_path / "data", "--json", "--vcom")
    first, again = motablate(*command), motablate(*command)
    assert ("will take about" in first.err, first.out, len(passes)) == (True, again.out, 16)
    whole = json.loads(first.out)["combined"]
    assert (whole["VCOM"], whole["MOTCOM"]) == pytest.approx((4 / 7, 4 / 21))
    assert json.loads(motablate(*command, "--split", "half").out)["combined"]["VCOM"] == 0
    assert json.loads(motablate(*command, "--every", 3).out)["combined"]["VCOM"] == 2 / 3


def test_without_frames_there_is_no_motcom(shared_data, motablate):
    done = motablate("complexity", "--data", shared_data, "--dataset", "MOT20", "--json", "--vcom")
    assert json.loads(done.out)["combined"]["MOTCOM"] is None
    assert "no VCOM or MOTCOM for MOT20-01" in done.err


def plain_resnet18(weights, x):
    from torch.nn import functional

    def layer(x, conv, norm, stride):
        kernel = weights[f"{conv}.weight"]
        x = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))

    x = functional.max_pool2d(layer(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for stage, block in np.ndindex(4, 2):
        at, stride = f"layer{stage + 1}.{block}.", 2 if stage and not block else 1
        y = layer(layer(x, at + "conv1", at + "bn1", stride).relu(), at + "conv2", at + "bn2", 1)
        x = (
            y + (x if stride == 1 else layer(x, at + "downsample.0", at + "downsample.1", 2))
        ).relu()
    return x.mean((2, 3))[0].numpy()


@pytest.mark.slow
def test_features_equal_a_plain_implementations_on_real_boxes(shared_data):
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    [sequence] = load_dataset(shared_data, "MOT17-clips", sequences="MOT17-05").sequences
    rows = counted_rows(sequence, "MOT17")
    frames, boxes = rows.frames[:10], rows.xyxy[:10]
    found = list(
        visual.Visual(device="cpu").features(open_footage(sequence.location), frames, boxes)
    )
    assert len(found) == 10
    weights = load_file(hf_hub_download(visual.MODEL, "model.safetensors"))
    for frame, (x1, y1, x2, y2), vector in zip(frames, boxes, found, strict=True):
        rgb = cv2.imread(str(sequence.location.images()[frame]))[..., ::-1].astype(float)
        image = ndimage.gaussian_filter(rgb, 38, mode="mirror", radius=100, axes=(0, 1)).round()
        window = np.s_[int(y1) : int(y1) + int(y2 - y1), int(x1) : int(x1) + int(x2 - x1)]
        image[window] = rgb[window]
        image = (image / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        expected = plain_resnet18(weights, torch.tensor(image).float().permute(2, 0, 1)[None])
        assert np.linalg.norm(vector - expected) < 1e-3 * np.linalg.norm(expected)
