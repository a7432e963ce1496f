"""One track, as an object that keeps its whole history."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from tests.tracker.plain.costs import CORNERS, centre, unit
from tests.tracker.plain.kalman import Filter, ScoreFilter, warped


@dataclass(eq=False)
class Detection:
    box: np.ndarray
    score: float
    label: int
    embedding: np.ndarray
    high: bool = False
    high_above: float = 0.0


def snapshot(kalman):
    twin = copy(kalman)
    twin.x, twin.P = kalman.x.copy(), kalman.P.copy()
    return twin


class Track:
    def __init__(self, config, found, identity):
        self.config, self.identity, self.last = config, identity, found
        self.filter = Filter(config, found.box)
        self.age = self.unseen = self.streak = 0  # Ages count frames since its birth.
        self.confirmed = self.written = False
        self.observed = {0: found.box}  # By age.
        self.scores, self.bottom = [found.score], found.box[3]
        self.past = [snapshot(self.filter) for _ in range(3)]
        self.at_first_miss, self.score_filter = None, ScoreFilter(found.score)
        self.direction, self.corner_directions = np.zeros(2), np.zeros((4, 2))
        self.bank = [found.embedding]

    @property
    def box(self):
        return self.filter.box

    @property
    def label(self):
        return self.last.label

    @property
    def group(self):
        """As it stands during this frame's association."""
        return "unconfirmed" if not self.confirmed else "lost" if self.unseen > 1 else "confirmed"

    def warp(self, warp):
        self.bottom = warp[1] @ [self.filter.x[0], self.bottom, 1]
        for kalman in filter(None, [self.filter, self.at_first_miss, *self.past]):
            kalman.warp(warp)
        self.observed = {age: warped(box, warp) for age, box in self.observed.items()}

    def predict(self):
        self.score_filter.predict()
        for kalman in (self.filter, *self.past):
            if self.unseen:
                kalman.slow_down()
            kalman.predict()
        if not self.unseen:
            self.at_first_miss = snapshot(self.filter)
        self.age, self.unseen = self.age + 1, self.unseen + 1

    def boxes(self, kind):
        if kind == "past":
            return [kalman.box for kalman in self.past]
        return [self.filter.box if kind == "predicted" else self.latest()]

    def latest(self):
        return self.observed[max(self.observed)]

    def recent(self):
        """Its observations of 3, 2 and 1 frames ago; failing all, the latest."""
        ages = [self.age - back for back in (3, 2, 1)]
        return [self.observed[age] for age in ages if age in self.observed] or [self.latest()]

    def anchor(self):
        return self.recent()[0]

    def confidence(self):
        return 0.9 ** (7 - self.age if self.age < 7 else self.unseen - 1)

    def expected_score(self, group, filtered=False):
        high = self.config["detections.high"]
        steady = self.unseen == 1 and self.age - 2 in self.observed
        expected = 2 * self.scores[-1] - self.scores[-2] if steady else self.scores[-1]
        expected = self.score_filter.x[0] if filtered else expected
        return np.clip(expected, *{"all": (0, 1), "high": (high, 1), "low": (0, high)}[group])

    def cosine(self, found):
        return max(embedding @ found.embedding for embedding in self.bank)

    def take(self, found, updates_features):
        self.filter_in(found)
        self.direction = unit(centre(found.box) - centre(self.anchor()))
        self.corner_directions = [
            sum(unit(found.box[c] - box[c]) for box in self.recent()) for c in CORNERS
        ]
        if updates_features:
            self.remember(found)
        self.observed[self.age], self.last = found.box, found
        self.scores.append(found.score)
        self.score_filter.update(found.score)
        weight = 0.2 * found.score**2
        self.bottom = (1 - weight) * self.bottom + weight * found.box[3]
        self.past = [*self.past[-2:], snapshot(self.filter)]
        self.streak = self.streak + 1 if self.unseen == 1 else 1
        self.unseen = 0

    def filter_in(self, found):
        config, score = self.config, found.score
        if config["oru.enabled"] and self.unseen > 1:
            self.filter = snapshot(self.at_first_miss)
            for box in np.linspace(self.latest(), found.box, self.unseen + 1)[1:-1]:
                self.filter.update(box)
                self.filter.predict()
            if config["oru.twice"]:
                self.filter.update(found.box)
        pull = score if config["cwku.enabled"] and score < config["cwku.threshold"] else 1
        noise = config["nsa.scale"] * (1 - score) ** config["nsa.power"]
        self.filter.update(found.box, pull, max(noise, 1e-6) if config["nsa.enabled"] else 1)

    def remember(self, found):
        config = self.config
        if config["features.update"] == "bank":
            self.bank = [*self.bank, found.embedding][-config["features.bank_size"] :]
            return
        keep = config["features.momentum"]
        if config["features.update"] == "dynamic":
            least, high = config["features.least_momentum"], found.high_above
            keep = 1 - (1 - least) * (found.score - high) / (1 - high) if found.score > high else 1
        mixed = keep * self.bank[0] + (1 - keep) * found.embedding
        self.bank = [mixed / (np.linalg.norm(mixed) or 1)]
