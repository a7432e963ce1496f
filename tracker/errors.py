"""How bad input is reported, here and in the layers above."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The user's input is wrong. The message says where, what was found and what would work."""


class InputWarning(UserWarning):
    """The input was usable, but the user should know how it was read."""


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a wrong name: it offers the nearest right one, or else lists them."""
    names = [str(each) for each in known]
    nearest = difflib.get_close_matches(str(name), names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"expected one of {', '.join(names)}"
    return InputError(f"unknown {kind} {name!r}; {advice}")
