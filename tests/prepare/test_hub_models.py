"""With the real models, downloaded by name."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest

from ablation.data.layout import find_dataset
from ablation.data.load import load_dataset
from ablation.prepare.footage import open_footage
from tests.docs.pages import ROOT, runnable_commands
from tests.prepare.footage import make_sequence, texture, write_rows
from tests.prepare.rank_one import rank_one

pytestmark = pytest.mark.slow

PAGE = ROOT / "docs" / "from-video.md"


def rows_where(path, keep):
    rows = (line.split(",") for line in path.read_text().split())
    return [row for row in rows if keep(int(row[0]))]


def test_the_walk_through_reaches_all_13_steps_and_a_video(
    shared_data, tmp_path, motablate, monkeypatch
):
    length = 62  # AFLink needs tracks of 30 boxes in the first half.
    pets = find_dataset(shared_data, "MOT15").sequences["PETS09-S2L1"]
    folder = make_sequence(tmp_path, list(open_footage(pets).read(range(length))), ".mp4")
    write_rows(folder / "gt/gt.txt", rows_where(pets.file("gt/gt.txt"), lambda f: f <= length))
    shutil.move(folder, tmp_path / "data/pets/PETS09-S2L1")
    monkeypatch.chdir(tmp_path)
    for words in runnable_commands(PAGE):
        done = motablate(*(word.replace("576x768", "384x512") for word in words))
        assert done.code == 0, done.err
    study = json.loads(Path("runs/pets/study.json").read_text())
    assert len(study["steps"]) == 13
    assert {row["status"] for step in study["steps"] for row in step["variants"]} <= {"ok", "inert"}
    assert study["final"]["pets"]["HOTA"] > 50
    with av.open("videos/PETS09-S2L1.mp4") as video:
        assert len(list(video.decode(video=0))) == 30


def test_default_embeddings_tell_people_apart_a_second_later(shared_data, tmp_path, motablate):
    source, folder = shared_data / "MOT17/MOT17-09", tmp_path / "MOT17/MOT17-09"
    for name in ("gt/gt.txt", "det/yolox_x.txt"):
        write_rows(folder / name, rows_where(source / name, lambda frame: frame % 30 == 1))
    for name in ("seqinfo.ini", "video.mp4"):
        shutil.copyfile(source / name, folder / name)
    done = motablate("prepare", "embeddings", "--data", tmp_path)
    assert "was not trained for re-identification" in done.err
    right, chance, queries = rank_one(load_dataset(tmp_path).sequences[0], "MOT17")
    assert (queries > 100, chance < 0.15, right > 0.45) == (True, True, True), (right, chance)


def test_a_transformer_saved_in_a_folder_embeds_by_its_class_token(tmp_path, motablate):
    import torch
    import transformers

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.ViTConfig(num_hidden_layers=1, image_size=32, **sizes)
    model = transformers.ViTForImageClassification(config).eval()  # It has no pooler.
    model.save_pretrained(tmp_path / "vit")
    scaling = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (tmp_path / "vit/preprocessor_config.json").write_text(json.dumps(scaling))
    folder = make_sequence(tmp_path / "data", [texture()])
    write_rows(folder / "det/own.txt", [(1, -1, 0, 0, 112, 224, 0.9)])
    command = ("--data", tmp_path / "data", "--model", tmp_path / "vit")
    assert motablate("prepare", "embeddings", *command).code == 0
    pixels = torch.tensor(texture()[:224, :112, ::-1] / 127.5 - 1).float().permute(2, 0, 1)
    token = model.vit(pixels[None], interpolate_pos_encoding=True)[0][:, 0].detach().numpy()
    assert np.load(folder / "emb/own.npy") == pytest.approx(token / np.linalg.norm(token), abs=1e-5)
    done = motablate("prepare", "detections", *command)
    assert (done.code, "cannot be used here" in done.err) == (2, True)
