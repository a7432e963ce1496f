"""Settings to try, all found from the declarations."""

import numpy as np

from ablation.settings import group_files
from tracker.components import PARAMETERS
from tracker.passes import SLOTS

ONLINE = {key: p for key, p in PARAMETERS.items() if not key.startswith("post.")}
PRESETS = sorted(group_files("preset", None))

# For the numbers that declare no search range, or whose range does nothing in a small scene.
OWN_RANGES = {
    "appearance_gate": (0.05, 0.5),
    "ambiguity": (0.05, 0.6),
    "duplicate_iou": (0.8, 0.2),
    "lost_damping": (1.0, 0.7),
    "confirm_score": (1.0, 0.7),
    "usual_score": (0.0, 1.0),
    "min_streak": (1, 3),
    "min_area": (10.0, 2500.0),
    "max_aspect": (2.0, 1.1),
    "lost_frames": (6, 0),
    "bank_size": (5, 1),
}


def values_of(key):
    """Every choice, or the ends of a number's useful range."""
    parameter = ONLINE[key]
    return parameter.choices or OWN_RANGES.get(key.split(".")[1], parameter.search)


def random_changes(seed):
    """About a third of the settings changed; numbers of the costs at times to far extremes."""
    rng, changes = np.random.default_rng(seed), {}
    for key, parameter in ONLINE.items():
        values = values_of(key)
        if rng.random() > (0.5 if len(values) > 2 else 0.25):
            continue
        if parameter.choices:
            changes[key] = values[rng.integers(len(values))]
        else:
            extreme = key.startswith(SLOTS) and rng.random() < 0.3
            low, high = parameter.bounds if extreme else sorted(values)
            changes[key] = parameter.kind(rng.uniform(low, high + (parameter.kind is int)))
    return changes
