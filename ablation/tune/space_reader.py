"""From space files and the command line's sweeps to a checked `Space`."""

import fnmatch
import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ablation.settings import blamed_on, find, parse_override, read_yaml
from ablation.tune.axis import Axis, Choice, Interval
from ablation.tune.space import Space
from tracker.config import Config, dotted
from tracker.errors import InputError, unknown
from tracker.parameters import Parameter

DECLARED, FIXED = "declared", "fixed"
PLUGINS = "plugin.*"  # The one pattern that may match nothing.
LOG_RATIO = 10  # A declared range that spans this factor is searched on a log scale.
MOST_CHOICES = 10_000


def read_space(
    names: Iterable[str], base: Config, config_dir: Path | None
) -> dict[str, Axis | None]:
    """The axes of these spaces, by name or path; later entries win. None means "as declared"."""
    axes: dict[str, Axis | None] = {}
    for name in names:
        is_file = Path(name).suffix in (".yaml", ".yml")
        path = Path(name).expanduser() if is_file else find("space", name, config_dir)
        entries = dict(dotted(read_yaml(path)))
        with blamed_on(path):
            for pattern, value in entries.items():
                if not (keys := fnmatch.filter(base, pattern)) and pattern != PLUGINS:
                    raise unknown("setting", pattern, base)
                for key in keys:
                    if value == FIXED:
                        axes.pop(key, None)
                    else:
                        axes[key] = _axis_of_entry(key, base, value)
    return axes


def axis_of_sweep(key: str, base: Config, sweep: Any) -> Axis:
    """One of Hydra's sweeps: `a,b`, `range(…)`, `interval(…)`, `tag(log, interval(…))`."""
    if (parameter := base.parameters.get(key)) is None:
        raise unknown("setting", key, base)
    if sweep.is_discrete_sweep():
        from hydra.core.override_parser.types import QuotedString, Transformer

        listed = itertools.islice(sweep.sweep_iterator(Transformer.identity), MOST_CHOICES + 1)
        return _choice(
            key,
            parameter,
            [each.text if isinstance(each, QuotedString) else each for each in listed],
        )
    if not sweep.is_interval_sweep() or not parameter.bounds:
        raise InputError(f"{key} takes {parameter.valid}; list its values as a,b")
    low, high = (parameter.check(key, end) for end in (sweep.value().start, sweep.value().end))
    log = "log" in sweep.value().tags
    if low >= high or (log and low <= 0):
        raise InputError(f"{key} runs from {low} to {high}; expected {'0 < ' * log}low < high")
    return Interval(low, high, parameter.kind is int, log)


def build_space(base: Config, entries: Mapping[str, Axis | None], provided: set[str]) -> Space:
    """Declared axes shrink to what can run and act. The user's own must do both as they stand."""
    axes: dict[str, Axis] = {}
    for key in (key for key in base if key in entries):
        if (axis := entries[key] or _declared(key, base, provided)) is not None:
            axes[key] = axis
    space, idle = Space(base, axes), set(axes)
    for config in space.probes() if axes else ():
        config.require(provided, "the data")
        idle -= space.acting(dict.fromkeys(idle), config).keys()
    for key in sorted(key for key in idle if entries[key] is not None):
        raise InputError(f"{key} cannot act with the other settings, so there is nothing to search")
    if len(idle) == len(axes):
        raise InputError("nothing is left to search; give a range, as main.limit=interval(0.5,0.9)")
    return Space(base, {key: axis for key, axis in axes.items() if key not in idle})


def _axis_of_entry(key: str, base: Config, value: Any) -> Axis | None:
    if value == DECLARED:
        return None
    if isinstance(value, str) and (sweep := parse_override(f"{key}={value}")).is_sweep_override():
        return axis_of_sweep(key, base, sweep)
    return _choice(key, base.parameters[key], value if isinstance(value, list) else [value])


def _choice(key: str, parameter: Parameter, values: list[Any]) -> Choice:
    if not 0 < len(values) <= MOST_CHOICES:
        raise InputError(
            f"{key} needs from 1 to {MOST_CHOICES:,} values; or use interval(low,high)"
        )
    checked = [parameter.check(key, value) for value in values]
    if not all(isinstance(value, str | float | int | None) for value in checked):
        raise InputError(f"{key} can be searched only over names and numbers; give it one value")
    return Choice(tuple(dict.fromkeys(checked)))


def _declared(key: str, base: Config, provided: set[str]) -> Axis | None:
    """The declaration's own range. A setting that is null follows another, and stays null."""
    parameter = base.parameters[key]
    if not parameter.search or base[key] is None:
        return None
    if not parameter.bounds:
        runnable = [each for each in parameter.search if _needs(base, key, each) <= provided]
        return Choice(tuple(runnable)) if len(runnable) > 1 else None
    low, high = parameter.search
    if parameter.kind is int:
        return Interval(low, high, whole=True)
    zero_is_off = parameter.default == low == 0
    return Interval(low, high, log=0 < low <= high / LOG_RATIO, below=high / 2 * zero_is_off)


def _needs(base: Config, key: str, value: Any) -> set[str]:
    """Also if another axis brings every cost slot into use, as `two_stage` does."""
    bases = base, base.replace({"association.passes": "two_stage"})
    return {need for each in bases for need in each.replace({key: value}).needs()}
