import struct
import subprocess
import sys
import threading

import cv2
import numpy as np
import pytest

from ablation.data.layout import Location
from ablation.prepare.footage import open_footage
from ablation.prepare.streams import ahead, batched
from tests.prepare.footage import make_sequence, numbered, texture, write_info, write_rows
from tracker.errors import InputError


def footage_of(folder):
    return open_footage(Location("clip", (folder,)))


def frames_seen(folder, frames):
    return [round(picture.mean() / 10) for picture in footage_of(folder).read(frames)]


@pytest.mark.parametrize(
    "form",
    [
        {"names": "{}.jpg"},
        {"names": "cam2_frame_{:04}.PNG", "start": 0},
        {"names": "{}.png", "info": False},
        {"video": ".avi"},
        {"video": ".mp4", "info": False},
    ],
)
def test_each_picture_comes_with_its_own_frame_number(tmp_path, form):
    folder = make_sequence(tmp_path / "données vidéo", numbered(12), **form)
    assert frames_seen(folder, range(12)) == list(range(12))
    assert frames_seen(folder, [3, 4, 11]) == [3, 4, 11]


def test_a_phone_video_is_turned_as_players_and_labelling_tools_show_it(tmp_path):
    bright_top = np.zeros((48, 64, 3), np.uint8)
    bright_top[:16] = 255
    folder = make_sequence(tmp_path, [bright_top] * 2, ".mp4", info=False)
    data = bytearray((folder / "video.mp4").read_bytes())
    quarter_turn = (0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    struct.pack_into(">9i", data, data.index(b"tkhd") + 44, *quarter_turn)
    (folder / "video.mp4").write_bytes(data)
    [picture] = footage_of(folder).read([1])
    assert picture.shape == (64, 48, 3)
    assert picture[:, -12:].min() > 200


@pytest.mark.parametrize("video", [None, ".avi"])
def test_a_frame_past_the_footage_is_named(tmp_path, video):
    with pytest.raises(InputError, match="frame 4 "):
        frames_seen(make_sequence(tmp_path, numbered(3), video, info=False), [2, 3])


def test_clutter_among_the_images_is_ignored(tmp_path):
    folder = make_sequence(tmp_path, numbered(3))
    for name in ("._000001.png", "Thumbs.db", "000002.txt"):
        (folder / "img1" / name).write_text("x")
    assert frames_seen(folder, range(3)) == [0, 1, 2]


@pytest.mark.parametrize(("missing", "info"), [(1, True), (3, True), (5, True), (3, False)])
def test_a_missing_image_is_named(tmp_path, missing, info):
    folder = make_sequence(tmp_path, numbered(5), info=info)
    (folder / "img1" / f"{missing:06}.png").unlink()
    with pytest.raises(InputError, match=f"frame {missing} is missing"):
        footage_of(folder)


def test_two_images_of_one_number_are_refused(tmp_path):
    folder = make_sequence(tmp_path, numbered(3))
    cv2.imwrite(str(folder / "img1" / "2.jpg"), numbered(1)[0])
    with pytest.raises(InputError, match="same frame number"):
        footage_of(folder)


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_image_is_named(tmp_path, share):
    folder = make_sequence(tmp_path, [texture()] * 3, names="{}.jpg")
    data = (path := folder / "img1" / "2.jpg").read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=r"2\.jpg: the image cannot be decoded"):
        frames_seen(folder, range(3))


@pytest.mark.parametrize("info", [True, False])
@pytest.mark.parametrize("suffix", [".avi", ".mp4"])
def test_a_truncated_video_is_named(tmp_path, suffix, info):
    folder = make_sequence(tmp_path, [texture(seed=n) for n in range(10)], suffix, info=info)
    data = (path := folder / f"video{suffix}").read_bytes()
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match=rf"video\{suffix}: .*(truncated|complete)"):
        footage_of(folder)


def test_a_video_that_lost_a_frame_in_the_middle_is_refused(tmp_path):
    folder = make_sequence(tmp_path, [texture(seed=n) for n in range(10)], ".avi")
    parts = (path := folder / "video.avi").read_bytes().split(b"\xff\xd8")
    parts[4] = bytes(len(parts[4]) - 40) + parts[4][-40:]
    path.write_bytes(b"\xff\xd8".join(parts))
    with pytest.raises(InputError, match="seqLength is 10"):
        footage_of(folder)


@pytest.mark.parametrize("video", [None, ".avi"])
@pytest.mark.parametrize(
    ("info", "message"), [((4, 64, 48), "has 8 frames"), ((8, 128, 96), "64×48, but seqinfo")]
)
def test_footage_other_than_the_labelled_one_is_refused(tmp_path, video, info, message):
    folder = make_sequence(tmp_path, numbered(8), video)
    write_info(folder, *info)
    with pytest.raises(InputError, match=message):
        footage_of(folder)


def test_labels_at_another_frame_rate_are_refused(tmp_path):
    folder = make_sequence(tmp_path, numbered(12), ".avi", info=False)
    write_rows(folder / "gt/gt.txt", [(f, 1, 5, 5, 9, 9, 1, 1, 1) for f in range(1, 5)])
    with pytest.raises(InputError, match=r"ends at frame 4, but .* has 12 frames"):
        footage_of(folder)


def test_the_next_batch_is_read_during_this_one_and_no_further():
    taken, second_batch_read = [], threading.Event()

    def items():
        for number in range(1000):
            taken.append(number)
            if number == 7:
                second_batch_read.set()
            yield number

    batches = ahead(batched(items(), 4))
    assert next(batches) == [0, 1, 2, 3]
    assert second_batch_read.wait(30)
    assert len(taken) == 8
    assert np.concatenate(list(batches)).tolist() == list(range(4, 1000))


def test_without_display_libraries_the_packages_are_named(tmp_path, motablate, monkeypatch):
    make_sequence(tmp_path, numbered(2))
    monkeypatch.setitem(sys.modules, "cv2", None)
    done = motablate("prepare", "cmc", "--data", tmp_path)
    assert done.code == 2
    assert "libgl1 libglib2.0-0" in done.err


def test_heavy_libraries_load_only_when_pictures_are_read():
    code = (
        "import sys, ablation.complexity.summary, ablation.prepare.jobs;"
        "print({'cv2', 'torch', 'transformers', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
