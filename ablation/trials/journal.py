"""Finished searches as an Optuna journal, for optuna-dashboard and `optuna.load_study`.

The records are those that Optuna's `JournalStorage` writes for `add_trials`. Writing them here in
one pass takes microseconds; through Optuna, a record costs a fifth of a small trial.
"""

import functools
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

    `distributions` are in Optuna's JSON. Any other parameter's spans the values that were tried.
    """
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        for number, (name, search) in enumerate(searches.items()):
            print(_record(CREATE_STUDY, study_name=name, directions=[MAXIMIZE]), file=file)
            file.writelines(_trial_lines(number, search, distributions or {}))


def distribution(kind: str, **attributes: Any) -> str:
    """Optuna's JSON for a Float, Int or Categorical distribution."""
    return json.dumps({"name": f"{kind}Distribution", "attributes": attributes})


def _trial_lines(study: int, search: Search, given: Mapping[str, str]) -> Iterator[str]:
    described, choices = dict(given), {}
    for name in {name for point, _ in search for name in point} - given.keys():
        values = list({_scalar(point[name]): 0 for point, _ in search if name in point})
        if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
            kind = "Int" if all(isinstance(value, int) for value in values) else "Float"
            described[name] = distribution(kind, low=min(values), high=max(values))
        else:
            described[name] = distribution("Categorical", choices=values)
            choices[name] = {value: index for index, value in enumerate(values)}
    now = datetime.now(UTC).isoformat(timespec="microseconds")

    @functools.cache
    def opening(names: tuple[str, ...]) -> str:
        """Most of a record is the same for all trials that have these parameters."""
        own = {name: described[name] for name in names}
        times = {"datetime_start": now, "datetime_complete": now}
        return _record(CREATE_TRIAL, study_id=study, distributions=own, **times).removesuffix("}")

    for point, score in search:
        params = {k: choices[k][_scalar(v)] if k in choices else v for k, v in point.items()}
        rest = {"state": FAIL if score is None else COMPLETE, "value": score, "params": params}
        yield f"{opening(tuple(point))}, {json.dumps(rest).removeprefix('{')}\n"


def _record(operation: int, **fields: Any) -> str:
    return json.dumps({"op_code": operation, "worker_id": "motablate", **fields})


def _scalar(value: object) -> Any:
    """Optuna's choices cannot be lists."""
    return json.dumps(value) if isinstance(value, list | dict) else value
