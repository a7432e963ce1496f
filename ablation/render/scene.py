"""What is drawn on each frame: tracks and, against ground truth, the errors that CLEAR counts."""

from dataclasses import dataclass

import numpy as np

from ablation.data.sequence import Sequence
from ablation.prepare.libraries import opencv
from ablation.scoring.rules import scored_rows
from ablation.scoring.scorer import find_matches
from tracker.boxes import Array, Boxes

Colour = tuple[int, int, int]  # blue, green, red

MISS, FALSE, SWITCH = (0, 215, 255), (40, 40, 235), (255, 60, 255)
IGNORED, WHITE, BLACK = (150, 150, 150), (255, 255, 255), (0, 0, 0)
# Greens and blues only, so that no track is mistaken for an error.
TRACK_COLOURS = (
    (80, 220, 80), (255, 170, 40), (230, 230, 60), (190, 255, 190), (255, 120, 90), (140, 180, 20),
    (255, 220, 180),
)  # fmt: skip
BAR_HEIGHT = 26
TEXT_SCALE = 0.45


@dataclass(frozen=True, eq=False)
class Errors:
    missed: Boxes
    false: Array  # for each track row
    forgiven: Array  # for each track row: on a distractor, so neither right nor wrong
    switches: Array  # rows (frame, track id, the id that the object had before), in frame order


def find_errors(truth: Boxes, tracks: Boxes, rules: str) -> Errors:
    matches = find_matches(truth, tracks, rules)
    missed, false = scored_rows(truth, rules).copy(), ~matches.forgiven
    missed[matches.truth_rows], false[matches.track_rows] = False, False
    rows = matches.track_rows[matches.switched]
    before = matches.track_rows[matches.previous[matches.switched]]
    switches = np.column_stack([tracks.frames[rows], tracks.ids[rows], tracks.ids[before]])
    return Errors(truth.where(missed), false, matches.forgiven, switches)


@dataclass(frozen=True, eq=False)
class Scene:
    sequence: Sequence
    tracks: Boxes
    errors: Errors | None
    title: str

    def draw(self, picture: Array, frame: int, scale: float) -> Array:
        """The picture, which is `scale` times the footage, with its boxes and a bar above."""
        rows = range(*self.tracks.offsets[frame : frame + 2])
        marks = [self._track_mark(row, frame) for row in rows]
        legend = [(f"frame {frame + self.sequence.first_frame}", WHITE)]
        if errors := self.errors:
            missed = errors.missed.xywh[slice(*errors.missed.offsets[frame : frame + 2])]
            marks += [(xywh, "miss", MISS, 2) for xywh in missed]
            legend += [
                (f"missed {len(missed)}", MISS),
                (f"false {errors.false[rows.start : rows.stop].sum()}", FALSE),
                (f"switches so far {(errors.switches[:, 0] <= frame).sum()}", SWITCH),
            ]
        cv2 = opencv()
        for xywh, label, colour, thickness in sorted(marks, key=lambda mark: mark[3]):
            x1, y1, x2, y2 = np.rint(np.append(xywh[:2], xywh[:2] + xywh[2:]) * scale).astype(int)
            cv2.rectangle(picture, (x1, y1), (x2, y2), colour, thickness)
            if x2 >= 0 and y2 >= 0:
                # A miss often lies on another object's track, whose label it must not hide.
                y = min(y2, len(picture)) - 4 if colour == MISS else max(y1 - 4, 12)
                _write(picture, label, max(x1, 0), y, BLACK, colour)
        bar, x = np.zeros((BAR_HEIGHT, *picture.shape[1:]), np.uint8), 6
        for text, colour in [*legend, (self.title, WHITE)]:
            x += _write(bar, text, x, BAR_HEIGHT - 9, colour, BLACK) + 16
        return np.vstack([bar, picture])

    def _track_mark(self, row: int, frame: int) -> tuple[Array, str, Colour, int]:
        """Box, label, colour and line width. A switch stays marked for a second, to be seen."""
        xywh, track = self.tracks.xywh[row], self.tracks.ids[row]
        if errors := self.errors:
            if errors.false[row]:
                return xywh, f"{track} false", FALSE, 2
            if errors.forgiven[row]:
                return xywh, str(track), IGNORED, 1
            second = (frame - self.sequence.video.frame_rate, frame)
            recent = errors.switches[slice(*errors.switches[:, 0].searchsorted(second, "right"))]
            if len(before := recent[recent[:, 1] == track, 2]):
                return xywh, f"{track} was {before[-1]}", SWITCH, 3
        return xywh, str(track), TRACK_COLOURS[track % len(TRACK_COLOURS)], 2


def _write(picture: Array, text: str, x: int, y: int, ink: Colour, paper: Colour) -> int:
    """Write on a filled label; return its width."""
    cv2 = opencv()
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, TEXT_SCALE, 1)
    cv2.rectangle(picture, (x - 1, y - height - 1), (x + width + 2, y + 3), paper, cv2.FILLED)
    cv2.putText(
        picture, text, (x + 1, y), cv2.FONT_HERSHEY_SIMPLEX, TEXT_SCALE, ink, 1, cv2.LINE_AA
    )
    return int(width)
