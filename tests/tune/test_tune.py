import csv
import json
import shutil

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

from ablation.data.load import load_dataset
from ablation.scoring.counts import pool
from ablation.scoring.oracle import trackeval_counts
from ablation.settings import load_config, load_preset
from ablation.trials import evaluator
from ablation.trials.folder import lock, stored_trials
from ablation.trials.trial import final_tracks
from tests.trials.fixtures import scaled_scores


@pytest.fixture
def tune(motablate, data, tmp_path):
    def run(*args, out="out", root=data / "sim-dance", code=0):
        done = motablate(
            "tune", "--data", root, "--preset", "bytetrack", "--out", tmp_path / out, *args
        )
        assert done.code == code, done.err
        if (tmp_path / out / "tune.json").exists():
            done.result = json.loads((tmp_path / out / "tune.json").read_text())
            with (tmp_path / out / "trials.csv").open() as file:
                done.rows = list(csv.DictReader(file))
        return done

    return run


def journal(folder, name):
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(folder / "optuna.journal")))
    return optuna.load_study(study_name=name, storage=storage)


def by_trackeval(sequences, config):
    return pool(trackeval_counts(s.truth, final_tracks(s, config), "plain") for s in sequences)


@pytest.mark.parametrize("sampler", ["tpe", "random", "grid"])
def test_best_is_the_best_row_and_track_reproduces_it(tune, motablate, data, tmp_path, sampler):
    done = tune("--sampler", sampler, "--trials", 16, "folds=2")
    assert len(done.rows) == 16 and "simulated" in done.out
    best = max(float(row["HOTA"]) for row in done.rows)
    where = "--data", data / "sim-dance"
    config = tmp_path / "out" / "best" / "sim-dance.yaml"
    motablate("track", *where, "--config", config, "--out", tmp_path / "tracks")
    scored = json.loads(motablate("eval", *where, tmp_path / "tracks", "--json").out)
    assert scored["combined"]["HOTA"] == pytest.approx(best, abs=1e-9)
    assert done.result["in_sample"]["sim-dance"]["HOTA"] == pytest.approx(best, abs=1e-9)
    assert journal(tmp_path / "out", "all").best_params == done.result["params"]


def test_the_cross_validated_score_is_that_of_choosing_without_each_sequence(tune, data):
    limits = [0.2, 0.35, 0.6, 0.75, 0.9, 0.99]
    done = tune("--sampler", "grid", f"main.limit={','.join(map(str, limits))}")
    sequences = load_dataset(data, "sim-dance").sequences
    configs = [load_preset("bytetrack").replace({"main.limit": limit}) for limit in limits]
    counts = [[by_trackeval([each], config) for each in sequences] for config in configs]
    held_out = pool(
        max(counts, key=lambda row: pool(row[:out] + row[out + 1 :]).hota)[out]
        for out in range(len(sequences))
    )
    assert done.result["cross_validated"]["sim-dance"]["HOTA"] == pytest.approx(held_out.hota)


def test_a_folds_search_is_the_search_that_never_had_its_sequences(tune, tmp_path):
    whole = tune("--trials", 24, "folds=2")
    held_out = [name.split("/")[1] for name in whole.result["folds"][0]["held_out"]]
    rest = [
        name for name in whole.result["datasets"]["sim-dance"]["sequences"] if name not in held_out
    ]
    alone = tune("--trials", 24, "folds=0", "--sequences", ",".join(rest), out="alone")
    assert alone.result["params"] == whole.result["folds"][0]["params"]
    fold, blind = journal(tmp_path / "out", "fold 1"), journal(tmp_path / "alone", "all")
    assert [(t.params, t.value) for t in fold.trials] == [(t.params, t.value) for t in blind.trials]


def test_folds_cost_a_random_search_no_trial(tune, tmp_path):
    tune("--sampler", "random", "--trials", 30)
    assert stored_trials(tmp_path / "out") <= 30 + 2  # The best and the untuned, in full.


def test_tpe_resumes_exactly_whatever_the_workers(tune, cache):
    unbroken = tune("--trials", 24, "folds=0", "--workers", 1, out="unbroken")
    shutil.rmtree(cache / "trials")
    tune("--trials", 16, "folds=0", "--workers", 3)
    shutil.rmtree(cache / "trials")
    resumed = tune("--trials", 24, "folds=0", "--workers", 2)
    assert (resumed.rows, resumed.result) == (unbroken.rows, unbroken.result)
    assert int(resumed.err.split("Finished: ")[1].split()[0]) <= 8 + 1


def test_one_joint_search_serves_several_datasets(tune, data, tmp_path):
    done = tune("space=joint", "--trials", 12, "folds=2", root=data)
    for row in done.rows:
        each = [float(row[f"HOTA {name}"]) for name in ("sim-dance", "sim-street")]
        assert float(row["HOTA"]) == pytest.approx(sum(each) / 2)
        assert bool(row["cwku.threshold"]) == (row["cwku.enabled"] == "true")
    assert set(done.result["cross_validated"]) == {"sim-dance", "sim-street"}
    written = list((tmp_path / "out" / "best").iterdir())
    assert len(written) == 3 and len({load_config(path).key for path in written}) == 1


def test_importance_finds_the_setting_that_matters(tune):
    sweeps = "main.limit=interval(0.05,0.5)", "lifecycle.duplicate_iou=interval(0.98,1)"
    shares = tune("--sampler", "random", "--trials", 100, *sweeps).result["importances"]
    assert shares["main.limit"] > 0.8
    assert sum(shares.values()) == pytest.approx(1)


def test_one_sequence_has_no_cross_validated_score(tune):
    done = tune("--trials", 2, "--sequences", "sim-dance-01")
    assert done.result["cross_validated"] is None and "No cross-validation" in done.out


def test_a_failed_trial_is_recorded_and_fails_the_command(tune, monkeypatch):
    def track(sequence, video, config, real=evaluator.online_tracks):
        return 1 / 0 if config["main.limit"] == 0.55 else real(sequence, video, config)

    monkeypatch.setattr(evaluator, "online_tracks", track)
    done = tune("--sampler", "grid", "main.limit=0.55,0.3", code=1)
    assert [row["error"] for row in done.rows] == ["ZeroDivisionError: division by zero", ""]
    assert done.result["params"] == {"main.limit": 0.3}


def test_a_time_limit_stops_cleanly(tune):
    assert "same command goes on" in tune("--time-limit", "0.000001s", code=75).err
    assert len(tune("--trials", 2).rows) == 2


def test_a_dry_run_counts_the_trials_and_writes_nothing(tune, tmp_path):
    tune("--sampler", "random", "--trials", 10, out="earlier")
    done = tune("--sampler", "random", "--trials", 25, "--dry-run")
    assert "25 trials, at most 15 of them" in done.out
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_data_or_in_use_is_refused(tune, data, tmp_path):
    before = tune("--trials", 2).result
    assert tune("--trials", 2, root=data / "sim-street", code=2).result == before
    with lock(tmp_path / "out"):
        assert "in use" in tune("--trials", 3, code=2).err


def test_a_plug_in_is_tuned_and_editing_it_invalidates_only_its_own_trials(tune, tmp_path):
    file = tmp_path / "short.py"
    file.write_text(
        "from motablate import plugin\n"
        "@plugin.post_processor(score=plugin.between(0.2, 0.9))\n"
        "def sure(tracks, p):\n"
        "    return tracks.where(tracks.scores > p.score)\n"
    )
    options = "--sampler", "random", "--trials", 6, "folds=0"
    tune(*options, out="plain")
    first = tune(*options, f"plugin.sure.file='{file}'")
    assert len({row["plugin.sure.score"] for row in first.rows}) == 6
    assert load_config(tmp_path / "out" / "best" / "sim-dance.yaml").plugins("post_processor")
    file.write_text(file.read_text().replace(">", "<"))
    edited = tune(*options, f"plugin.sure.file='{file}'")
    assert all(a["HOTA"] != b["HOTA"] for a, b in zip(first.rows, edited.rows, strict=True))
    assert "Finished: 0 trials run" in tune(*options, out="plain").err


def test_a_start_that_was_tuned_on_these_frames_is_not_called_held_out(motablate, data, tmp_path):
    def tuned(out, sequences, *start):
        where = "--data", data / "sim-dance", "--sequences", sequences, "--out", tmp_path / out
        return motablate("tune", *where, "--trials", 2, *start).out

    start = "--config", tmp_path / "a" / "best" / "sim-dance.yaml"
    first = tuned("a", "sim-dance-01,sim-dance-02")
    assert "cross-validated" in first and "itself tuned" not in first
    assert "itself tuned" in tuned("b", "sim-dance-02,sim-dance-03", *start)
    assert "itself tuned" not in tuned("c", "sim-dance-03,sim-dance-04", *start)


def test_a_setting_with_one_value_has_no_importance(tune, tmp_path):
    (tmp_path / "space.yaml").write_text("main.limit: interval(0.1,0.9)\nkalman.state: [xywh]")
    done = tune("--sampler", "random", "--trials", 25, f"space={tmp_path / 'space.yaml'}")
    assert done.result["importances"] == {"main.limit": pytest.approx(1)}
    assert done.result["params"]["kalman.state"] == "xywh"


def test_scores_below_every_searched_threshold_are_named(tune, data, tmp_path):
    low = scaled_scores(data / "sim-dance", tmp_path / "low", 0.1)
    [note] = tune("--trials", 4, root=low).result["notes"]
    assert "starts tracks only above" in note
    assert tune("--trials", 4, out="usual").result["notes"] == []
