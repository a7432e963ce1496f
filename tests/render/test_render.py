import re
import shutil
import subprocess

import av
import numpy as np
import pytest

from ablation.data.load import load_dataset
from ablation.data.mot_text import read_results
from ablation.render import scene
from ablation.scoring.oracle import trackeval_counts
from tests.prepare.footage import make_sequence, write_info, write_rows

TRUTH = [(f, k, x, 100, 80, 160, 1, 1, 1) for f in range(1, 7) for k, x in ((1, 40), (2, 240))]
# Object 1 is tracked throughout. Object 2 is missed on frame 3, and then has another id.
TRACKS = [
    *((f, 1, 40, 100, 80, 160, 1) for f in range(1, 7)),
    *((f, 2 if f < 3 else 3, 240, 100, 80, 160, 1) for f in (1, 2, 4, 5, 6)),
    (2, 9, 440, 100, 80, 160, 1),
]


@pytest.fixture
def clip(tmp_path):
    """Frame f, from 1, is a plain grey of 20·f."""
    pictures = [np.full((361, 640, 3), 20 * f, np.uint8) for f in range(1, 7)]
    folder = make_sequence(tmp_path / "data", pictures)
    write_rows(folder / "gt/gt.txt", TRUTH)
    write_rows(tmp_path / "results/clip.txt", TRACKS)
    return folder


@pytest.fixture
def render(tmp_path, motablate, clip):
    paths = (tmp_path / "results", "--data", tmp_path / "data", "--out", tmp_path / "out")
    return lambda *options: motablate("render", *paths, *options)


def decoded(path):
    with av.open(str(path)) as video:
        return [f.to_ndarray(format="bgr24")[scene.BAR_HEIGHT :] for f in video.decode(video=0)]


def marks(picture):
    """What the left edge of a box at each of the three places looks like."""
    colours = {"miss": scene.MISS, "false": scene.FALSE, "switch": scene.SWITCH}
    named = [*colours.items(), *(("track", each) for each in scene.TRACK_COLOURS)]
    named.append(("", picture[330, 600]))
    pixels = picture[180, [40, 240, 440]].astype(int)
    return [min(named, key=lambda each: np.abs(pixel - each[1]).sum())[0] for pixel in pixels]


def test_errors_are_marked_on_their_own_frames(tmp_path, render):
    assert render().code == 0
    pictures = decoded(tmp_path / "out/clip.mp4")
    assert [round(picture[330, 600].mean() / 20) for picture in pictures] == [1, 2, 3, 4, 5, 6]
    assert [marks(picture) for picture in pictures[:4]] == [
        ["track", "track", ""],
        ["track", "track", "false"],
        ["track", "miss", ""],
        ["track", "switch", ""],
    ]


@pytest.mark.parametrize(
    ("options", "name", "greys", "first_marks"),
    [
        (("--frames", "3-4"), "clip-3-4", [3, 4], ["track", "miss", ""]),
        (("--split", "half"), "clip", [5, 6], ["track", "track", ""]),
        (("--no-errors", "--frames", "2-2"), "clip-2-2", [2], ["track"] * 3),
    ],
)
def test_part_of_a_sequence_keeps_its_pictures(tmp_path, render, options, name, greys, first_marks):
    render(*options)
    pictures = decoded(tmp_path / f"out/{name}.mp4")
    assert [round(picture[330, 600].mean() / 20) for picture in pictures] == greys
    assert marks(pictures[0]) == first_marks


@pytest.mark.parametrize("sized", [True, False])
def test_tracks_alone_go_on_a_plain_background(tmp_path, render, clip, sized):
    shutil.rmtree(clip / "img1"), shutil.rmtree(clip / "gt")
    if not sized:
        write_info(clip, 6, "", "")
    assert "plain background" in render().out
    pictures = decoded(tmp_path / "out/clip.mp4")
    assert len(pictures) == 6
    assert not sized or marks(pictures[1]) == ["track"] * 3


def test_bad_input_writes_nothing(tmp_path, render):
    assert "within clip's 1-6" in render("--frames", "7-9").err
    assert not (tmp_path / "out").exists()
    write_rows(tmp_path / "out/clip.mp4", [["my own film"]])
    assert render().code == 2
    assert (tmp_path / "out/clip.mp4").read_text() == "my own film\n"


def test_the_marks_add_up_to_trackevals_counts(shared_data):
    [sequence] = load_dataset(
        shared_data, "MOT17", sequences="MOT17-02", detections=False
    ).sequences
    tracks = read_results(shared_data / "results/MOT17/mpntrack/MOT17-02.txt", sequence)
    errors = scene.find_errors(sequence.truth, tracks, "MOT17")
    expected = trackeval_counts(sequence.truth, tracks, "MOT17").metrics()
    found = len(errors.missed), errors.false.sum(), len(errors.switches)
    assert found == (expected["CLR_FN"], expected["CLR_FP"], expected["IDSW"])
    assert errors.forgiven.any()


PAGE = """<video src="out/clip.mp4" muted autoplay></video><script>
const video = document.querySelector("video");
video.onerror = () => { console.log("RESULT error"); window.close(); };
video.onended = () => {
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
  canvas.drawImage(video, 0, 0);
  const grey = Math.round(canvas.getImageData(600, 330, 1, 1).data[1] / 20);
  console.log(`RESULT ${video.videoWidth} ${video.duration.toFixed(1)} ${grey}`);
  window.close();
};</script>"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_plays_it_to_the_last_frame(tmp_path, render):
    render()
    (tmp_path / "page.html").write_text(PAGE)
    command = [
        "chromium", "--headless", "--no-sandbox", "--enable-logging=stderr",
        "--allow-file-access-from-files", "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "page.html").as_uri(),
    ]  # fmt: skip
    log = subprocess.run(command, capture_output=True, text=True, timeout=120).stderr
    assert re.findall(r"RESULT ([\w. ]+)", log) == ["640 0.6 6"]
