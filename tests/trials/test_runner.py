import math
import os
import shutil
import signal
from dataclasses import replace

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

from ablation.data.sequence import content_hashes
from ablation.scoring.oracle import trackeval_counts
from ablation.trials import evaluator, jitter, keys, machine
from ablation.trials.folder import stored_trials
from ablation.trials.journal import write_journal
from ablation.trials.runner import Runner, Stopped
from ablation.trials.trial import Trial, final_tracks
from tracker.config import Config


def grid(dataset, count=6, **fields):
    limits = np.linspace(0.4, 0.9, count)
    return [Trial(Config({"main.limit": limit}), dataset, **fields) for limit in limits]


def run(trials, *folder, **options):
    with Runner(*folder, **options) as runner:
        return runner.run(trials), runner


def summary(outcomes):
    return [(each.tracks_hash, each.vectors.tobytes()) for each in outcomes]


def changed(dataset, **video):
    """The dataset with other inputs for its first sequence."""
    first = dataset.sequences[0]
    video = replace(first.video, **video)
    first = replace(first, video=video, hashes=content_hashes(video, first.truth))
    return replace(dataset, sequences=(first, *dataset.sequences[1:]))


def spy(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args) or real(*args))
    return calls


@pytest.mark.parametrize("scorer", evaluator.SCORERS)
def test_an_outcome_is_trackevals_score_of_the_final_tracks(dance, scorer):
    config = Config({"post": {"link": "motion", "fill": "li"}})
    [outcome], _ = run([Trial(config, dance, full=True)], scorer=scorer)
    for sequence, counts in zip(dance.sequences, outcome.counts, strict=True):
        expected = trackeval_counts(sequence.truth, final_tracks(sequence, config), dance.rules)
        assert counts.metrics() == pytest.approx(expected.metrics())


def test_workers_and_order_change_nothing(dance):
    trials = grid(dance, 12) + grid(dance, jitter=3)
    one, _ = run(trials, workers=1, fresh=True)
    four, runner = run(trials[::-1], workers=4, fresh=True)
    assert runner.ran == 18
    assert summary(one) == summary(four[::-1])


def test_trials_that_differ_only_in_idle_settings_run_once(dance):
    _, runner = run(Trial(Config({"cwku.threshold": value}), dance) for value in (0.4, 0.5))
    assert (runner.ran, runner.reused) == (1, 1)


def test_a_wider_grid_runs_only_what_is_new(dance):
    run(grid(dance)[:4])
    assert run(grid(dance))[1].ran == 2


def test_fresh_ignores_earlier_runs_but_not_its_own(dance, tmp_path):
    run(grid(dance), tmp_path)
    with Runner(tmp_path, fresh=True) as runner:
        runner.run(grid(dance))
        runner._memory.save()
        runner.run(grid(dance))
    assert (runner.ran, runner.reused) == (6, 6)


def test_a_folder_needs_no_cache_even_for_trials_that_came_from_it(dance, tmp_path, cache):
    first, _ = run(grid(dance))
    run(grid(dance), tmp_path / "study")
    shutil.rmtree(cache / "trials")
    again, runner = run(grid(dance), tmp_path / "study")
    assert runner.ran == 0
    assert summary(again) == summary(first)


def test_the_key_follows_whatever_can_change_the_score(dance, monkeypatch):
    key, plain, moving = Runner().key, Config(), Config({"cmc.method": "gmc"})
    video = dance.sequences[0].video
    other_warps = changed(dance, warps={**video.warps, "gmc": video.warps["ecc"]})
    trials = [
        Trial(plain, dance),
        Trial(plain, dance, jitter=1),
        Trial(plain, dance, full=True),
        Trial(plain, dance, view=(1,)),
        Trial(plain, replace(dance, rules="MOT17")),
        Trial(plain, changed(dance, frame_rate=5.0)),
        Trial(plain, changed(dance, detections=jitter.jittered(dance.sequences[0], 1).detections)),
        Trial(moving, dance),
        Trial(moving, other_warps),
    ]
    distinct = {*map(key, trials), Runner(scorer="trackeval").key(trials[0])}
    monkeypatch.setattr(keys, "code_version", lambda: "edited")
    assert len({*distinct, Runner().key(trials[0])}) == len(trials) + 2
    assert key(Trial(plain, replace(other_warps, name="renamed"))) == key(trials[0])


def test_post_processing_variants_share_the_tracking_and_the_linking(dance, monkeypatch):
    posts = [{"link": a, "fill": b} for a in ("none", "motion") for b in ("none", "li", "gsi")]
    trials = [Trial(Config({"post": post}), dance) for post in posts]
    alone = [run([trial], fresh=True)[0][0] for trial in trials]
    tracked, finished = (
        spy(monkeypatch, evaluator, name) for name in ("online_tracks", "postprocess")
    )
    assert summary(run(trials, fresh=True)[0]) == summary(alone)
    assert len(tracked) == len(dance.sequences)
    assert sum(config["post.link"] == "motion" for _, config, _ in finished) == len(tracked)


def test_jitter_moves_boxes_by_a_quarter_pixel_and_differs_by_seed(dance):
    sequence = dance.sequences[0]
    moves = [
        jitter.jittered(sequence, seed).detections.xywh - sequence.video.detections.xywh
        for seed in (1, 2)
    ]
    assert moves[0].std(axis=0) == pytest.approx([0.25, 0.25, 0, 0], abs=0.03)
    assert abs(np.corrcoef(moves[0][:, 0], moves[1][:, 0])[0, 1]) < 0.2


def test_jittered_copies_are_made_once_and_their_memory_is_bounded(dance, monkeypatch):
    made = spy(monkeypatch, jitter, "jittered")
    run(grid(dance, jitter=1), workers=3)
    assert len(made) == len(dance.sequences)
    sequence, videos = dance.sequences[0], jitter.JitteredVideos()
    monkeypatch.setattr(jitter, "KEPT_ROWS", 3 * len(sequence.video.detections))
    copies = [videos.get(sequence, seed) for seed in range(1, 6)]
    assert videos.get(sequence, 3) is copies[2]
    assert videos.get(sequence, 2) is not copies[1]


def test_a_failure_has_its_cause_spares_the_others_and_is_tried_again(dance, tmp_path):
    trials = [Trial(Config({"cmc.method": "gmc"}), changed(dance, warps={})), *grid(dance)]
    (failed, *others), runner = run(trials, tmp_path)
    assert "needs gmc" in failed.error
    assert math.isnan(failed.hota)
    assert runner.failures == {failed.key: failed.error}
    assert all(each.hota > 0 for each in others)
    assert run(trials, tmp_path)[1].ran == 1


def test_sigterm_keeps_what_has_finished(dance, tmp_path):
    def terminate(ran, _):
        if ran:
            os.kill(os.getpid(), signal.SIGTERM)

    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(Stopped, match="SIGTERM"):
        run(grid(dance, 40), tmp_path, workers=1, progress=terminate)
    assert signal.getsignal(signal.SIGTERM) == before
    assert 0 < (kept := stored_trials(tmp_path)) < 40
    assert run(grid(dance, 40), tmp_path)[1].ran == 40 - kept


def test_a_time_limit_stops_new_trials_but_not_stored_ones(dance):
    run(grid(dance)[:3])
    assert run(grid(dance)[:3], time_limit=1e-9)[1].reused == 3
    with pytest.raises(Stopped, match="time limit"):
        run(grid(dance), time_limit=1e-9)


def test_an_estimate_scales_the_measured_trials_and_writes_nothing(dance, tmp_path, monkeypatch):
    run(grid(dance, 30)[:10])
    monkeypatch.setattr(evaluator, "perf_counter", iter(range(10**6)).__next__)  # 1 s a sequence
    with Runner(tmp_path / "new", workers=2) as runner:
        assert len(runner.missing(grid(dance, 30) * 2)) == 20
        assert runner.estimate(grid(dance, 30)) == 20 * len(dance.sequences) / 2
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("quota", "slurm", "expected"),
    [("max 100000", "", 8), ("250000 100000", "", 3), ("max 100000", "2", 2)],
)
def test_the_default_workers_are_the_cpus_given(tmp_path, monkeypatch, quota, slurm, expected):
    (tmp_path / "cpu.max").write_text(quota + "\n")
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.delenv("SLURM_CPUS_ON_NODE", raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    assert Runner().workers == expected


def test_optuna_reads_the_journal_and_can_add_to_it(tmp_path):
    searches = {
        "first": [({"limit": 0.5, "state": "xywh"}, 61.5), ({"limit": 0.7, "on": True}, None)],
        "second": [({"state": None, "hits": 1}, 1.0), ({"state": "xyah", "hits": 3}, 2.0)],
    }
    limit = optuna.distributions.distribution_to_json(optuna.distributions.FloatDistribution(0, 1))
    write_journal(tmp_path / "journal", searches, {"limit": limit})
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(tmp_path / "journal")))
    for name, trials in searches.items():
        study = optuna.load_study(study_name=name, storage=storage)
        assert [(trial.params, trial.value) for trial in study.trials] == trials
    assert study.best_params == {"state": "xyah", "hits": 3}
    assert study.ask().number == 2
