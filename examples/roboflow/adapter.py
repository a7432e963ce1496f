"""Runs roboflow's ByteTrack from one MOTChallenge file to another. It needs no motablate."""

import argparse

import numpy as np
import supervision
import trackers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("detections")
parser.add_argument("tracks")
parser.add_argument("--frames", type=int, required=True)
parser.add_argument("--frame-rate", type=float, default=30)
parser.add_argument("--limit", type=float, default=0.9, help="The largest 1 - IoU of a match.")
parser.add_argument("--start", type=float, default=0.7, help="The score that starts a track.")
parser.add_argument("--buffer", type=int, default=30, help="Frames that a track may miss.")
args = parser.parse_args()

tracker = trackers.ByteTrackTracker(
    frame_rate=args.frame_rate,
    minimum_iou_threshold=1 - args.limit,
    track_activation_threshold=args.start,
    lost_track_buffer=args.buffer,
)
rows = np.loadtxt(args.detections, delimiter=",", ndmin=2).reshape(-1, 10)
rows = rows[rows[:, 6] >= 0.1]
with open(args.tracks, "w") as out:  # noqa: PTH123
    for frame in range(1, args.frames + 1):
        now = rows[rows[:, 0] == frame]
        xyxy = np.hstack([now[:, 2:4], now[:, 2:4] + now[:, 4:6]])
        given = supervision.Detections(xyxy, confidence=now[:, 6], class_id=now[:, 7].astype(int))
        for (x1, y1, x2, y2), _, score, label, track, _ in tracker.update(given):
            if track >= 0:
                print(frame, track, x1, y1, x2 - x1, y2 - y1, score, label, sep=",", file=out)
