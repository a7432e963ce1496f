"""`motablate run` and `status`, through the real tracker on a little simulated data."""

import csv
import json
import shutil

import pytest

from ablation.data.simulate import simulate_dataset
from ablation.scoring.counts import Counts
from ablation.study import folder as study_folder
from ablation.study import plan, source
from ablation.study.protocol import load_protocol
from ablation.study.records import opened_study
from ablation.trials.folder import lock
from cli.main import main

SMALL = ["grid.match.points=3", "grid.start.points=1", "reruns=3", "--workers", "1"]


def tiny(name, seed, part):
    return simulate_dataset(name, seed, part, sequences=3, frames=40, people=6)


@pytest.fixture(autouse=True, scope="module")
def little_data():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "simulate_dataset", tiny)
        patch.setattr(plan, "with_simulated_model", lambda datasets, seed: datasets)  # No torch.
        yield


@pytest.fixture(scope="module")
def whole(tmp_path_factory, little_data):
    """All 13 steps on the paper's path."""
    out = tmp_path_factory.mktemp("whole")
    with pytest.raises(SystemExit) as stop:
        main(["run", "--out", str(out), "--dataset", "sim-street", "path=paper", *SMALL])
    assert not stop.value.code
    return out


@pytest.fixture
def run(motablate, tmp_path):
    def short(*args, out=tmp_path / "out"):
        return motablate("run", "--out", out, "--dataset", "sim-dance", *SMALL, *args)

    return short


def record_in(folder):
    return json.loads((folder / "study.json").read_text(encoding="utf-8"))


def own_step(tmp_path, text):
    (tmp_path / "own" / "step").mkdir(parents=True)
    (tmp_path / "own" / "step" / "mine.yaml").write_text(text, encoding="utf-8")
    return "--config-dir", tmp_path / "own", "steps=[mine]"


def test_every_row_runs_with_the_same_budget(whole):
    record = record_in(whole)
    assert (record["state"], record["simulated"], len(record["steps"])) == ("finished", True, 13)
    for step in record["steps"]:
        assert step["on_paper_path"]
        for row in step["variants"]:
            if not row["name"].startswith("aflink"):
                assert row["results"]["sim-street"]["trials"] == 3, row["name"]


def test_the_incumbent_carries_over_exactly(whole):
    record = record_in(whole)

    def scores(result):
        return [result[key] for key in ("HOTA", "MOTA", "IDF1", "params", "sequences", "surface")]

    last = record["baseline"]["sim-street"]
    for step in (step for step in record["steps"] if step["kind"] == "promote"):
        results = {row["name"]: row["results"].get("sim-street") for row in step["variants"]}
        assert scores(results[step["incumbent"]]) == scores(last)
        last = results[step["promoted"] or step["incumbent"]]
    assert scores(record["final"]["sim-street"]) == scores(last)
    assert record["provenance"]["trackeval"]["sim-street"] == pytest.approx(last["HOTA"], abs=1e-6)


def test_the_final_tracker_has_every_promotion(whole):
    from ablation.settings import load_config

    config = load_config(whole / "best" / "sim-street.yaml")
    expected = {
        "kalman.state": "xywh",
        "oai.enabled": True,
        "cwku.enabled": True,
        "lifecycle.confirm_hits": 2,
        "cmc.method": "gmc",
        "main.boost_confidence": 0.75,
        "main.summation": "weighted_sum",
        "association.passes": "two_stage",
        "post.fill": "gsi",
    }
    assert {key: config[key] for key in expected} == expected
    assert len(record_in(whole)["removals"]) == len(expected)


def test_the_journal_and_the_csv_hold_each_grid(whole):
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    result = record_in(whole)["steps"][0]["variants"][2]["results"]["sim-street"]
    storage = JournalStorage(JournalFileBackend(str(whole / "optuna.journal")))
    study = optuna.load_study(study_name="kalman_state/xywh/sim-street", storage=storage)
    assert (len(study.trials), study.best_value) == (3, result["HOTA"])
    with (whole / "trials.csv").open(encoding="utf-8") as file:
        lines = [r for r in csv.DictReader(file) if r["step"] == "kalman_state"]
    grid = [float(r["HOTA"]) for r in lines if (r["variant"], r["purpose"]) == ("xywh", "grid")]
    assert grid == result["surface"]["HOTA"]


def test_a_finished_study_is_only_shown_again_and_its_tables_fit(whole, motablate):
    before = (whole / "study.json").read_bytes()
    again = motablate("run", "--out", whole, "--dataset", "sim-street", "path=paper", *SMALL)
    assert (again.code, (whole / "study.json").read_bytes()) == (0, before)
    assert "Table 15: Post-processing (simulated data)" in again.out
    assert max(len(line) for line in again.out.splitlines() if str(whole) not in line) <= 100
    assert "Finished: 13 of 13 steps" in motablate("status", whole).out


def test_workers_and_scorer_change_nothing(run, tmp_path):
    steps = "steps=[kalman_state]", "grid.match.points=1", "reruns=2", "--fresh"
    run(*steps, out=tmp_path / "a")
    run(*steps, "--workers", "2", out=tmp_path / "b")
    run(*steps, "scorer=trackeval", out=tmp_path / "c")
    a, b, c = (record_in(tmp_path / name) for name in "abc")
    assert a["steps"] == b["steps"]
    assert c["final"]["sim-dance"]["HOTA"] == pytest.approx(a["final"]["sim-dance"]["HOTA"])


def test_fewer_than_three_datasets_use_the_significant_rule_and_say_so(run, tmp_path):
    assert "The rule is `significant`" in run("steps=[]").out
    run("steps=[]", "--dataset", "sim-crowd", "--dataset", "sim-street", out=tmp_path / "three")
    assert record_in(tmp_path / "three")["settings"]["rule"] == "survey"


def test_a_users_step_with_an_inert_row_and_an_odd_name(run, tmp_path):
    step = "variants:\n  '=[red]a_b': {set: {output.min_area: 0.001}}\n"
    done = run(*own_step(tmp_path, step), "kalman.state=xyah", "tune_on=train", "orders=1")
    [step] = record_in(tmp_path / "out")["steps"]
    assert [(row["name"], row["status"]) for row in step["variants"]] == [
        ("incumbent", "ok"),
        ("=[red]a_b", "inert"),
    ]
    assert "=[red]a_b" in done.out
    assert ",'=[red]a_b," in (tmp_path / "out" / "trials.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("header", ["", "# @package _global_\n"])
def test_a_users_study_file_sets_defaults_and_the_command_line_wins(tmp_path, header):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "mine.yaml").write_text(f"{header}steps: [cmc, oai]\nrule: no_harm\n")
    settings = load_protocol(["study=mine", "rule=survey"], tmp_path).settings
    assert (settings.steps, settings.rule) == (["cmc", "oai"], "survey")


def test_real_data_without_an_input_gets_the_command_and_no_score(motablate, shared_data, tmp_path):
    data = "--data", shared_data, "--dataset", "MOT15", "--det", "frcnn"
    done = motablate(
        "run", *data, "--sequences", "TUD-Campus", "--out", tmp_path, "steps=cmc", *SMALL
    )
    row = record_in(tmp_path)["steps"][0]["variants"][1]
    assert (done.code, row["status"], row["results"]) == (0, "not_run", {})
    assert row["commands"][0].startswith("motablate prepare cmc --method gmc --data")
    assert row["commands"][0] in done.out


def test_a_disagreement_with_trackeval_fails_the_study(run, tmp_path, monkeypatch):
    check = study_folder.check_written

    def doubled_misses(dataset, tracks, ours, view):
        vector = ours.vector.copy()
        vector[0] += 1
        return check(dataset, tracks, Counts(vector), view)

    monkeypatch.setattr(study_folder, "check_written", doubled_misses)
    done = run("steps=[]")
    assert (done.code, record_in(tmp_path / "out")["state"]) == (1, "failed")
    assert "the scorers disagree" in done.err


def test_a_stopped_study_goes_on(run, motablate, tmp_path):
    assert run("steps=[oai]", "--fresh", "--time-limit", "0.000001s").code == 75
    assert "Stopped: 0 of 1 steps" in motablate("status", tmp_path / "out").out
    assert run("steps=[oai]").code == 0
    assert record_in(tmp_path / "out")["state"] == "finished"


def test_a_dry_run_writes_nothing(run, tmp_path):
    done = run("steps=[kalman_state]", "--dry-run")
    assert ["3", "kalman_state", "3", "of", "3", "38"] in [
        line.split()[:6] for line in done.out.splitlines()
    ]
    assert not (tmp_path / "out").exists()


def test_a_folder_that_holds_anything_else_is_refused(run, whole, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "thesis.tex").write_text("mine")
    assert "already holds other files" in run().err
    assert "a study on other data" in run(out=whole).err
    newer = shutil.copytree(whole, tmp_path / "newer")
    (newer / "study.json").write_text(json.dumps(record_in(whole) | {"format": 2}))
    assert "has format 2" in run(out=newer).err
    run("steps=[]", out=tmp_path / "busy")
    with lock(tmp_path / "busy"):
        assert "in use" in run("steps=[]", out=tmp_path / "busy").err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["step=[oai]"], "did you mean 'steps'"),
        (["+typo=1"], "unknown setting 'typo'"),
        (["steps=[kalman]"], "did you mean 'kalman_state'"),
        (["steps=[oai,oai]"], "oai is listed twice"),
        (["steps=oai,cmc"], "write a list as [a,b]"),
        (["rule=signifcant"], "did you mean 'significant'"),
        (["grid=fin"], "did you mean 'fine'"),
        (["grid.match.point=3"], "grid.match.point"),
        (["grid.match.points=0"], "points is 0"),
        (["grid.match.ladder=[2]"], "main.limit is 2"),
        (["reruns=1"], "needs 2 or more"),
        (["reruns=0"], "needs reruns"),
        (["start=nothing"], "unknown preset"),
        (["kalman.state=xy"], "unknown kalman.state"),
        (["main.limit=0.5"], "is tuned on the grid"),
        (["view=cars"], "unknown class"),
        (["orders=[[oai]]"], "must list all"),
        (["--split", "half"], "--split needs --data"),
        (["--dataset", "MOT17"], "add --data"),
    ],
)
def test_bad_input_fails_before_any_work(run, tmp_path, args, message):
    done = run(*args)
    assert (done.code, done.err.count("\n")) == (2, 1)
    assert message in done.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no variants"),
        ("variant: {}", "did you mean 'variants'"),
        ("variants: [a]", "expected a mapping"),
        ("variants: {off: {}}", "quote the name"),
        ("variants: {a: {oai.enabled: true}}", "unknown key 'oai.enabled'"),
        ("variants: {a: {set: {oai.enable: true}}}", "did you mean 'oai.enabled'"),
        ("variants: {a: {set: {main.limit: 0.5}}}", "axis of the grid"),
        ("variants: {a: {own: {oai.max_iou: 0.5}}}", "expected a list"),
        ("variants: {a: {own: {oai.max_iou: [7]}}}", "oai.max_iou is 7"),
    ],
)
def test_a_faulty_step_is_refused_with_its_file(run, tmp_path, text, message):
    done = run(*own_step(tmp_path, text))
    assert done.code == 2
    assert "mine.yaml" in done.err and message in done.err


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record["steps"][0].pop("variants"),
        lambda record: record.update(steps=[3]),
        lambda record: record.update(provenance=None, state="stopped"),
        lambda record: record.update(removals=None),
    ],
)
@pytest.mark.parametrize("command", ["report", "status"])
def test_a_damaged_record_is_named(whole, motablate, tmp_path, command, damage):
    record = record_in(whole)
    damage(record)
    (tmp_path / "study.json").write_text(json.dumps(record))
    done = motablate(command, tmp_path)
    assert done.code == 2 and "study.json was changed or damaged" in done.err


def test_a_bug_is_not_blamed_on_an_intact_record(whole):
    with pytest.raises(KeyError), opened_study(whole):
        raise KeyError


def test_a_changed_record_is_written_anew(run, tmp_path):
    run("steps=[oai]")
    record = record_in(tmp_path / "out")
    (tmp_path / "out" / "study.json").write_text(json.dumps(record | {"steps": [3]}))
    assert run("steps=[oai]").code == 0
    assert record_in(tmp_path / "out")["steps"] == record["steps"]


def test_a_start_that_was_tuned_on_these_frames_is_flagged(run, tmp_path):
    run("steps=[]", out=tmp_path / "first")
    run("steps=[]", f"start='{tmp_path / 'first' / 'best' / 'sim-dance.yaml'}'")
    assert "itself tuned on scored frames of sim-dance" in record_in(tmp_path / "out")["notes"][-1]
