"""Whatever stops a job, the same command again ends with the result of an unbroken one."""

import json
import resource
import shutil
import signal
import time
from dataclasses import dataclass

import numpy as np
import pytest

from ablation.data.simulate import simulate_dataset, write_simulated
from ablation.trials.folder import stored_trials
from tests.trials.fixtures import finish, start
from tests.trials.local_cluster import wait_until

pytestmark = pytest.mark.slow

JOBS = {
    "study.json": ["run", "steps=[kalman_state,oai,kalman_update,post_processing]", "rule=survey"],
    "tune.json": ["tune", "--preset", "bytetrack", "--trials", "120", "folds=2"],
}


@dataclass
class Job:
    record: str
    command: list
    out: object
    cache: object

    def result(self):
        record = json.loads((self.out / self.record).read_text())
        record.pop("provenance", None)
        files = [
            self.out / "trials.csv",
            *self.out.glob("best/*.yaml"),
            *self.out.rglob("[!.]*.txt"),
        ]
        return record, {str(path): path.read_bytes() for path in files}

    def wipe(self):
        shutil.rmtree(self.out, ignore_errors=True)
        shutil.rmtree(self.cache / "trials", ignore_errors=True)

    def resume(self):
        done = finish(*self.command)
        assert done.returncode == 0, done.stderr
        assert self.result() == self.unbroken
        return done

    def start(self):
        """A run from nothing, as soon as it has begun to write."""
        self.wipe()
        process = start(*self.command)
        wait_until(self.out.exists)
        return process


@pytest.fixture(params=JOBS)
def job(request, tmp_path, cache):
    write_simulated(simulate_dataset("sim-dance", embedding_width=0), tmp_path / "dance")
    command = [*JOBS[request.param], "--data", tmp_path / "dance", "--out", tmp_path / "out"]
    job = Job(request.param, [*command, "--workers", "2"], tmp_path / "out", cache)
    assert finish(*job.command).returncode == 0  # Compiles.
    job.unbroken = job.result()
    return job


def test_kill_9_at_random_moments(job):
    process, began = job.start(), time.monotonic()
    process.communicate()
    length, everything = time.monotonic() - began, stored_trials(job.out)
    kept = []
    for share in np.random.default_rng(0).random(20 if job.record == "study.json" else 5):
        process = job.start()
        time.sleep(share * length)
        process.kill()
        process.communicate()
        kept.append(stored_trials(job.out))
        job.resume()
    assert any(0 < count < everything for count in kept), "no kill fell among the trials"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_and_nothing_stored_is_run_again(job, number):
    everything = stored_trials(job.out)
    process = job.start()
    wait_until(lambda: stored_trials(job.out))
    process.send_signal(number)
    err = process.communicate()[1]
    assert process.returncode == 128 + number
    assert "same command goes on" in err and "Traceback" not in err
    kept = stored_trials(job.out)
    shutil.rmtree(job.cache / "trials")
    assert f"Finished: {everything - kept:,} trials run" in job.resume().stderr


def test_a_full_disk(job):
    """A limit on the size of files makes the kernel cut writes short, as a full disk does."""
    size = (job.out / "trials.sqlite").stat().st_size
    for limit in (0, 100, *np.random.default_rng(0).integers(size // 2, size=3).tolist()):
        job.wipe()
        done = finish(
            *job.command,
            preexec_fn=lambda limit=limit: resource.setrlimit(
                resource.RLIMIT_FSIZE, (limit, limit)
            ),
        )
        assert done.returncode == 1
        assert "error: " in done.stderr and "Traceback" not in done.stderr
        job.resume()


def test_a_last_write_cut_short(job):
    for lost in np.random.default_rng(0).integers(1, 30_000, size=3):
        process = job.start()
        wait_until(lambda: stored_trials(job.out))
        process.kill()
        process.communicate()
        stores = [*job.out.glob("trials.sqlite*"), *job.cache.glob("trials/*/trials.sqlite*")]
        assert len(stores) >= 2
        for store in stores:
            store.write_bytes(store.read_bytes()[:-lost])
        job.resume()
