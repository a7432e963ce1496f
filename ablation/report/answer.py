"""What a study found, in the few sentences that open its report."""

from ablation.report.path import challengers, latest, promotions
from ablation.report.table import figure
from ablation.report.wording import SIMULATED, counted, listed, progress
from ablation.study.records import StudyRecord

VERDICTS = {
    "helps": "the gain is clear of the noise",
    "hurts": "the loss is clear of the noise",
    "mixed": "the difference depends on the sequence",
    "within noise": "the difference is within the noise",
    "inert": "the tracks are the baseline's",
    None: "the noise was not measured",
}


def headline(record: StudyRecord) -> str:
    baseline, tracker = record["baseline"], latest(record)
    if not baseline:
        return "There are no scores yet."
    gains = {name: result["HOTA"] - baseline[name]["HOTA"] for name, result in tracker.items()}
    if not promotions(record) and not any(gains.values()):
        return "Nothing was promoted." if record["final"] else "Nothing has been promoted so far."
    changes = listed(f"{figure(gain, signed=True)} on {name}" for name, gain in gains.items())
    if not record["final"]:
        return f"So far, HOTA has changed by {changes}."
    clauses = []
    for verdict, clause in VERDICTS.items():
        if names := [name for name, result in tracker.items() if result["verdict"] == verdict]:
            where = listed(names) if len(names) < len(tracker) else "every dataset"
            clauses.append(f"on {where}, {clause}" if len(tracker) > 1 else clause)
    trust = "; ".join(clauses)
    return f"The final tracker changes HOTA by {changes}. {trust[0].upper()}{trust[1:]}."


def tally(record: StudyRecord) -> str:
    """How many variants were tried, promoted and left in doubt."""
    steps, promoted = record["steps"], promotions(record)
    tried = sum(len(challengers(step)) for step in steps)
    sentence = f"Of {counted(tried, 'variant')} tried against an incumbent, {len(promoted)} "
    sentence += "was promoted" if len(promoted) == 1 else "were promoted"
    if promoted:
        doubtful = sum(bool(each.doubts) for each in promoted)
        many = f"{counted(doubtful, 'promotion')} {'are' if doubtful > 1 else 'is'}"
        sentence += f". {many if doubtful else 'No promotion is'} doubtful"
    statuses = [row["status"] for step in steps for row in step["variants"]]
    for status, fate in (("not_run", "could not run for lack of an input"), ("failed", "failed")):
        if status in statuses:
            sentence += f". {counted(statuses.count(status), 'variant')} {fate}"
    return sentence + "."


def passed_over(record: StudyRecord) -> list[str]:
    """A sentence on the variants that help, in steps that promoted nothing."""
    rows = [
        f"{row['label']} ({step['title']})"
        for step in record["steps"]
        for row in challengers(step)
        if row["verdict"] == "helps" and step["promoted"] is None
    ]
    return [f"Helpful by the evidence, but not promoted: {'; '.join(rows)}."] if rows else []


def summary(record: StudyRecord) -> list[str]:
    """The paragraphs for a terminal."""
    doubts = [
        f"Doubtful: {each.row['label']} ({each.step['title']}): {'; '.join(each.doubts)}."
        for each in promotions(record)
        if each.doubts
    ]
    steps = [tally(record), *doubts, *passed_over(record)] if record["steps"] else []
    return [*[SIMULATED] * record["simulated"], *progress(record), headline(record), *steps]
