"""The work of a trial, as any worker does it: track, post-process, score."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import xxhash

from ablation.data.sequence import Dataset, Sequence
from ablation.scoring.counts import Counts
from ablation.scoring.oracle import trackeval_counts
from ablation.scoring.rules import View
from ablation.scoring.scorer import Scorer
from ablation.trials.jitter import JitteredVideos
from ablation.trials.outcome import Outcome
from ablation.trials.outside import online_tracks
from ablation.trials.trial import Trial
from tracker.boxes import Array, Boxes, Video
from tracker.config import Config
from tracker.errors import InputError
from tracker.postprocess import postprocess

SCORERS = ("compiled", "trackeval")

Score = Callable[[Boxes, bool], Counts]


class Request(NamedTuple):
    config: Config
    full: bool
    view: View


class Job(NamedTuple):
    """One tracking run, and the trials (by key) that differ only in what follows it."""

    dataset: Dataset
    jitter: int
    online: Config
    trials: dict[str, Request]


def jobs_of(trials: Mapping[str, Trial]) -> list[Job]:
    """Jobs on the same detections come together, so that a jittered copy is made once."""
    groups: dict[tuple[Dataset, int], dict[str, Job]] = {}
    for key, trial in trials.items():
        online = trial.config.online()
        jobs = groups.setdefault((trial.dataset, trial.jitter), {})
        job = jobs.setdefault(online.key, Job(trial.dataset, trial.jitter, online, {}))
        job.trials[key] = Request(trial.config, trial.full, trial.view)
    return [job for jobs in groups.values() for job in jobs.values()]


@dataclass
class _Tally:
    """An outcome in the making."""

    vectors: list[Array] = field(default_factory=list)
    tracks: xxhash.xxh3_64 = field(default_factory=xxhash.xxh3_64)
    seconds: float = 0.0
    error: Exception | None = None

    def add(self, tracks: Boxes, counts: Counts) -> None:
        self.vectors.append(counts.vector)
        for column in (tracks.offsets, tracks.xywh, tracks.ids, tracks.classes):
            self.tracks.update(column.ravel().data)

    def outcome(self, key: str) -> Outcome:
        if self.error is not None:
            return Outcome.failure(key, self.error)
        return Outcome(key, np.array(self.vectors), self.tracks.hexdigest(), self.seconds)


class Evaluator:
    """Keeps what depends on the data alone. Any number of threads may use it at once."""

    def __init__(self, scorer: str) -> None:
        self._scorer = scorer
        self._videos = JitteredVideos()
        self._scores: WeakKeyDictionary[Sequence, dict[tuple[str, View], Score]]
        self._scores = WeakKeyDictionary()
        self._lock = threading.Lock()
        self._abandoned = False

    def run(self, batch: list[Job]) -> list[Outcome]:
        """The outcomes of every job's trials, in order. A trial that raises gives a failure."""
        outcomes = []
        for job in batch:
            tallies = {key: _Tally() for key in job.trials}
            for sequence in job.dataset.sequences:
                if self._abandoned:
                    return []
                self._run_sequence(job, sequence, tallies)
            outcomes += [tally.outcome(key) for key, tally in tallies.items()]
        return outcomes

    def abandon(self) -> None:
        """Make the running batches give up after the sequence in hand."""
        self._abandoned = True

    def _run_sequence(self, job: Job, sequence: Sequence, tallies: dict[str, _Tally]) -> None:
        run = _Run(sequence, self._videos.get(sequence, job.jitter), job.online)
        for key, (config, full, view) in job.trials.items():
            if (tally := tallies[key]).error is not None:
                continue
            score = self._score(sequence, job.dataset.rules, view)
            start = perf_counter()
            try:
                tracks = run.finished(config)
                tally.add(tracks, score(tracks, full))
            except Exception as error:  # A plug-in or an odd setting must not end the night's work.
                tally.error = error
            tally.seconds += perf_counter() - start

    def _score(self, sequence: Sequence, rules: str, view: View) -> Score:
        if sequence.truth is None:
            raise InputError(f"{sequence.name} has no ground truth, so it cannot be scored")
        with self._lock:
            prepared = self._scores.setdefault(sequence, {})
            if (rules, view) not in prepared:
                prepared[rules, view] = (
                    Scorer(sequence.truth, rules, view).score
                    if self._scorer == "compiled"
                    else partial(_by_trackeval, sequence.truth, rules, view)
                )
            return prepared[rules, view]


class _Run:
    """One video tracked once, and linked once for each way of linking, when first asked for."""

    def __init__(self, sequence: Sequence, video: Video, online: Config) -> None:
        self._sequence, self._video, self._online = sequence, video, online
        self._tracks: dict[str, Boxes] = {}

    def finished(self, config: Config) -> Boxes:
        if not self._tracks:
            self._tracks[self._online.key] = online_tracks(
                self._sequence, self._video, self._online
            )
        online = self._tracks[self._online.key]
        if config.key == self._online.key:
            return online
        link = {name: v for name, v in config.parts["post"].items() if name.startswith("link")}
        linking = self._online.replace({"post": link})
        if linking.key not in self._tracks:
            self._tracks[linking.key] = postprocess(online, linking, self._video)
        rest = config.replace({"post.link": "none"})
        return postprocess(self._tracks[linking.key], rest, self._video)


def _by_trackeval(truth: Boxes, rules: str, view: View, tracks: Boxes, full: bool) -> Counts:
    return trackeval_counts(truth, tracks, rules, view, full)
