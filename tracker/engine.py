"""Tracking from Python: the memory that the frame step needs, and the whole-sequence call."""

import numpy as np

from tracker import assignment, hooks, overlap
from tracker.boxes import Boxes, Video, frozen
from tracker.config import Config
from tracker.detections import suppress
from tracker.errors import InputError
from tracker.plan import plan
from tracker.plugins import answers
from tracker.records import DETECTION, PROGRESS, TRACK, Pairs
from tracker.step import Inputs, Memory, Outputs, run_frames

MOST_NMS_KEPT = 16  # Thresholds whose result is kept with a sequence; a search may try thousands.
NO_EMBEDDINGS = frozen(np.empty((0, 0)), np.float32)
NO_WARPS = frozen(np.empty((0, 2, 3)), np.float64)


def track(video: Video, config: Config) -> Boxes:
    """Track a whole sequence, online. Post-processing is `tracker.postprocess`."""
    config.require(video.provides() | {"aflink"})
    given = video.detections
    embeddings, warps = NO_EMBEDDINGS, NO_WARPS
    if config.uses_appearance and video.embeddings is not None:
        embeddings = frozen(video.embeddings, np.float32)
        if len(embeddings) != len(given):
            raise ValueError(f"{len(embeddings)} embeddings for {len(given)} detections")
    if method := next((name for name in config.warp_methods() if name in video.warps), None):
        warps = frozen(video.warps[method], np.float64)
        if warps.shape != (given.n_frames, 2, 3):
            raise ValueError(f"warps of shape {warps.shape} for {given.n_frames} frames")

    engine = Engine(config, video.frame_rate, given.most_in_a_frame, embeddings.shape[1])
    known = video.survivors.get(engine.nms)
    survives = np.ones(len(given), np.bool_) if known is None else known
    inputs = Inputs(
        given.offsets, given.xywh, given.scores, given.classes, survives, embeddings, warps
    )
    if known is None:
        engine.mark_survivors(inputs)
        if len(video.survivors) < MOST_NMS_KEPT:
            video.survivors[engine.nms] = survives
    out = engine.run(inputs, new_outputs(given.n_frames, len(given)))
    n = out.offsets[-1]
    return Boxes(out.offsets, out.xywh[:n], out.ids[:n], out.scores[:n], out.classes[:n])


class Engine:
    """One tracker's memory. It grows with the number of tracks alive, and with nothing else."""

    def __init__(self, config: Config, frame_rate: float, most_detections: int, width: int) -> None:
        if config.plugins("command"):
            raise InputError("this tracker is another program, which tracks whole sequences")
        settings, self._passes = plan(config)
        self._settings, self._progress = settings.copy(), np.zeros(1, PROGRESS)
        self._settings["lost_frames"] = config.lost_frames(frame_rate)
        self._slots = config["features.bank_size"] if config["features.update"] == "bank" else 1
        self.nms: float = config["detections.nms"]
        self._plugins = [(each, each.p(values)) for each, values in config.plugins(*hooks.KINDS)]
        self._hooks = np.zeros(len(self._plugins), hooks.HOOK)
        for hook, (plugin, p) in zip(self._hooks, self._plugins, strict=True):
            hook.kind, hook.failed = hooks.KINDS.index(plugin.kind), hooks.ANSWERED
            hook.function, hook.parameters = answers.address_of(plugin), p.ctypes.data
        self._allocate(most_detections, width, 0)

    def _allocate(self, most_detections: int, width: int, n_alive: int) -> None:
        self.most_detections = most_detections
        n_rows = most_detections + 1
        n_tracks = 2 * (n_alive + n_rows)
        n_edges = n_rows * n_tracks  # Address space: only as much is touched as there are edges.
        self._memory = Memory(
            self._settings,
            self._passes,
            self._progress,
            tracks=np.empty(n_tracks, TRACK),
            features=np.zeros((n_tracks, self._slots, width), np.float32),
            detections=np.empty(n_rows, DETECTION),
            cosines=np.empty(n_edges if width else 0, np.float32),
            hooks=self._hooks,
        )
        self._pairs = Pairs(
            tracks=np.empty(n_tracks, np.int32),
            detections=np.empty(n_rows, np.int32),
            reaches=overlap.new_index(n_tracks),
            starts=np.zeros(n_rows, np.int64),
            columns=np.empty(n_edges, np.int32),
            gains=np.empty(n_edges, np.float64),
            work=np.empty(n_tracks, assignment.COLUMN),
            chosen=np.empty(n_rows, np.int64),
            acceptable=np.empty(n_edges, np.bool_),
            questions=np.empty(n_edges, hooks.QUESTION),
        )

    def make_room(self, most_detections: int, width: int) -> None:
        """Enlarge the memory for frames of that many detections, beside the tracks now alive."""
        old, n = self._memory, int(self._progress["n_tracks"][0])
        self._allocate(most_detections, width, n)
        if n:
            self._memory.tracks[:n], self._memory.features[:n] = old.tracks[:n], old.features[:n]

    def mark_survivors(self, given: Inputs) -> None:
        """Clear `given.survives` for the detections that non-maximum suppression drops."""
        if self.nms < 1:
            suppress(*given[:5], self.nms, self._pairs)

    def run(self, given: Inputs, out: Outputs) -> Outputs:
        """Track these frames into `out`, or into a larger copy of it, which is returned."""
        n_frames, done = len(given.offsets) - 1, 0
        while (done := self._run_frames(done, given, out)) < n_frames:
            self.make_room(self.most_detections, self._memory.features.shape[2])
            if self._settings["output_coast_frames"][0]:
                out = _enlarged(out, out.offsets[done] + len(self._memory.tracks))
        return out

    def _run_frames(self, first: int, given: Inputs, out: Outputs) -> int:
        try:
            return run_frames(first, given, self._memory, self._pairs, out)
        except hooks.PluginFailedError:
            at = np.argmax(self._hooks["failed"])
            raise answers.explain(self._plugins[at][0], self._hooks[at]) from None


def new_outputs(n_frames: int, n_rows: int) -> Outputs:
    return Outputs(
        offsets=np.zeros(n_frames + 1, np.int64),
        xywh=np.empty((n_rows, 4)),
        ids=np.empty(n_rows, np.int64),
        scores=np.empty(n_rows),
        classes=np.empty(n_rows, np.int64),
        rows=np.empty(n_rows, np.int32),
    )


def _enlarged(out: Outputs, n_rows: int) -> Outputs:
    if n_rows <= len(out.ids):
        return out
    larger = new_outputs(len(out.offsets) - 1, n_rows + n_rows // 4)
    for old, new in zip(out, larger, strict=True):
        new[: len(old)] = old
    return larger
