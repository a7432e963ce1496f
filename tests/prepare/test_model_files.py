import json
import sys
import tracemalloc

import cv2
import numpy as np
import pytest

from ablation.data.load import load_dataset
from ablation.prepare import detectors, embedders
from ablation.prepare.networks import Network
from tests.prepare import tiny_models
from tests.prepare.footage import make_sequence, write_rows
from tracker.errors import InputError

pytestmark = pytest.mark.slow  # They need the extras onnx and torch.

FORMATS = [".onnx", ".pt"]
BLUE, GREEN, RED = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def picture(*squares):
    """192 × 96, so that a 64 × 96 input holds it at half size, above 16 rows of padding."""
    image = np.full((96, 192, 3), 90, np.uint8)
    for left, top, side, colour in squares:
        image[top : top + side, left : left + side] = colour
    return image


def walking(count):
    return [picture((16 * frame, 32, 16, RED)) for frame in range(count)]


def rows_of(path):
    return np.loadtxt(path, delimiter=",", ndmin=2)


@pytest.fixture
def detect(tmp_path, motablate):
    def run(model, *options):
        arguments = ("--data", tmp_path / "data", "--model", model, "--size", "64x96", *options)
        return motablate("prepare", "detections", *arguments)

    return run


@pytest.fixture
def embed(tmp_path, motablate):
    return lambda model, *options: motablate(
        "prepare", "embeddings", "--data", tmp_path / "data", "--model", model, *options
    )


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("raw_pixels", [False, True])
def test_yolox_boxes_are_decoded_at_every_stride(tmp_path, detect, suffix, raw_pixels):
    frames = [picture((48, 32, 16, RED)), picture(), picture((96, 32, 32, GREEN))]
    folder = make_sequence(tmp_path / "data", [*frames, picture((128, 0, 64, BLUE))])
    model = tiny_models.yolox(tmp_path / f"tiny{suffix}", raw_pixels=raw_pixels)
    assert detect(model, "--batch", 3, *["--raw-pixels"] * raw_pixels).code == 0
    # Cell (3, 2) at stride 8: centre (26, 20) and size 16 × 24, each doubled.
    expected = [[1, 36, 16, 32, 48, 0.9], [3, 72, 0, 64, 96, 0.9], [4, 80, -64, 128, 192, 0.9]]
    assert rows_of(folder / "det/tiny.txt")[:, [0, 2, 3, 4, 5, 6]] == pytest.approx(
        np.array(expected), abs=0.01
    )


def test_the_letterbox_pads_below_with_grey(tmp_path):
    model = tiny_models.yolox(tmp_path / "tiny.onnx")
    encoded = detectors.load_detector(str(model), detectors.DetectorSettings(), "cpu").encode(
        picture()
    )
    pixels = np.rint((encoded * tiny_models.STD + tiny_models.MEAN) * 255)
    assert (pixels[:48] == 90).all()
    assert pixels[48:].shape == (16, 96, 3)
    assert (pixels[48:] == 114).all()


def test_an_export_that_decodes_inside_is_not_decoded_twice():
    grid = [
        (x * s, y * s, 16, 24, 0, 1) for s in (8, 16, 32) for y, x in np.ndindex(64 // s, 96 // s)
    ]
    network = Network("decoded", "", "cpu", None, (64, 96))
    rows = detectors._yolox(network, detectors.DetectorSettings()).decode(np.array(grid), (192, 96))
    assert rows[2 * 12 + 3, :4].tolist() == [32, 8, 64, 56]


@pytest.mark.parametrize(
    ("options", "scores"),
    [((), [0.9, 0.45]), (("--nms", 0.3), [0.9]), (("--score", 0.05), [0.9, 0.45, 0.06])],
)
def test_score_and_nms_thresholds_act(tmp_path, detect, options, scores):
    squares = (48, 32, 16, RED), (64, 32, 16, (0, 0, 128)), (160, 0, 16, (0, 0, 17))  # IoU 1/3
    folder = make_sequence(tmp_path / "data", [picture(*squares)])
    detect(tiny_models.yolox(tmp_path / "tiny.onnx"), *options)
    assert rows_of(folder / "det/tiny.txt")[:, 6] == pytest.approx(scores, abs=0.01)


def test_a_models_classes_take_the_datasets_numbers(tmp_path, detect):
    folder = make_sequence(tmp_path / "data", walking(1))
    write_rows(folder / "gt/labels.txt", [["fish"], ["eel"], ["Crab"]])
    model = tiny_models.yolox(tmp_path / "tiny.onnx", class_scores=(0.2, 0.8))
    assert "has 2 classes" in detect(model).err
    assert "no class '1' (1 fish, 2 eel, 3 Crab)" in detect(model, "--classes", "1").err
    assert detect(model, "--classes", "0=fish, 1=crab").code == 0
    assert rows_of(folder / "det/tiny.txt")[:, 6:8].tolist() == [[0.8, 3]]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("batch", ["N", 1, 4])
def test_each_stored_row_gets_its_own_crop(tmp_path, embed, suffix, batch):
    frames = [picture((0, 0, 32, RED), (64, 0, 32, GREEN)), picture(), picture((0, 0, 32, BLUE))]
    folder = make_sequence(tmp_path / "data", frames)
    boxes = [(3, 0, 0, 32), (1, 64, 0, 32), (2, 500, 0, 32), (1, -20, -20, 40), (1, 9, 9, 0)]
    write_rows(folder / "det/own.txt", [(f, -1, x, y, w, 32, 0.9) for f, x, y, w in boxes])
    done = embed(tiny_models.fastreid(tmp_path / f"reid{suffix}", batch), "--batch", 2)
    assert "no appearance (zeros): 2" in done.err
    red, green, blue = (255 * np.eye(3) - 100) / np.linalg.norm([155, 100, 100])
    expected = np.array([blue, green, [0, 0, 0], red, [0, 0, 0]])
    assert np.load(folder / "emb/own.npy") == pytest.approx(expected, abs=1e-3)


def test_no_detections_give_no_embeddings(tmp_path, detect, embed):
    folder = make_sequence(tmp_path / "data", [picture()])
    assert "nothing was detected" in detect(tiny_models.yolox(tmp_path / "tiny.onnx")).err
    assert embed(tiny_models.fastreid(tmp_path / "reid.onnx")).code == 0
    assert np.load(folder / "emb/tiny.npy").shape == (0, 3)


def test_a_stopped_job_goes_on_where_it_was(tmp_path, detect, monkeypatch):
    monkeypatch.setenv("MOTABLATE_CACHE", str(tmp_path / "cache"))
    folder = make_sequence(tmp_path / "data", walking(9))
    model, whole, starts = tiny_models.yolox(tmp_path / "tiny.onnx"), detectors.Detector.detect, []

    def stopped_once(self, footage, start, batch):
        starts.append(start)
        for frame, rows in enumerate(whole(self, footage, start, batch)):
            if frame == 5 and len(starts) == 1:
                raise KeyboardInterrupt
            yield rows

    monkeypatch.setattr(detectors.Detector, "detect", stopped_once)
    assert detect(model).code == 130
    assert not (folder / "det/tiny.txt").exists()
    [journal] = (path for path in (tmp_path / "cache/prepared").iterdir() if not path.suffix)
    journal.write_bytes(journal.read_bytes()[:-7])  # As after a kill in the middle of a write.
    assert detect(model).code == 0
    assert starts == [0, 4]
    assert rows_of(folder / "det/tiny.txt")[:, [0, 2]].tolist() == [
        [f + 1, 16 * f - 12] for f in range(9)
    ]
    assert not journal.exists()


def test_output_is_redone_when_its_inputs_change_and_only_then(tmp_path, detect, embed):
    folder = make_sequence(tmp_path / "data", walking(3))
    yolox, reid = (
        tiny_models.yolox(tmp_path / "tiny.onnx"),
        tiny_models.fastreid(tmp_path / "r.onnx"),
    )
    assert detect(yolox).code == embed(reid).code == 0
    assert json.loads((folder / "emb/tiny.json").read_text())["model"] == "r.onnx"
    assert "up to date" in detect(yolox).out
    assert "up to date" in embed(reid).out
    cv2.imwrite(str(folder / "img1/000002.png"), picture((96, 32, 32, GREEN)))
    assert "inputs had changed" in detect(yolox).out
    with pytest.raises(InputError, match="stale"):  # Although the number of rows is the same.
        load_dataset(tmp_path / "data", truth=False)
    assert "inputs had changed" in embed(reid).out
    [sequence] = load_dataset(tmp_path / "data", truth=False).sequences
    assert sequence.video.embeddings.argmax(axis=1).tolist() == [0, 1, 0]


@pytest.mark.parametrize("change", ["theirs", "edited", "settings", "weights"])
def test_a_file_made_otherwise_is_replaced_only_by_force(tmp_path, detect, change):
    file = make_sequence(tmp_path / "data", walking(2)) / "det/tiny.txt"
    model, options = (
        tiny_models.yolox(tmp_path / "tiny.onnx"),
        ["--nms", 0.5] * (change == "settings"),
    )
    if change != "theirs":
        detect(model)
    if change in ("theirs", "edited"):
        write_rows(file, [(1, -1, 5, 5, 20, 20, 0.9)])
    if change == "weights":
        tiny_models.yolox(model, class_scores=(0.7,))
    before = file.read_text()
    assert (detect(model, *options).code, file.read_text()) == (2, before)
    assert detect(model, *options, "--force").code == 0
    assert len(rows_of(file)) == 2


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("absent.onnx", (), "no such model file"),
        ("text.onnx", (), "not an ONNX model"),
        pytest.param("text.pth", (), "export it", marks=pytest.mark.slow),
        ("reid.onnx", ("--size", "384x128"), "where YOLOX at 384x128 gives"),
        ("tiny.onnx", ("--size", "96x64"), "takes only --size 64x96"),
        ("tiny.onnx", ("--size", "800"), "expected height x width"),
        ("tiny.onnx", ("--det", "../gt/gt"), "plain name"),
        ("tiny.onnx", ("--device", "tpu"), "run on cpu"),
    ],
)
def test_a_wrong_model_or_option_is_named(tmp_path, detect, model, options, message):
    folder = make_sequence(tmp_path / "data", walking(1))
    tiny_models.yolox(tmp_path / "tiny.onnx"), tiny_models.fastreid(tmp_path / "reid.onnx")
    for name in ("text.onnx", "text.pth"):
        (tmp_path / name).write_text("<html>Quota exceeded</html>")
    done = detect(tmp_path / model, *options)
    assert (done.code, message in done.err) == (2, True), done.err
    assert not (folder / "det").exists()


@pytest.mark.parametrize(
    ("module", "model", "extra"),
    [("onnxruntime", "m.onnx", "onnx"), ("torch", "m.pt", "torch"), ("torch", "a/b", "models")],
)
def test_a_missing_extra_gives_the_install_command(
    tmp_path, detect, monkeypatch, module, model, extra
):
    make_sequence(tmp_path / "data", walking(1))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / model.replace("/", "")).touch()
    assert f"[{extra}]" in detect(model).err


def test_neither_pictures_nor_vectors_pile_up(tmp_path, motablate, monkeypatch):
    wide = Network("wide", "", "cpu", lambda batch: np.ones((len(batch), 20_000), np.float32))
    monkeypatch.setattr(embedders, "load_file", lambda *_: wide)
    peaks = []
    for run, length in enumerate((40, 40, 400)):
        folder = make_sequence(tmp_path / str(run), [picture()] * length, ".avi")
        write_rows(folder / "det/own.txt", [(f + 1, -1, 5, 5, 20, 20, 0.9) for f in range(length)])
        tracemalloc.start()
        options = ("--model", "wide.onnx", "--size", "32x16", "--batch", 4)
        assert motablate("prepare", "embeddings", "--data", folder.parent, *options).code == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 1e6  # 360 more pictures are 20 MB, and their vectors 29 MB.
