import json
import shutil
from concurrent.futures import Future

import pytest

from ablation.trials.cluster import Parcel
from ablation.trials.pool import Threads, WorkerDied
from ablation.trials.runner import Runner
from tests.trials.local_cluster import ROOT, LocalCluster
from tests.trials.test_runner import grid, run, summary
from tracker.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:the cluster at")


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("distributed")
    with LocalCluster(tmp_path) as started:
        yield started


def test_a_worker_refuses_other_data(dance, tmp_path):
    parcel = Parcel.pack(dance, tmp_path / "parcel")
    assert not parcel.unpack().sequences[0].video.detections.xywh.flags.writeable
    parcel.path.write_bytes(parcel.path.read_bytes() + b"!")
    with pytest.raises(InputError, match="other data"):
        parcel.unpack()
    parcel.path.unlink()
    with pytest.raises(InputError, match="disk that every worker sees"):
        parcel.unpack()


def test_a_trial_that_kills_its_workers_fails_alone(dance, monkeypatch):
    trials, sizes = grid(dance, 60), []

    def submit(pool, batch, real=Threads.submit):
        if not any(job.online is trials[20].config for job in batch):
            return real(pool, batch)
        sizes.append(len(batch))
        future = Future()
        future.set_exception(WorkerDied("gone"))
        return future

    monkeypatch.setattr(Threads, "submit", submit)
    monkeypatch.setattr(Threads, "batch_seconds", 1e6)
    outcomes, _ = run(trials, workers=1)
    assert sizes[0] > 1
    assert [i for i, outcome in enumerate(outcomes) if outcome.error] == [20]


@pytest.mark.slow
def test_the_result_is_the_threads_although_workers_die_and_join(dance, cluster, tmp_path):
    trials = grid(dance, 600) + grid(dance, 20, jitter=2, full=True)
    expected, _ = run(trials)
    first, later = cluster.add_worker(), []

    def upset(ran, _):
        if ran and not later:
            first.kill()
            later.extend(cluster.add_worker() for _ in range(2))

    options = {"fresh": True, "scheduler": cluster.address, "progress": upset}
    outcomes, runner = run(trials, tmp_path / "out", **options)
    assert first.poll() is not None and runner.ran == len(trials)
    assert summary(outcomes) == summary(expected)
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["trials.sqlite"]


@pytest.mark.slow
def test_tune_gives_the_same_files_on_a_cluster(motablate, data, cluster, tmp_path):
    cluster.add_worker()
    for out, extra in (("threads", []), ("dask", ["--scheduler", cluster.address])):
        options = "--preset", "bytetrack", "--trials", 24, "--fresh", "folds=2"
        assert (
            motablate("tune", "--data", data, "--out", tmp_path / out, *options, *extra).code == 0
        )
    for name in ("trials.csv", "tune.json"):
        assert (tmp_path / "dask" / name).read_text() == (tmp_path / "threads" / name).read_text()


@pytest.mark.slow
def test_a_worker_with_other_code_refuses_to_work(dance, cluster, tmp_path):
    for package in ("ablation", "tracker", "sweeps", "splits"):
        shutil.copytree(ROOT / package, tmp_path / "other" / package)
    with (tmp_path / "other" / "ablation" / "trials" / "jitter.py").open("a") as file:
        file.write("JITTER_PIXELS = 5\n")
    cluster.add_worker(code=tmp_path / "other")
    with pytest.raises(InputError, match="install the same motablate"):
        run(grid(dance), scheduler=cluster.address)


@pytest.mark.slow
def test_a_lost_scheduler_ends_the_job_and_its_trials_are_kept(dance, cluster, tmp_path):
    def upset(ran, _):
        if ran:
            cluster.scheduler.kill()

    cluster.add_worker()
    with pytest.raises(OSError, match="Dask cluster"):
        run(grid(dance, 600), tmp_path, scheduler=cluster.address, progress=upset)
    with Runner(tmp_path) as runner:
        assert 0 < len(runner.missing(grid(dance, 600))) < 600


@pytest.mark.slow
def test_run_with_a_plug_in_gives_the_same_study_on_a_cluster(motablate, data, cluster, tmp_path):
    def steps(out, *options):
        where = "--data", data / "sim-dance", "--out", tmp_path / out, "--fresh"
        edge = f"plugin.edge.file='{ROOT / 'examples' / 'cost.py'}'"
        done = motablate("run", *where, "steps=[oai]", "reruns=2", edge, *options)
        assert done.code == 0, done.err
        return json.loads((tmp_path / out / "study.json").read_text())["steps"]

    cluster.add_worker()
    assert steps("dask", "--scheduler", cluster.address) == steps("threads")
