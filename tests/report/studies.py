"""Records of studies with known figures."""

import csv
import json
from pathlib import Path

METRICS = ("HOTA", "MOTA", "IDF1", "DetA", "AssA")
SURVEY = Path(__file__).resolve().parents[2] / "results" / "survey.csv"


def result(hota, gain=None, verdict=None, sequences=("s1", "s2"), **more):
    scores = dict.fromkeys(METRICS, hota) | {"IDSW": 3}
    judged = verdict is not None
    return scores | {
        "params": {"main.limit": 0.8, "start.score": 0.5},
        "trials": 6,
        "edge": [],
        "surface": {
            "axes": {"main.limit": [0.7, 0.8], "start.score": [0.5, 0.6, 0.7]},
            "HOTA": [hota - each for each in (1, 2, 3, 0, 4, 0.5)],
        },
        "sequences": {name: dict(scores) for name in sequences},
        "gain": gain,
        "rerun_gain": gain if judged else None,
        "noise": 0.1 if judged else None,
        "interval": [gain - 0.3, gain + 0.4] if judged else None,
        "held_out_gain": gain - 0.05 if judged else None,
        "verdict": verdict,
        **more,
    }


def row(name, results, verdict=None, **more):
    blank = {"reason": None, "commands": [], "notes": [], "overrides": {}, "not_applicable": {}}
    named = {"name": name, "label": name, "status": "ok", "verdict": verdict, "results": results}
    return blank | named | more


def step(name, rows, promoted=None, **more):
    return {
        "name": name,
        "title": name,
        "table": None,
        "kind": "promote",
        "incumbent": rows[0]["name"],
        "promoted": promoted,
        "decision": f"{promoted} is promoted." if promoted else "The incumbent stays.",
        "on_paper_path": True,
        "notes": [],
        "variants": rows,
    } | more


def study(steps, final=None, **more):
    baseline = steps[0]["variants"][0]["results"]
    data = {
        name: {
            "rules": "plain",
            "split": "all",
            "det": "yolox_x",
            "seen_in_training": {},
            "statistics": {"images": 1200, "boxes_per_image": 21.125, "movement": 0.0364},
            "effective_sequences": 2.0,
            "notes": [],
            "sequences": {
                sequence: {"frames": 10, "boxes": 99, "OCOM": index / 100, "MCOM": None}
                for index, sequence in enumerate(each["sequences"])
            },
        }
        for name, each in baseline.items()
    }
    provenance = dict.fromkeys(("command", "data", "fingerprint", "started", "updated"), "x")
    return {
        "format": 1,
        "simulated": False,
        "state": "finished" if final else "running",
        "datasets": list(baseline),
        "data": data,
        "settings": {"start": None, "path": "greedy", "rule": "survey", "tune_on": "val"},
        "notes": [],
        "planned": [each["name"] for each in steps],
        "baseline": baseline,
        "steps": steps,
        "final_online": final or {},
        "final": final or {},
        "final_verdict": "helps" if final else None,
        "removals": [],
        "orders": [],
        "provenance": provenance | {"versions": {"numpy": "2"}, "inputs": {}},
    } | more


def small_study(datasets=("A", "B"), variant="new", name="first", sequences=("s1", "s2")):
    """One step, in which `variant` takes HOTA from 50 to 52 and `worse` to 49."""

    def results(*values):
        return {dataset: result(*values, sequences=sequences) for dataset in datasets}

    rows = [
        row("old", results(50.0, 0.0)),
        row(variant, results(52.0, 2.0, "helps"), "helps"),
        row("worse", results(49.0, -1.0, "hurts"), "hurts"),
    ]
    return study([step(name, rows, variant)], results(52.0, 2.0, "helps"))


def hostile_study(name):
    """With `name` wherever a user can put one."""
    record = small_study((name, "B"), name, name, (name, "s2"))
    missing = row("gone", {}, status="not_run", reason=name, commands=[name], notes=[name])
    record["steps"][0]["variants"].append(missing)
    record["steps"][0]["variants"][1]["verdict"] = "mixed"
    record["data"][name] |= {"det": name, "split": name}
    record["notes"], record["settings"]["start"] = [name], name
    record["provenance"] |= {"command": name, "inputs": {name: {name: {"truth": "00"}}}}
    return record


def survey_as_study(scale=1):
    """The published tables as if they were ours, with each gain in HOTA times `scale`."""
    tables = {}
    for line in csv.DictReader(SURVEY.read_text(encoding="utf-8").splitlines()):
        if line["step"]:
            tables.setdefault(line["step_name"], []).append(line)
    steps = []
    for name, lines in tables.items():
        rows = {}
        for line in lines:
            gain = float(line["delta_HOTA"] or 0) * scale
            verdict = "helps" if gain > 0.25 else "hurts" if gain < -0.25 else "within noise"
            judged = line["incumbent"] == "no" and line["delta_HOTA"]
            scores = {metric: float(line[metric]) for metric in METRICS}
            scores["HOTA"] += gain - gain / scale
            found = result(scores["HOTA"], gain, verdict if judged else None) | scores
            rows.setdefault(line["variant"], row(line["variant"], {}, found["verdict"]))
            rows[line["variant"]]["results"][line["dataset"]] = found
        incumbent = next((each["variant"] for each in lines if each["incumbent"] == "yes"), None)
        kept = next(each["variant"] for each in lines if each["promoted"] != "no")
        steps.append(
            step(name, list(rows.values()), None if kept == incumbent else kept)
            | {"table": int(lines[0]["table"]), "incumbent": incumbent}
            | {"kind": "promote" if incumbent else "choose"}
        )
    return study(steps)


def write(folder, record):
    folder.mkdir(exist_ok=True)
    (folder / "study.json").write_text(json.dumps(record), encoding="utf-8")
    return folder
