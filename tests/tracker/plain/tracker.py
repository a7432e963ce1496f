"""A slow tracker in plain NumPy, written from the papers' formulas to check the compiled one.

It shares no code with `tracker/` and only reads a configuration's values.
"""

import numpy as np

from tests.tracker.plain.costs import GATE_99, cost_matrices, iou, size
from tests.tracker.plain.solvers import ambiguous, solve
from tests.tracker.plain.track import Detection, Track


def plain_track(video, config):
    """Rows of frame, id, x, y, w, h, score, class."""
    tracker, boxes, rows = PlainTracker(config, video.frame_rate), video.detections, []
    corners = np.hstack([boxes.xywh[:, :2], boxes.xywh[:, :2] + boxes.xywh[:, 2:]])
    for frame in range(boxes.n_frames):
        detections = [
            Detection(corners[i], boxes.scores[i], boxes.classes[i], video.embeddings[i] + 0.0)
            for i in range(*boxes.offsets[frame : frame + 2])
        ]
        warps = video.warps.get(config["cmc.method"].replace("auto", "gmc"))
        tracker.step(detections, None if warps is None else warps[frame])
        rows += tracker.output()
    return np.reshape(rows, (-1, 8))


class PlainTracker:
    def __init__(self, config, frame_rate):
        self.config, self.tracks, self.frame, self.started = config, [], -1, 0
        self.within = config["association.classes"] == "within"
        self.top, self.count, self.mean = 0, 0, 0
        self.most_misses = config["lifecycle.lost_frames"]
        if self.most_misses is None:
            self.most_misses = round(config["lifecycle.lost_seconds"] * frame_rate)

    def step(self, detections, warp):
        self.frame += 1
        for track in self.tracks:
            if warp is not None:
                track.warp(warp)
            track.predict()
        self.note_scores([found.score for found in detections])
        left = self.associate(self.usable(detections))
        self.tracks = [t for t in self.tracks if t.unseen <= t.confirmed * self.most_misses]
        self.start(left)
        self.confirm()
        self.end_duplicates()

    def note_scores(self, scores):
        self.top = max([self.top, *scores])
        old = min(self.count, 2000) if self.mean > self.top / 2 else 0
        if better := [score for score in scores if score > self.top / 2]:
            self.count = old + len(better)
            self.mean = (old * self.mean + sum(better)) / self.count

    def threshold(self, key):
        start, usual = self.config["start.score"], self.config["detections.usual_score"]
        if self.mean >= usual or start <= (ceiling := max(self.mean**2 / usual, 0.25)):
            return self.config[key]
        return ceiling if key == "start.score" else ceiling / start * self.config[key]

    def overlap(self, a, b):
        return iou(a.box, b.box) if a.label == b.label or not self.within else 0

    def usable(self, detections):
        config, kept = self.config, []
        for found in sorted(detections, key=lambda found: -found.score):
            rivals = [other for other in kept if other.label == found.label]
            if all(iou(found.box, other.box) <= config["detections.nms"] for other in rivals):
                kept.append(found)
        kept = [d for d in detections if d in kept and d.score > self.threshold("detections.floor")]
        if self.tracks:
            self.boost(kept)
        for found in kept:
            found.high_above = self.threshold("detections.high")
            found.high = found.score > found.high_above
        return kept

    def boost(self, detections):
        config, high = self.config, self.threshold("detections.high")
        for found in detections if config["dlo.enabled"] else []:
            best = max(self.overlap(track, found) for track in self.tracks)
            found.score = max(found.score, config["dlo.beta"] * best)
        far = [
            found
            for found in (detections if config["duo.enabled"] else [])
            if found.score <= high
            and all(t.filter.diagonal_mahalanobis(found.box) > GATE_99 for t in self.tracks)
        ]
        for found in [
            a for a in far if not any(iou(a.box, b.box) > 0.3 and b.score > a.score for b in far)
        ]:
            found.score = min(high + 1e-4, 1)

    def associate(self, left):
        passes = iter(self.config.passes)
        for first in passes:
            joined = [first, next(passes)] if first["joins_next"] else [first]
            tracks = [t for t in self.tracks if t.unseen and t.group in first["tracks"]]
            levels = {}
            for track in sorted(tracks, key=lambda track: track.unseen):
                levels.setdefault(first["solver"] == "cascade" and track.unseen, []).append(track)
            for level in levels.values():
                self.assign(level, left, joined)
        return left

    def assign(self, tracks, left, joined):
        first, columns, matrices = joined[0], [], []
        for each in joined:
            if detections := [found for found in left if takes_part(found, each)]:
                scale = first["limit"] / each["limit"] if each is not first else 1
                matrices.append(
                    np.array(cost_matrices(tracks, detections, each, self.within)) * scale
                )
                columns += [(found, each) for found in detections]
        if not columns:
            return
        costs, base = np.concatenate(matrices, axis=2)
        pairs = solve(costs, base, first)
        doubtful = ambiguous(costs, base, pairs, first)
        for row, column in pairs:
            found, each = columns[column]
            left.remove(found)
            if (row, column) not in doubtful:
                tracks[row].take(found, each["updates_features"])

    def start(self, detections):
        """As in ByteTrack, a detection that an unconfirmed track could not take starts none."""
        config = self.config
        passes = [each for each in config.passes if "unconfirmed" in each["tracks"]]
        taken = [track for track in self.tracks if config["oai.enabled"] and not track.unseen]
        for found in sorted(detections, key=lambda found: -found.score):
            if (
                found.score > self.threshold("start.score")
                and (not passes or any(in_group(found, each) for each in passes))
                and all(self.overlap(found, other) <= config["oai.max_iou"] for other in taken)
            ):
                self.started += 1
                self.tracks.append(Track(config, found, self.started))
                taken += [found] * (config["oai.enabled"] and config["oai.among_new"])

    def confirm(self):
        config = self.config
        for track in self.tracks:
            track.confirmed |= bool(
                len(track.scores) >= config["lifecycle.confirm_hits"]
                or track.last.score > config["lifecycle.confirm_score"]
                or (self.frame == 0 and config["lifecycle.confirm_first_frame"])
            )

    def end_duplicates(self):
        ended = [
            lost if max(seen.observed) > max(lost.observed) else seen
            for seen in self.tracks
            for lost in self.tracks
            if lost.unseen and not seen.unseen
            if self.overlap(seen, lost) > self.config["lifecycle.duplicate_iou"]
        ]
        self.tracks = [track for track in self.tracks if track not in ended]

    def output(self):
        config, streak = self.config, self.config["output.min_streak"]
        for track in self.tracks:
            if track.unseen:
                box, due = (
                    track.box,
                    track.written and track.unseen <= config["output.coast_frames"],
                )
            else:
                box = track.box + config["output.detection_weight"] * (track.last.box - track.box)
                shown = track.confirmed or config["output.unconfirmed"]
                due = shown and (track.streak >= streak or self.frame < streak)
            w, h = size(box)
            written, most = size(box).round(2), config["output.max_aspect"]
            too_wide = most is not None and written[0] > most * written[1]
            if due and written.prod() > config["output.min_area"] and not too_wide:
                track.written = True
                yield self.frame, track.identity, *box[:2], w, h, track.last.score, track.label


def in_group(found, each):
    return {"all": True, "high": found.high, "low": not found.high}[each["detections"]]


def takes_part(found, each):
    return in_group(found, each) and found.score > each["above"]
