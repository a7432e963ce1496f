"""The textbook Kalman filter, with dense matrices, for each state as its paper gives it."""

import numpy as np

POSITION, VELOCITY = 1 / 20, 1 / 160
F = np.eye(8) + np.eye(8, k=4)
H = np.eye(4, 8)


def measurement(state, box):
    (cx, cy), (w, h) = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    if state == "xbwh":
        return np.array([cx, box[3], w, h])
    size = {"xysr": (w * h, w / h), "xyah": (w / h, h), "xywh": (w, h), "xyhr": (h, w / h)}
    return np.array([cx, cy, *size[state]])


def box_of(state, x):
    a, b = np.maximum(x[2:4], 0)
    if state == "xbwh":
        return np.array([x[0] - a / 2, x[1] - b, x[0] + a / 2, x[1]])
    if state == "xysr":
        size = np.sqrt(a * b), np.sqrt(a / b) if b else 0
    else:
        size = {"xyah": (a * b, b), "xywh": (a, b), "xyhr": (a * b, a)}[state]
    return np.r_[x[:2] - np.divide(size, 2), x[:2] + np.divide(size, 2)]


def variances(state, x):
    """The diagonals of P0, Q and R. SORT's ratio has no velocity, so that one has no variance."""
    if state == "xysr":
        return [10] * 4 + [1e4] * 3 + [0], [1] * 4 + [0.01, 0.01, 1e-4, 0], [1, 1, 10, 10]
    if state == "xyhr":
        return [10] * 4 + [1e4] * 4, [1] * 4 + [0.01] * 4, [1, 1, 10, 0.01]
    u = x[[3, 3, 3, 3]] if state == "xyah" else x[[2, 3, 2, 3]]
    p, v = POSITION * u, VELOCITY * u
    start, process, measured = np.r_[2 * p, 10 * v], np.r_[p, v], p
    if state == "xyah":
        start[[2, 6]] = process[[2, 6]] = 0.01, 1e-5
        measured[2] = 0.1
    return start**2, process**2, measured**2


class Filter:
    def __init__(self, config, box):
        self.config, self.state = config, config["kalman.state"]
        self.x = np.r_[measurement(self.state, box), np.zeros(4)]
        self.P = np.diag(variances(self.state, self.x)[0]).astype(float)

    @property
    def box(self):
        return box_of(self.state, self.x)

    def slow_down(self):
        """What a lost track undergoes before each prediction."""
        height = {"xysr": 6, "xyah": 7, "xywh": 7, "xyhr": 6, "xbwh": 7}[self.state]
        self.x[{"none": [], "h": [height], "wh": [6, 7]}[self.config["kalman.freeze_lost"]]] = 0
        self.x[4:] *= self.config["kalman.lost_damping"]

    def predict(self):
        if self.state == "xysr" and self.x[2] + self.x[6] <= 0:
            self.x[6] = 0
        parts = ("centre", "size", "centre_velocity", "size_velocity")
        factors = np.repeat([self.config[f"kalman.{part}_noise"] for part in parts], 2)
        factors[1] *= self.config["kalman.vertical_noise"]
        factors[5] *= self.config["kalman.vertical_velocity_noise"]
        Q = np.diag(variances(self.state, self.x)[1] * factors**2)
        self.x, self.P = F @ self.x, F @ self.P @ F.T + Q

    def innovation(self, box, noise=1.0):
        S = H @ self.P @ H.T + noise * np.diag(variances(self.state, self.x)[2])
        return measurement(self.state, box) - H @ self.x, S

    def update(self, box, pull=1.0, noise=1.0):
        y, S = self.innovation(box, noise)
        K = self.P @ H.T @ np.linalg.inv(S)
        self.x, self.P = self.x + K @ (pull * y), self.P - K @ S @ K.T

    def mahalanobis(self, box):
        y, S = self.innovation(box)
        return y @ np.linalg.solve(S, y)

    def diagonal_mahalanobis(self, box):
        """BoostTrack's, which leaves out R and the covariances."""
        return np.sum((measurement(self.state, box) - H @ self.x) ** 2 / np.diag(self.P)[:4])

    def warp(self, warp):
        M, t = warp[:, :2], warp[:, 2]
        if self.state in ("xyah", "xyhr"):
            if (box := warped(self.box, warp))[3] > box[1]:
                self.x[:4] = measurement(self.state, box)
            return
        B = np.kron(np.eye(4), M)
        if self.state == "xysr":
            B[2:4, 2:4] = B[6:, 6:] = np.eye(2)
        self.x, self.P = B @ self.x + np.r_[t, np.zeros(6)], B @ self.P @ B.T


class ScoreFilter:
    """Hybrid-SORT's, on a track's score."""

    def __init__(self, score):
        self.x, self.P = np.array([score, 0.0]), np.diag([10, 1e4])

    def predict(self):
        step = np.array([[1, 1], [0, 1]])
        self.x, self.P = step @ self.x, step @ self.P @ step.T + np.diag([1, 1e-4])

    def update(self, score):
        gain = self.P[:, 0] / (self.P[0, 0] + 10)
        self.x, self.P = self.x + gain * (score - self.x[0]), self.P - np.outer(gain, self.P[0])


def warped(box, warp):
    return (box.reshape(2, 2) @ warp[:, :2].T + warp[:, 2]).ravel()
