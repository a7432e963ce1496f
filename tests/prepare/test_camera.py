import cv2
import numpy as np
import pytest

from ablation.data.layout import find_dataset
from ablation.data.load import load_dataset
from ablation.data.warps import read_warps
from ablation.prepare.camera import estimate_warps
from ablation.prepare.footage import open_footage
from tests.prepare.footage import make_sequence, texture, write_rows

IDENTITY = np.eye(2, 3)


def panning(count):
    return [texture()[:, 60 - 4 * frame : 460 - 4 * frame] for frame in range(count)]


def mean_distance(warps, others, size):
    x, y = np.meshgrid(np.linspace(0, size[0], 20), np.linspace(0, size[1], 20))
    points = np.stack([x.ravel(), y.ravel(), np.ones(x.size)])
    return np.linalg.norm((warps - others) @ points, axis=-2).mean()


@pytest.mark.parametrize("method", ["gmc", "ecc"])
def test_each_warp_is_from_the_frame_before(tmp_path, motablate, method):
    folder = make_sequence(tmp_path, panning(12), names="{}.jpg")
    done = motablate("prepare", "cmc", "--data", tmp_path, "--method", method)
    assert (done.code, "warning" in done.err) == (0, False)
    warps = read_warps(folder / "cmc" / f"{method}.txt", 12)
    assert mean_distance(warps[1:], [[1, 0, 4], [0, 1, 0]], (400, 240)) < 0.1


@pytest.mark.parametrize("method", ["gmc", "ecc"])
def test_a_rotation_is_found_in_the_full_images_pixels(tmp_path, motablate, method):
    turn, scene = cv2.getRotationMatrix2D((300, 100), 0.5, 1), texture(1001, 563)
    turned = cv2.warpAffine(scene, turn, (1001, 563), borderMode=cv2.BORDER_REFLECT)
    folder = make_sequence(tmp_path, [scene, turned])
    motablate("prepare", "cmc", "--data", tmp_path, "--method", method)
    assert mean_distance(read_warps(folder / f"cmc/{method}.txt", 2)[1], turn, (1001, 563)) < 0.1


@pytest.mark.parametrize("method", ["gmc", "ecc"])
def test_blank_frames_and_cuts_get_the_identity_and_are_counted(tmp_path, motablate, method):
    black = np.zeros_like(texture())
    noise = np.random.default_rng(1).integers(0, 256, black.shape, np.uint8)
    folder = make_sequence(tmp_path, [texture(), black, black, noise, texture(), texture(seed=2)])
    done = motablate("prepare", "cmc", "--data", tmp_path, "--method", method)
    assert done.code == 0
    assert "5 of 5 pairs" in done.err
    assert (read_warps(folder / f"cmc/{method}.txt", 6) == IDENTITY).all()


def test_workers_change_nothing(tmp_path, motablate):
    folder, texts = make_sequence(tmp_path, panning(6)), set()
    for workers in (1, 4):
        motablate("prepare", "cmc", "--data", tmp_path, "--workers", workers, "--force")
        texts.add("".join((folder / f"cmc/{name}.txt").read_text() for name in ("gmc", "ecc")))
    assert len(texts) == 1


def test_published_warps_are_kept_and_the_missing_method_is_added(tmp_path, motablate):
    folder = make_sequence(tmp_path, panning(2))
    write_rows(folder / "cmc/gmc.txt", [["theirs"]])
    assert "kept" in motablate("prepare", "cmc", "--data", tmp_path).out
    assert (folder / "cmc/gmc.txt").read_text() == "theirs\n"
    assert (folder / "cmc/ecc.txt").exists()


@pytest.mark.parametrize("length", [1, 5])
def test_a_bare_video_becomes_a_sequence_that_loads(tmp_path, motablate, length):
    folder = make_sequence(tmp_path, panning(length), ".avi", info=False)
    write_rows(folder / "det/own.txt", [(1, -1, 5, 5, 20, 20, 0.9)])
    assert motablate("prepare", "cmc", "--data", tmp_path).code == 0
    [sequence] = load_dataset(tmp_path, truth=False).sequences
    assert (sequence.video.frame_rate, sequence.image_size) == (10, (400, 240))
    assert [len(warps) for warps in sequence.video.warps.values()] == [length, length]


@pytest.mark.parametrize("clip", ["02", "04", "05", "09", "10", "11", "13"])
def test_gmc_is_within_a_pixel_of_the_published_warps(shared_data, clip):
    location = find_dataset(shared_data, "MOT17-clips").sequences[f"MOT17-{clip}"]
    footage = open_footage(location)
    published = read_warps(location.folder / "cmc/gmc.txt", footage.n_frames)[1:8]

    def distances(method):
        pairs = zip(published, estimate_warps(footage, method, 0, 2), strict=False)
        return [mean_distance(*pair, footage.size) for pair in pairs]

    assert max(distances("gmc")) < 1
    # ECC's warps are rigid, so they cannot follow the zoom of a camera that moves forward.
    width, height = footage.size
    zoom = np.abs(np.sqrt(np.linalg.det(published[:, :, :2])) - 1).mean()
    assert np.mean(distances("ecc")) < 1 + zoom * np.hypot(width, height) / 3.5
