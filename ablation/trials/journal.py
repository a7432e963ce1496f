"""Finished searches as an Optuna journal, for optuna-dashboard and `optuna.load_study`.

The records are those that Optuna's `JournalStorage` writes for `add_trials`. Writing them here in
one pass is some forty times faster; through Optuna, a record costs a sixth of a small trial.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ablation.files import atomic

JOURNAL = "optuna.journal"
CREATE_STUDY, CREATE_TRIAL = 0, 4  # optuna.storages.journal's operation codes
MAXIMIZE = 2  # optuna.study.StudyDirection
COMPLETE, FAIL = 1, 3  # optuna.trial.TrialState

Search = Sequence[tuple[Mapping[str, Any], float | None]]
"""Each trial's parameters and its score, which is None if it failed."""


def write_journal(
    path: Path, searches: Mapping[str, Search], distributions: Mapping[str, str] | None = None
) -> None:
    """One Optuna study for each search.

    `distributions` are in Optuna's JSON; any other parameter is a choice among the values tried.
    """
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        for number, (name, search) in enumerate(searches.items()):
            study = {"op_code": CREATE_STUDY, "study_name": name, "directions": [MAXIMIZE]}
            for record in (study, *_trial_records(number, search, distributions or {})):
                file.write(json.dumps(record | {"worker_id": "motablate"}) + "\n")


def _trial_records(
    study: int, search: Search, distributions: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    choices: dict[str, dict[Any, int]] = {}
    for point, _ in search:
        for name in point.keys() - distributions.keys():
            seen = choices.setdefault(name, {})
            seen.setdefault(_choice(point[name]), len(seen))
    described = dict(distributions) | {
        name: json.dumps({"name": "CategoricalDistribution", "attributes": {"choices": list(seen)}})
        for name, seen in choices.items()
    }
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    for point, score in search:
        yield {
            "op_code": CREATE_TRIAL,
            "study_id": study,
            "state": FAIL if score is None else COMPLETE,
            "value": score,
            "datetime_start": now,
            "datetime_complete": now,
            "distributions": {name: described[name] for name in point},
            "params": {
                name: choices[name][_choice(value)] if name in choices else value
                for name, value in point.items()
            },
        }


def _choice(value: object) -> object:
    """Optuna's choices are scalars."""
    return value if isinstance(value, int | float | str | None) else json.dumps(value)
