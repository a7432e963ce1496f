"""Steps and their variants, as sweeps/step/*.yaml declare them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ablation.settings import blamed_on, read_yaml
from tracker.config import Config, dotted
from tracker.errors import InputError, unknown

INCUMBENT = "incumbent"

STEP_FIELDS: dict[str, Any] = {
    "title": str,
    "table": int,
    "kind": str,
    "paper": list,
    "after": list,
    "last": bool,
    "context": dict,
    "note": str,
    "variants": dict,
}
VARIANT_FIELDS: dict[str, Any] = {
    "label": str,
    "set": dict,
    "own": dict,
    "not_on": dict,
    "note": str,
}
KINDS = {
    str: "text",
    int: "a whole number",
    list: "a list",
    dict: "a mapping",
    bool: "true or false",
}


@dataclass(frozen=True)
class Variant:
    name: str
    label: str
    overrides: dict[str, Any] = field(default_factory=dict)
    """Every key of its step, so that it means the same whatever tracker comes in."""
    own: dict[str, Any] = field(default_factory=dict)
    not_on: dict[str, str] = field(default_factory=dict)  # The reason, by rules or dataset name.
    note: str | None = None


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    variants: tuple[Variant, ...]
    kind: Literal["promote", "choose"] = "promote"
    table: int | None = None
    paper: tuple[str, ...] = ()  # The survey's choice; of several, the best on each dataset.
    context: dict[str, Any] = field(default_factory=dict)  # Holds while a choice is made, only.
    after: tuple[str, ...] = ()  # In other orders it still follows these steps,
    last: bool = False  # or all.
    note: str | None = None


def checked(given: object, fields: Mapping[str, type]) -> dict[str, Any]:
    """A mapping with only these keys, each of its type. Null counts as not given."""
    if not isinstance(given, dict | None):
        raise InputError(f"found {given!r}; expected a mapping with {', '.join(fields)}")
    for key, value in (given or {}).items():
        if key not in fields:
            raise unknown("key", key, fields)
        if value is not None and type(value) is not fields[key]:
            raise InputError(f"{key} is {value!r}; expected {KINDS[fields[key]]}")
    return {key: value for key, value in (given or {}).items() if value is not None}


def read_step(path: Path, axes: Collection[str]) -> Step:
    """`axes` are the keys of the grid, which a variant cannot set."""
    content = read_yaml(path)
    with blamed_on(path):
        given = checked(content, STEP_FIELDS)
        variants = _variants(given.get("variants", {}), axes, path.parent)
        kind, context = given.get("kind", "promote"), dict(dotted(given.get("context", {})))
        if kind not in ("promote", "choose"):
            raise unknown("kind", kind, ("promote", "choose"))
        if context and kind != "choose":
            raise InputError("context is for a step of kind choose")
        Config(context)
        names = [variant.name for variant in variants]
        for name in given.get("paper", ()):
            if name not in names:
                raise unknown("variant under paper", name, names)
    return Step(
        path.stem,
        given.get("title", path.stem),
        variants,
        kind,
        given.get("table"),
        tuple(given.get("paper", ())),
        context,
        tuple(given.get("after", ())),
        given.get("last", False),
        given.get("note"),
    )


def _variants(
    listed: Mapping[object, object], axes: Collection[str], folder: Path
) -> tuple[Variant, ...]:
    if not listed:
        raise InputError("it has no variants")
    variants = []
    for name, content in listed.items():
        with blamed_on(f"variant {name}"):
            if isinstance(name, bool):
                raise InputError("YAML reads on, off, yes and no as true or false; quote the name")
            if name == INCUMBENT:
                raise InputError("that name is kept for the tracker that comes in")
            variants.append(_variant(str(name), checked(content, VARIANT_FIELDS), axes, folder))
    baseline = Config()
    keys = [key for variant in variants for key in variant.overrides]
    off = {key: baseline.get(key) for key in keys if key in baseline or key.endswith(".file")}
    return tuple(replace(each, overrides=off | each.overrides) for each in variants)


def _variant(name: str, given: Mapping[str, Any], axes: Collection[str], folder: Path) -> Variant:
    overrides, own = dict(dotted(given.get("set", {}))), dict(dotted(given.get("own", {})))
    for key, file in overrides.items():  # A plug-in may lie beside the step's file.
        if key.endswith(".file") and isinstance(file, str) and (folder / file).is_file():
            overrides[key] = str(folder / file)
    config = Config(overrides)
    for key in {*overrides, *own} & {*axes}:
        raise InputError(f"{key} is an axis of the grid, so a variant cannot set it")
    for key, values in own.items():
        if isinstance(values, str) and values in axes:
            values = [Config()[values]]
        if not (isinstance(values, list) and values):
            raise InputError(f"own {key} is {values!r}; expected a list of values to try")
        for value in values:
            config.replace({key: value})
    not_on = {str(key): str(reason) for key, reason in given.get("not_on", {}).items()}
    return Variant(name, given.get("label", name), overrides, own, not_on, given.get("note"))
