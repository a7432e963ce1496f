"""Whatever stops a job, the same command again ends with the result of an unbroken one."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

from ablation.data.simulate import simulate_dataset, write_simulated
from ablation.trials.folder import stored_trials
from tests.trials.fixtures import ROOT
from tests.trials.local_cluster import wait_until

pytestmark = pytest.mark.slow

JOBS = {
    "study.json": ["run", "steps=[kalman_state,oai,kalman_update]", "rule=survey"],
    "tune.json": ["tune", "--preset", "bytetrack", "--trials", "48", "folds=2"],
}
EAGER = """
from ablation.trials import memory
from cli.main import main
memory.SAVE_SECONDS = 0.02  # So that faults often fall within a write.
main()
"""


class Job:
    def __init__(self, record, home, cache, motablate):
        self.record, self.out, self.cache, self.motablate = record, home / "out", cache, motablate
        self.command = [*JOBS[record], "--data", str(home / "dance"), "--out", str(self.out)]
        assert motablate(*self.command).code == 0
        self.unbroken, self.trials = self.result(), stored_trials(self.out)

    def result(self):
        record = json.loads((self.out / self.record).read_text())
        record.pop("provenance", None)
        patterns = "trials.csv", "best/[!.]*", "tracks/*/[!.]*"
        return record, {path: path.read_bytes() for p in patterns for path in self.out.glob(p)}

    def resume(self):
        done = self.motablate(*self.command)
        assert done.code == 0, done.err
        assert self.result() == self.unbroken
        return done

    def start(self, **options):
        """A process that runs it from nothing, as soon as that has begun to write."""
        shutil.rmtree(self.out, ignore_errors=True)
        shutil.rmtree(self.cache / "trials", ignore_errors=True)
        command = [sys.executable, "-c", EAGER, *self.command, "--workers", "1"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, cwd=ROOT, **pipes, **options)
        wait_until(self.out.exists)
        return process


@pytest.fixture(params=JOBS)
def job(request, tmp_path, cache, motablate):
    dance = simulate_dataset("sim-dance", frames=80, embedding_width=0)
    write_simulated(dance, tmp_path / "dance")
    return Job(request.param, tmp_path, cache, motablate)


def test_kill_9_at_random_moments(job):
    process, began = job.start(), time.monotonic()
    process.communicate()
    length = time.monotonic() - began
    kept = []
    for share in np.random.default_rng(0).random(20 if job.record == "study.json" else 5):
        process = job.start()
        time.sleep(share * length)
        process.kill()
        process.communicate()
        kept.append(stored_trials(job.out))
        job.resume()
    assert any(0 < count < job.trials for count in kept), "no kill fell among the trials"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_and_nothing_stored_is_run_again(job, number):
    process = job.start()
    wait_until(lambda: stored_trials(job.out))
    process.send_signal(number)
    err = process.communicate()[1]
    assert process.returncode == 128 + number
    assert "same command goes on" in err and "Traceback" not in err
    kept = stored_trials(job.out)
    shutil.rmtree(job.cache / "trials")
    assert f"Finished: {job.trials - kept:,} trials run" in job.resume().err


def test_a_full_disk(job):
    """A limit on the size of files makes the kernel cut writes short, as a full disk does."""
    size = (job.out / "trials.sqlite").stat().st_size
    for limit in (0, 100, *np.random.default_rng(0).integers(size // 2, size=2).tolist()):
        cap = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
        process = job.start(preexec_fn=cap)
        err = process.communicate()[1]
        assert process.returncode == 1
        assert "error: " in err and "Traceback" not in err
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
