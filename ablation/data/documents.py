"""The small YAML files that describe data. Every scalar stays text, so `0010` is a name, not 8."""

import itertools
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from ablation.data.limits import MAX_ID, MAX_SETTINGS_BYTES, MAX_YAML_VALUES, within_size
from ablation.files import read_text
from tracker.errors import InputError, unknown


class UniqueKeys(yaml.constructor.BaseConstructor):
    """A loader's first base class, with the checks that PyYAML lacks."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases of aliases let a few lines stand for more values than memory holds."""
        nodes = [node]
        for each in nodes:
            if isinstance(each, yaml.MappingNode):
                nodes += itertools.chain.from_iterable(each.value)
            elif isinstance(each, yaml.SequenceNode):
                nodes += each.value
            if len(nodes) > MAX_YAML_VALUES:
                raise yaml.YAMLError(f"it expands past the limit of {MAX_YAML_VALUES:,} values")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would silently keep the last of two equal keys."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)


class _TextLoader(UniqueKeys, yaml.BaseLoader):
    pass


def read_document(path: Path, keys: Collection[str] | None = None) -> dict[str, Any]:
    return as_mapping(load_yaml(path, _TextLoader), str(path), keys)


def load_yaml(path: Path, loader: Any) -> object:
    try:
        return yaml.load(read_text(within_size(path, MAX_SETTINGS_BYTES)), loader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def as_mapping(value: object, where: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    """`where` begins each error. With `keys`, no other key is allowed."""
    if value in (None, ""):
        return {}
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected lines of `key: value`")
    if keys is not None and (wrong := [key for key in value if key not in keys]):
        raise InputError(f"{where}: {unknown('key', wrong[0], keys)}")
    return value


def as_names(value: object, where: str) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise InputError(f"{where}: expected a list of names, such as [a, b]")
    return value


def as_numbered_names(value: object, where: str, start: int) -> dict[int, str]:
    """From `{number: name}`, or from a list whose first name has the number `start`."""
    if not isinstance(value, dict):
        return dict(enumerate(as_names(value, where), start))
    numbers = [int(as_number(number, where)) for number in value]
    return dict(zip(numbers, as_names(list(value.values()), where), strict=True))


def as_number(value: object, where: str) -> float:
    try:
        number = float(value) if isinstance(value, str | int | float) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not abs(number) <= MAX_ID:
        found = f" is {value[:40]!r};" if isinstance(value, str) else ":"
        raise InputError(f"{where}{found} expected a number below 2^53")
    return number


def as_range(value: object, where: str) -> tuple[float, float]:
    ends = [as_number(each, where) for each in value] if isinstance(value, list) else []
    if len(ends) != 2 or ends[0] > ends[1]:
        raise InputError(f"{where}: expected [lowest, highest]")
    return ends[0], ends[1]
