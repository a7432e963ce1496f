"""Where trials run: the interface, and the threads of this machine."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from ablation.trials.evaluator import Evaluator, Job
from ablation.trials.machine import one_blas_thread
from ablation.trials.outcome import Outcome


class Pool(Protocol):
    @property
    def batch_seconds(self) -> float:
        """How much work to send at once, so that sending it costs little."""

    def capacity(self) -> int:
        """How many batches can run at this moment."""

    def submit(self, batch: list[Job]) -> Future[list[Outcome]]:
        """The future raises `WorkerDied` if the batch took its worker down."""

    def close(self) -> None:
        """Drop whatever has not finished."""


class WorkerDied(RuntimeError):
    pass


class Threads:
    """The tracker and the scorer free the GIL, so threads share one copy of the data."""

    batch_seconds = 0.05

    def __init__(self, workers: int, scorer: str) -> None:
        self._workers = workers
        self._evaluator = Evaluator(scorer)
        self._executor = ThreadPoolExecutor(workers, thread_name_prefix="trial")
        self._blas = one_blas_thread()

    def capacity(self) -> int:
        return self._workers

    def submit(self, batch: list[Job]) -> Future[list[Outcome]]:
        return self._executor.submit(self._evaluator.run, batch)

    def close(self) -> None:
        self._evaluator.abandon()
        self._executor.shutdown(cancel_futures=True)
        self._blas.restore_original_limits()
