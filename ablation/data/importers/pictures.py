"""Gives an imported sequence exactly the pictures that were labelled."""

import shutil
from pathlib import Path

from ablation.data.seqinfo import SeqInfo
from ablation.files import write_file
from ablation.prepare.footage import Footage
from ablation.prepare.libraries import opencv
from tracker.errors import InputError

JPEG_QUALITY = 95


def probe(video: Path) -> SeqInfo:
    """What the video's own header says."""
    cv2 = opencv()
    capture = cv2.VideoCapture(str(video.resolve()))
    if not (video.is_file() and capture.isOpened()):
        raise InputError(f"{video}: not a video that can be decoded")
    size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return SeqInfo(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), capture.get(cv2.CAP_PROP_FPS), size)


def take_pictures(video: Path, span: range, size: tuple[int, int] | None, folder: Path) -> None:
    """Copy the video if all of it was labelled; else write its frames `span`, from 1, to img1/."""
    info = probe(video)
    assert info.image_size and info.length is not None
    width, height = size or info.image_size
    if info.image_size not in ((width, height), (2 * width, height)):  # Or side-by-side stereo.
        raise InputError(
            "{} is {}×{}, but {}×{} was labelled".format(video, *info.image_size, width, height)
        )
    if span[0] < 1:
        raise InputError(f"--video-offset puts the first labelled frame before {video} begins")
    if span == range(1, info.length + 1) and width == info.image_size[0]:
        shutil.copyfile(video, folder / f"video{video.suffix.lower()}")
        return
    cv2, footage = opencv(), Footage(video, (), info.length, info.image_size)
    for number, picture in enumerate(footage.read(frame - 1 for frame in span), 1):
        jpeg = cv2.imencode(".jpg", picture[:, :width], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        write_file(folder / "img1" / f"{number:06d}.jpg", jpeg.tobytes())
