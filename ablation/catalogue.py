"""The reference of components and presets, as `motablate components` and its doc page give it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ablation import settings
from tracker.components import COMPONENTS
from tracker.errors import unknown
from tracker.parameters import Parameter, spelled
from tracker.passes import COST, PASS, SLOTS

HEADERS = ("setting", "default", "valid", "searched", "meaning")
INTRODUCTION = """\
# Components

There is one tracker; a [preset](presets.md) is a set of its settings. Override one as
`kalman.state=xywh`, or nest it in YAML. The defaults are the survey's baseline. "Searched" is the
range that [`tune`](tuning.md) uses. This page is the output of `motablate components --markdown`.
"""


class Section(NamedTuple):
    name: str
    text: str
    headers: tuple[str, ...]
    rows: list[tuple[str, ...]]


def sections(only: str | None = None, config_dir: Path | None = None) -> list[Section]:
    found = {name: _component(name) for name in COMPONENTS}
    text = "One entry of `association.passes`. It may also override any setting of its cost."
    found["pass"] = Section("pass", text, HEADERS, _rows("", PASS))
    found["presets"] = _presets(config_dir)
    if only is not None and only not in found:
        raise unknown("component", only, found)
    return [found[only]] if only else list(found.values())


def _component(name: str) -> Section:
    component = COMPONENTS[name]
    parameters, text = component.parameters, f"{component.doc} ({component.paper})"
    if name in SLOTS[1:]:
        parameters = {k: p for k, p in parameters.items() if p.default != COST[k].default}
        text = f"{component.doc} It has the settings of `main`; these defaults differ."
    return Section(name, text, HEADERS, _rows(f"{name}.", parameters))


def _rows(prefix: str, parameters: Mapping[str, Parameter]) -> list[tuple[str, ...]]:
    return [
        (prefix + name, spelled(p.default).replace("'", ""), p.valid, _searched(p), p.doc)
        for name, p in parameters.items()
    ]


def _searched(parameter: Parameter) -> str:
    if parameter.search and parameter.search == parameter.choices:
        return "all"
    return (" to " if parameter.bounds else ", ").join(map(spelled, parameter.search))


def _presets(config_dir: Path | None) -> Section:
    rows: list[tuple[str, ...]] = []
    for name, path in settings.group_files("preset", config_dir).items():
        about = settings.read_yaml(path).get("about") or {}
        title = str(about.get("title", "")) + " (approximate)" * bool(about.get("approximate"))
        needs = ", ".join(sorted(settings.load_config(path).needs()))
        rows.append((name, title, needs, str(about.get("paper", ""))))
    text = "Named trackers, for `--preset`, `start=` and `--on`."
    return Section("presets", text, ("preset", "tracker", "needs", "paper"), rows)


def as_markdown(found: list[Section]) -> str:
    parts = [INTRODUCTION]
    for name, text, headers, rows in found:
        lines = [headers, ("---",) * len(headers), *((f"`{row[0]}`", *row[1:]) for row in rows)]
        table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        parts.append(f"## {name}\n\n{text}\n\n{table}")
    return "\n".join(parts)
