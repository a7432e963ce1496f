"""How a component declares its parameters. Validation, help and search spaces come from this."""

import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tracker.errors import InputError, unknown

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Parameter:
    """One setting. Its type is that of its bounds, or it is one of `choices`."""

    default: Any
    doc: str
    bounds: tuple[float, float] | None = None  # Both ends are valid.
    choices: tuple[Any, ...] = ()
    search: tuple[Any, ...] = ()  # (low, high) or some choices; empty where no search should go.
    when: Callable[[Values], Any] | None = None  # Whether it can act, given its neighbours.
    parse: Callable[[Any], Any] | None = None  # For the few that are neither number nor choice.

    @property
    def kind(self) -> type:
        return type(self.bounds[0]) if self.bounds else type(self.default)

    @property
    def valid(self) -> str:
        """What it accepts, in words."""
        if self.bounds:
            words = "{:g} to {:g}".format(*self.bounds).replace("to inf", "or more")
            return words + (", or null" if self.default is None else "")
        return ", ".join(map(spelled, self.choices))

    def check(self, name: str, value: Any) -> Any:
        """The value in its one canonical form, so that equal settings have equal keys."""
        if self.parse:
            return self.parse(value)
        if not self.bounds:
            if any(value == choice and type(value) is type(choice) for choice in self.choices):
                return value
            raise unknown(name, spelled(value), map(spelled, self.choices))
        if value is None and self.default is None:
            return None
        number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        inside = number and math.isfinite(value) and self.bounds[0] <= value <= self.bounds[1]
        if inside and self.kind(value) == value:
            return self.kind(value)
        noun = "whole number" if self.kind is int else "number"
        raise InputError(f"{name} is {value!r}; expected a {noun}, {self.valid}")


@dataclass(frozen=True)
class Component:
    """A part of the tracker that can be switched or swapped."""

    doc: str
    paper: str
    parameters: Mapping[str, Parameter]


def spelled(value: Any) -> str:
    """A value as YAML writes it."""
    return "null" if value is None else str(value).lower() if type(value) is bool else str(value)


def number(
    default: float | None,
    bounds: tuple[float, float],
    doc: str,
    search: tuple[float, ...] = (),
    when: Callable[[Values], Any] | None = None,
) -> Parameter:
    """A float, or a whole number if the bounds are ints. With a default of None it may be null."""
    return Parameter(default, doc, bounds=bounds, search=search, when=when)


def choice(
    choices: tuple[Any, ...],
    doc: str,
    search: tuple[Any, ...] | None = None,
    when: Callable[[Values], Any] | None = None,
) -> Parameter:
    """One of several values; the first is the default, and a search tries all unless told."""
    search = choices if search is None else search
    return Parameter(choices[0], doc, choices=choices, search=search, when=when)


def switch(
    doc: str, searched: bool = True, when: Callable[[Values], Any] | None = None
) -> Parameter:
    return choice((False, True), doc, None if searched else (), when)
