"""The decorators with which a file declares its component; users get them as `motablate.plugin`.

Each takes the component's parameters as keywords: `weight=between(0.1, 1.0)`, or a plain number
for one that is not searched. The function reads them from its argument `p`.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.boxes import Array
from tracker.parameters import Parameter, Values, number
from tracker.records import record

Function = Callable[..., Any]
Declare = Callable[[Function], "Plugin"]

ARGUMENTS = {
    "distance": ("track", "detection", "p"),
    "cost": ("track", "detection", "p"),
    "start_rule": ("detection", "tracks", "p"),
    "post_processor": ("tracks", "p"),
}
APPEARANCE = ("feature", "embedding")


@dataclass(frozen=True, eq=False)
class Plugin:
    kind: str  # distance, cost, start_rule, post_processor or command
    function: Function
    parameters: Mapping[str, Parameter]
    compiled: bool = False
    embeddings: bool = False
    reach: float = math.inf
    least: float = 0.0

    def __call__(self, *args: Any) -> Any:
        return self.function(*args)

    @property
    def bounds(self) -> tuple[float, float]:
        """What it may return."""
        return self.least, 1.0 if self.kind == "distance" else math.inf

    @property
    def p_type(self) -> np.dtype[Any]:
        return record(**{name: each.kind for name, each in self.parameters.items()}, _=int)

    def p(self, values: Values) -> Array:
        """An array of one record, which is the function's `p`."""
        return np.array([(*(values[name] for name in self.parameters), 0)], self.p_type)


def between(low: float, high: float, default: float | None = None) -> Parameter:
    """A parameter to be searched from `low` to `high`: whole if both are, by default midway."""
    whole = isinstance(low, int) and isinstance(high, int) and not isinstance(default, float)
    if not low < high:
        raise ValueError(f"between({low}, {high}) is empty; the lower end comes first")
    if default is not None and not low <= default <= high:
        raise ValueError(f"the default {default} is not between {low} and {high}")
    kind = int if whole else float
    return _parameter(kind((low + high) / 2 if default is None else default), kind(low), kind(high))


def distance(
    *, reach: float = math.inf, compiled: bool = True, embeddings: bool = False, **parameters: Any
) -> Declare:
    """`f(track, detection, p)` gives 0 to 1, in place of the main cost's 1 - IoU.

    `reach` promises that it is 1 for boxes that stay apart after each side of both has moved out by
    that share of the box: 0 for a kind of IoU. The pairs beyond it are then never asked.
    """
    return _declare("distance", parameters, compiled=compiled, embeddings=embeddings, reach=reach)


def cost(
    *, least: float = 0.0, compiled: bool = True, embeddings: bool = False, **parameters: Any
) -> Declare:
    """`f(track, detection, p)` is added to the main cost. It is never below `least`."""
    options = {"compiled": compiled, "embeddings": embeddings, "least": min(least, 0.0)}
    return _declare("cost", parameters, **options)


def start_rule(*, compiled: bool = True, **parameters: Any) -> Declare:
    """`f(detection, tracks, p)` says whether a leftover detection may start a track."""
    return _declare("start_rule", parameters, compiled=compiled)


def post_processor(**parameters: Any) -> Declare:
    """`f(tracks, p)` turns a whole sequence's `Boxes` into others, in plain Python."""
    return _declare("post_processor", parameters)


def _declare(kind: str, parameters: Mapping[str, Any], **options: Any) -> Declare:
    own = declared(parameters)
    arguments = [*ARGUMENTS[kind], *(APPEARANCE if options.get("embeddings") else ())]

    def declare(function: Function) -> Plugin:
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError:
            raise TypeError(f"a {kind} takes ({', '.join(arguments)})") from None
        return Plugin(kind, function, own, **options)

    return declare


def declared(given: Mapping[str, Any]) -> dict[str, Parameter]:
    for name, value in given.items():
        if name == "file" or hasattr(np.record, name):  # NumPy would answer for `p.size` itself.
            raise ValueError(f"a parameter cannot be named {name}; choose another name")
        if not isinstance(value, Parameter | int | float):
            raise ValueError(f"{name}={value!r} is no parameter; write {name}=between(low, high)")
    return {k: v if isinstance(v, Parameter) else _parameter(v) for k, v in given.items()}


def _parameter(default: float, *search: float) -> Parameter:
    bounds = (-(2**53), 2**53) if isinstance(default, int) else (-math.inf, math.inf)
    return number(default + 0, bounds, "A plug-in's parameter.", search)
