"""Sentences about a study that its captions and its page share."""

from collections.abc import Iterable

from ablation.study.records import StudyRecord

MODELS = {"detector": "the detector", "embedder": "the embedder", "aflink": "AFLink"}
SIMULATED = "Simulated data, not real footage."
STATES = {
    "running": "is still running, or was killed",
    "stopped": "was stopped",
    "failed": "failed",
}


def listed(items: Iterable[str], joiner: str = "and") -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {joiner} {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def title(record: StudyRecord) -> str:
    return f"{'Simulated ablation' if record['simulated'] else 'Ablation'} study on " + listed(
        record["datasets"]
    )


def progress(record: StudyRecord) -> list[str]:
    """Nothing for a finished study."""
    if record["state"] == "finished":
        return []
    done = f"{len(record['steps'])} of {counted(len(record['planned']), 'step')} done"
    return [f"The study {STATES[record['state']]}: {done}."]


def training_overlap(record: StudyRecord) -> list[str]:
    """Whether the scored frames are among those that each model was trained on."""
    seen = {name: info["seen_in_training"] for name, info in record["data"].items()}
    sentences, unseen = [], []
    for key, model in MODELS.items():
        if key != "detector" and not any(key in each for each in seen.values()):
            continue  # The data has no such input.
        yes, no, unknown = (
            [name for name, each in seen.items() if each.get(key) is answer]
            for answer in (True, False, None)
        )
        if yes:
            others = f", but not of {listed(no, 'or')}" if no else ""
            sentences.append(f"{model} was trained on scored frames of {listed(yes)}{others}.")
        elif no:
            unseen.append(f"{model} on {listed(no)}" if unknown else model)
        if unknown:
            where = f" of {listed(unknown)}" if yes or no else ""
            sentences.append(f"whether {model} was trained on scored frames{where} is unknown.")
    if unseen:
        sentences.append(f"no scored frame was used to train {listed(unseen, 'or')}.")
    return [each[0].upper() + each[1:] for each in sentences]


def selection(record: StudyRecord) -> list[str]:
    """Nothing where the survey picked the components, or none was picked."""
    picked = record["settings"]["path"] != "paper" and any(s["promoted"] for s in record["steps"])
    return [
        "The components were picked on the scored sequences, which the held-out gain does not "
        "correct: expect less on new ones."
    ] * picked


def caveats(record: StudyRecord) -> list[str]:
    """What every caption says."""
    return [SIMULATED] * record["simulated"] + training_overlap(record)
