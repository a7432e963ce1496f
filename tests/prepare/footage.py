"""Small sequences whose every frame is known."""

import cv2
import numpy as np


def make_sequence(root, pictures, video=None, names="{:06}.png", start=1, info=True):
    """Write `root/own/clip`, as images or as a video with this suffix."""
    folder = root / "own" / "clip"
    folder.mkdir(parents=True)
    height, width = pictures[0].shape[:2]
    if video:
        codec = cv2.VideoWriter_fourcc(*{".avi": "MJPG", ".mp4": "mp4v"}[video])
        writer = cv2.VideoWriter(str(folder / f"video{video}"), codec, 10, (width, height))
        for picture in pictures:
            writer.write(picture)
        writer.release()
    else:
        (folder / "img1").mkdir()
        for number, picture in enumerate(pictures, start):
            cv2.imwrite(str(folder / "img1" / names.format(number)), picture)
    if info:
        write_info(folder, len(pictures), width, height)
    return folder


def write_info(folder, length, width, height):
    text = f"[Sequence]\nframeRate=10\nseqLength={length}\nimWidth={width}\nimHeight={height}\n"
    (folder / "seqinfo.ini").write_text(text)


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def numbered(count):
    """Frame f, from 0, is a plain grey of 10·f."""
    return [np.full((48, 64, 3), 10 * frame, np.uint8) for frame in range(count)]


def texture(width=480, height=240, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
