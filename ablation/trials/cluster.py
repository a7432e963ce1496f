"""Trials on a running Dask cluster. We only connect to it, and open no port ourselves."""

import hashlib
import pickle
import shutil
import tempfile
import threading
import time
import warnings
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ablation.data.sequence import Dataset
from ablation.trials.evaluator import Evaluator, Job
from ablation.trials.keys import code_version
from ablation.trials.machine import one_blas_thread
from ablation.trials.outcome import Outcome
from ablation.trials.pool import WorkerDied
from tracker.errors import InputError, InputWarning
from tracker.jit import cache_root

CENSUS_SECONDS = 2.0  # How often the threads of the cluster are counted.
PARCELS = ".cluster"


@dataclass(frozen=True)
class Parcel:
    """A parsed dataset on the workers' shared disk. Unlike scattered data, it outlives them."""

    path: Path
    sha256: str

    @classmethod
    def pack(cls, dataset: Dataset, path: Path) -> "Parcel":
        with path.open("w+b") as file:
            pickle.dump(dataset, file, protocol=5)  # Protocol 5 keeps arrays read-only.
            file.seek(0)
            return cls(path, hashlib.file_digest(file, "sha256").hexdigest())

    def unpack(self) -> Dataset:
        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise InputError(
                f"a Dask worker cannot read {self.path} ({error.strerror}); "
                "put --out on a disk that every worker sees under the same path"
            ) from None
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise InputError(f"a Dask worker found other data in {self.path}, and refused it")
        dataset: Dataset = pickle.loads(content)
        return dataset


class Cluster:
    def __init__(self, address: str, scorer: str, folder: Path | None) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('--scheduler needs Dask: pip install ".[dask]"') from None
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"--scheduler {address}: {error}") from None
        self._killed = distributed.KilledWorker
        self._scorer = scorer
        self._parcels: dict[Dataset, Parcel] = {}
        self._sent: set[Any] = set()  # Dask drops a task whose future nobody holds.
        self._census = (-CENSUS_SECONDS, 1)
        if folder is None:
            cache_root().mkdir(parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix=PARCELS, dir=cache_root()))
        else:
            self._folder = folder.resolve() / PARCELS
        if not self._client.nthreads():
            message = f"the cluster at {address} has no workers yet; waiting for one"
            warnings.warn(message, InputWarning, stacklevel=1)

    @property
    def batch_seconds(self) -> float:
        """A batch costs the coordinator some milliseconds, so a larger cluster gets longer ones."""
        return min(max(0.5, self.capacity() / 50), 5.0)

    def capacity(self) -> int:
        if time.monotonic() - self._census[0] >= CENSUS_SECONDS:
            self._census = time.monotonic(), max(1, sum(self._client.nthreads().values()))
        return self._census[1]

    def submit(self, batch: list[Job]) -> Future[list[Outcome]]:
        # Pickled here, so that a worker checks its version before it builds any of our objects.
        packed = pickle.dumps([(self._parcel(dataset), *rest) for dataset, *rest in batch])
        sent = self._client.submit(run_on_worker, code_version(), self._scorer, packed, pure=False)
        self._sent.add(sent)
        future: Future[list[Outcome]] = Future()
        sent.add_done_callback(lambda _: self._receive(sent, future))
        return future

    def close(self) -> None:
        self._client.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _parcel(self, dataset: Dataset) -> Parcel:
        if dataset not in self._parcels:
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._folder / f"{len(self._parcels)}.pickle"
            self._parcels[dataset] = Parcel.pack(dataset, path)
        return self._parcels[dataset]

    def _receive(self, sent: Any, future: Future[list[Outcome]]) -> None:
        try:
            future.set_result(sent.result())
        except self._killed:
            future.set_exception(WorkerDied("this trial brought down its Dask workers"))
        except InputError as error:
            future.set_exception(error)
        except BaseException as error:  # Also cancellation, when the scheduler is gone.
            future.set_exception(OSError(f"the Dask cluster failed: {error!r}"))
        self._sent.discard(sent)


# What a worker process keeps between batches. A dataset is read once, whatever its threads.
KEPT_DATASETS = 16
_lock = threading.Lock()
_datasets: dict[str, Dataset] = {}
_evaluators: dict[str, Evaluator] = {}


def run_on_worker(version: str, scorer: str, packed: bytes) -> list[Outcome]:
    if version != code_version():
        raise InputError(
            f"a Dask worker has version {code_version()} of the code and this process {version}; "
            "install the same motablate, numba and numpy everywhere, and restart the workers"
        )
    with _lock:
        if scorer not in _evaluators:
            one_blas_thread()
            _evaluators[scorer] = Evaluator(scorer)
        batch = [Job(_dataset(parcel), *rest) for parcel, *rest in pickle.loads(packed)]
    return _evaluators[scorer].run(batch)


def _dataset(parcel: Parcel) -> Dataset:
    if parcel.sha256 not in _datasets:
        if len(_datasets) == KEPT_DATASETS:
            del _datasets[next(iter(_datasets))]
        _datasets[parcel.sha256] = parcel.unpack()
    return _datasets[parcel.sha256]
