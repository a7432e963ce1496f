"""Which settings mattered, by Optuna's PED-ANOVA (Watanabe et al. 2023)."""

import importlib
import math
import sys
import warnings
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from ablation.tune.search import Search
from ablation.tune.space import Space

LEAST_TRIALS = 20  # It compares the best tenth with the rest, and one trial is no distribution.
MOST_TRIALS = 2000  # Of more, an evenly spaced sample is used.


class _Finished(optuna.Study):
    """A study over given trials. `add_trials` would check and copy each, at ten times the cost."""

    def __init__(self, trials: list[FrozenTrial]) -> None:
        storage = optuna.storages.InMemoryStorage()
        storage.create_new_study([optuna.study.StudyDirection.MAXIMIZE], "finished")
        super().__init__("finished", storage)
        self._finished = trials

    def get_trials(self, *_: Any, **__: Any) -> list[FrozenTrial]:
        return self._finished


def importances(space: Space, search: Search) -> dict[str, float]:
    """Shares that add up to 1, largest first; none where there is too little to go by."""
    scored = [(point, score) for point, score in search.history() if score is not None]
    if len(scored) < LEAST_TRIALS or len({score for _, score in scored}) == 1:
        return {}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    read = optuna.distributions.json_to_distribution
    distributions = {key: read(axis.distribution()) for key, axis in space.axes.items()}
    trials = [
        FrozenTrial(
            number=number,
            trial_id=number,
            state=TrialState.COMPLETE,
            value=score,
            params=point,
            distributions={key: distributions[key] for key in point},
            datetime_start=None,
            datetime_complete=None,
            user_attrs={},
            system_attrs={},
            intermediate_values={},
        )
        for number, (point, score) in enumerate(scored[:: math.ceil(len(scored) / MOST_TRIALS)])
    ]
    varied = (key for key, axis in space.axes.items() if axis.size > 1)
    keys = [key for key in varied if any(key in trial.params for trial in trials)]
    importance = _optuna_importance()
    with warnings.catch_warnings(action="ignore"):  # Of settings that acted in a single trial.
        evaluator = importance.PedAnovaImportanceEvaluator()
        study = _Finished(trials)
        return dict(importance.get_param_importances(study, evaluator=evaluator, params=keys))


def _optuna_importance() -> Any:
    """Without scikit-learn, which takes seconds to import and serves only other evaluators."""
    modules: dict[str, Any] = sys.modules
    hidden = modules.setdefault("sklearn", None) is None
    try:
        return importlib.import_module("optuna.importance")
    finally:
        if hidden:
            del modules["sklearn"]
