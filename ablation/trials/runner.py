"""Runs trials: each one once, in parallel, and none that is already stored."""

import gc
import itertools
import signal
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import NoReturn, Self

from ablation.data.sequence import Dataset
from ablation.trials.evaluator import SCORERS, Job, jobs_of
from ablation.trials.keys import Keys
from ablation.trials.machine import available_cpus
from ablation.trials.memory import SAVE_SECONDS, Memory
from ablation.trials.outcome import Outcome
from ablation.trials.pool import Pool, Threads, WorkerDied
from ablation.trials.trial import Trial
from tracker.errors import unknown

WINDOW = 4096  # Trials that `stream` holds at once.
SAMPLES = 4  # Trials of each dataset that `estimate` times.
OBJECTS_PER_COLLECTION = 10**6  # At Python's 700, collecting doubles the cost of a stored trial.
OUT_OF_TIME = 75  # EX_TEMPFAIL of sysexits.h: "try again".


class Stopped(BaseException):
    """The job was told to stop. Like KeyboardInterrupt, it is no failure of a trial."""

    def __init__(self, cause: str, exit_code: int) -> None:
        super().__init__(cause)
        self.exit_code = exit_code


class Runner:
    """A context manager; however it is left, finished trials are saved.

    `progress` is told how many more trials were run, and how many reused.
    """

    def __init__(
        self,
        folder: Path | None = None,
        *,
        workers: int | None = None,
        fresh: bool = False,
        scorer: str = "compiled",
        scheduler: str | None = None,
        time_limit: float | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        if scorer not in SCORERS:
            raise unknown("scorer", scorer, SCORERS)
        self.workers = workers or available_cpus()
        self.ran = 0
        self.reused = 0
        self.key = Keys(scorer).of
        self._folder, self._scorer, self._scheduler = folder, scorer, scheduler
        self._deadline = time.monotonic() + (time_limit or float("inf"))
        self._progress = progress or (lambda ran, reused: None)
        self._memory = Memory(folder, fresh)
        self._job_seconds: dict[str, float] = {}  # By dataset, as last measured.

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _stop))
            stack.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(OBJECTS_PER_COLLECTION)
            self._pool = self._open_pool()
            stack.callback(self._pool.close)
            stack.callback(self._memory.save)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def failures(self) -> dict[str, str]:
        """The cause of each trial that has failed, by its key."""
        return {key: str(outcome.error) for key, outcome in self._memory.failed.items()}

    def run(self, trials: Iterable[Trial]) -> list[Outcome]:
        """One outcome for each trial, in their order."""
        keyed = [(self.key(trial), trial) for trial in trials]
        distinct = dict(keyed)
        known = self._memory.recall(distinct)
        new = {key: trial for key, trial in distinct.items() if key not in known}
        self._count(0, len(keyed) - len(new))
        for outcomes in self._execute(jobs_of(new)):
            for outcome in outcomes:
                known[outcome.key] = outcome
                self._memory.add(outcome)
            self._count(len(outcomes), 0)
            self._memory.save_if_due()
        return [known[key] for key, _ in keyed]

    def stream(self, trials: Iterable[Trial]) -> Iterator[Outcome]:
        """Like `run`, in bounded memory however many trials there are."""
        for window in _windows(trials):
            yield from self.run(window)

    def missing(self, trials: Iterable[Trial]) -> list[Trial]:
        """The distinct trials that `run` would have to run. Nothing is written."""
        return [trial for new in self._missing(trials) for trial in new.values()]

    def count_missing(self, trials: Iterable[Trial]) -> int:
        """The length of `missing`, in bounded memory."""
        return sum(map(len, self._missing(trials)))

    def estimate(self, trials: Iterable[Trial]) -> float:
        """Seconds until the missing ones would be done, from a few that are run but not kept."""
        counts: Counter[Dataset] = Counter()
        samples: dict[Dataset, list[Job]] = defaultdict(list)
        for new in self._missing(trials):
            counts.update(trial.dataset for trial in new.values())
            for job in jobs_of(new):
                # Keys are hashes, so the least are a fair draw.
                kept = [*samples[job.dataset], job]
                samples[job.dataset] = sorted(kept, key=lambda job: min(job.trials))[:SAMPLES]
        total = 0.0
        for dataset, sample in samples.items():
            self._pool.submit(sample).result()  # Compiles, and prepares what trials share.
            timed = self._pool.submit(sample).result()
            total += fmean(outcome.seconds for outcome in timed) * counts[dataset]
        return total / self._pool.capacity()

    def _missing(self, trials: Iterable[Trial]) -> Iterator[dict[str, Trial]]:
        seen: set[str] = set()
        for window in _windows(trials):
            distinct = {key: trial for trial in window if (key := self.key(trial)) not in seen}
            seen.update(distinct)
            known = self._memory.recall(distinct, copy=False)
            yield {key: trial for key, trial in distinct.items() if key not in known}

    def _open_pool(self) -> Pool:
        if self._scheduler is None:
            return Threads(self.workers, self._scorer)
        from ablation.trials.cluster import Cluster

        return Cluster(self._scheduler, self._scorer, self._folder)

    def _count(self, ran: int, reused: int) -> None:
        self.ran += ran
        self.reused += reused
        self._progress(ran, reused)

    def _execute(self, jobs: list[Job]) -> Iterator[list[Outcome]]:
        """Yield outcomes as they arrive, and an empty list now and then while none does."""
        waiting = deque(jobs)
        running: dict[Future[list[Outcome]], list[Job]] = {}
        while waiting or running:
            if time.monotonic() >= self._deadline:
                raise Stopped("the time limit was reached", OUT_OF_TIME)
            slots = 2 * self._pool.capacity()  # Each worker has its next batch at hand.
            while waiting and len(running) < slots:
                batch = self._take_batch(waiting, most=len(waiting) // slots)
                running[self._pool.submit(batch)] = batch
            finished = wait(running, SAVE_SECONDS, FIRST_COMPLETED).done
            yield [outcome for future in finished for outcome in self._collect(future, running)]

    def _take_batch(self, waiting: deque[Job], most: int) -> list[Job]:
        """At least one job; more while they are known to be short."""
        batch, budget = [waiting.popleft()], self._pool.batch_seconds
        while len(batch) < most:
            budget -= self._job_seconds.get(batch[-1].dataset.name, budget)
            if budget <= 0:
                break
            batch.append(waiting.popleft())
        return batch

    def _collect(
        self, future: Future[list[Outcome]], running: dict[Future[list[Outcome]], list[Job]]
    ) -> list[Outcome]:
        batch = running.pop(future)
        try:
            outcomes = future.result()
        except WorkerDied as error:
            if len(batch) == 1:
                return [Outcome.failure(key, error) for key in batch[0].trials]
            running |= {self._pool.submit([job]): [job] for job in batch}  # Find the culprit.
            return []
        last = outcomes[-len(batch[-1].trials) :]
        if seconds := sum(outcome.seconds for outcome in last):
            self._job_seconds[batch[-1].dataset.name] = seconds
        return outcomes


def _windows(trials: Iterable[Trial]) -> Iterator[list[Trial]]:
    rest = iter(trials)
    while window := list(itertools.islice(rest, WINDOW)):
        yield window


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(signal.Signals(number).name, 128 + number)
