"""The path that a study took: what left each step, and which promotions are in doubt."""

from dataclasses import dataclass

from ablation.report.wording import counted, listed
from ablation.study.records import Result, StepRecord, StudyRecord, VariantRecord

ABOVE_NOISE = ("helps", "hurts", "mixed")
DOUBTS = {
    "within noise": "its gain is within the noise",
    "hurts": "it lowers HOTA",
    "mixed": "its gain is mixed across datasets or sequences",
    "inert": "it changes no track",
    "failed": "it could not be checked",
    None: "its noise was not measured",
}


def row_named(step: StepRecord, name: str | None) -> VariantRecord | None:
    return next((row for row in step["variants"] if row["name"] == name), None)


def label_of(step: StepRecord, name: str | None) -> str:
    row = row_named(step, name)
    return row["label"] if row else name or "nothing"


def kept_on(step: StepRecord, dataset: str) -> VariantRecord | None:
    """The row that this dataset goes on with."""
    name = step.get("promoted_by_dataset", {}).get(dataset, step["promoted"])
    row = row_named(step, name)
    return row if row and dataset in row["results"] else row_named(step, step["incumbent"])


def promoted_rows(step: StepRecord) -> list[VariantRecord]:
    """One at most, unless the datasets go on with different rows."""
    names = {step["promoted"], *step.get("promoted_by_dataset", {}).values()} - {step["incumbent"]}
    return [row for row in step["variants"] if row["name"] in names]


def challengers(step: StepRecord) -> list[VariantRecord]:
    """The rows that have a gain."""
    rows = step["variants"] if step["kind"] == "promote" else []
    return [row for row in rows if row["results"] and row["name"] != step["incumbent"]]


def trackers(record: StudyRecord) -> list[dict[str, Result]]:
    """The results of the baseline, and of the tracker that leaves each step."""
    path, steps = [record["baseline"]], record["steps"]
    for index, step in enumerate(steps):
        if step["kind"] == "promote":
            rows = {name: kept_on(step, name) for name in path[-1]}
            path.append({name: row["results"][name] for name, row in rows.items() if row})
        elif index + 1 < len(steps):
            # A choice is scored in a context of its own; the tracker shows in what comes next.
            incumbent = row_named(steps[index + 1], steps[index + 1]["incumbent"])
            path.append(incumbent["results"] if incumbent else path[-1])
        else:
            path.append(record["final"] or path[-1])
    return path


def latest(record: StudyRecord) -> dict[str, Result]:
    """The final tracker, or the one that an unfinished study has reached."""
    return record["final"] or trackers(record)[-1]


@dataclass(frozen=True)
class Promotion:
    step: StepRecord
    row: VariantRecord
    doubts: list[str]


def promotions(record: StudyRecord) -> list[Promotion]:
    return [
        Promotion(step, row, _doubts(record, step, row))
        for step in record["steps"]
        if step["kind"] == "promote"
        for row in promoted_rows(step)
    ]


def _doubts(record: StudyRecord, step: StepRecord, row: VariantRecord) -> list[str]:
    verdicts: list[tuple[str | None, str]] = [(row["verdict"], "at its step")]
    verdicts += [
        ("failed" if each["status"] == "failed" else each["verdict"], "in the final tracker")
        for each in record["removals"]
        if each["step"] == step["name"]
    ]
    doubts = [
        f"{listed(places)}, {doubt}"
        for verdict, doubt in DOUBTS.items()
        if (places := [place for found, place in verdicts if found == verdict])
    ]
    orders = record["orders"]
    if differing := sum(not order["holds"][step["name"]] for order in orders):
        doubts.append(f"it is not kept in {differing} of {counted(len(orders), 'other order')}")
    return doubts
