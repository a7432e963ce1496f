"""A configuration: one checked value for every parameter."""

import hashlib
import marshal
import math
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from operator import itemgetter
from typing import Any

from tracker.components import COMPONENTS, PARAMETERS
from tracker.errors import InputError, unknown
from tracker.parameters import Parameter, Values, spelled
from tracker.passes import COST, PASS, SLOTS, STRATEGIES, is_spatial, uses_appearance
from tracker.plugins.declare import Plugin
from tracker.plugins.source import read_plugin

_DEFAULTS = {
    component: {name: parameter.default for name, parameter in declaration.parameters.items()}
    for component, declaration in COMPONENTS.items()
}
_PASS_DEFAULTS = {name: parameter.default for name, parameter in PASS.items()}
_CONDITIONS = {
    component: [(name, p.when) for name, p in declaration.parameters.items() if p.when]
    for component, declaration in COMPONENTS.items()
    if component not in SLOTS
}
_COST_CHOICES = [name for name, parameter in COST.items() if parameter.kind is str]
_cost_choices = itemgetter(*_COST_CHOICES)
_PLUGIN_FILE = re.compile(r"plugin\.[^.]+\.file")
_FILE = Parameter(None, "The Python file that declares a plug-in.", parse=read_plugin)


class Config(Mapping[str, Any]):
    """An immutable mapping such as `{"kalman.state": "xywh", ...}`; by default, the baseline."""

    def __init__(self, changes: Values | None = None, *, base: "Config | None" = None) -> None:
        self.parts: dict[str, dict[str, Any]] = dict(base.parts if base else _DEFAULTS)
        self.parameters: Mapping[str, Parameter] = base.parameters if base else PARAMETERS
        """`PARAMETERS`, and its plug-ins': `plugin.<name>.file` and `plugin.<name>.<own>`."""
        flat = dict(dotted(changes or {}))
        for key in [key for key in flat if _PLUGIN_FILE.fullmatch(key)]:
            self._plug_in(key.removesuffix(".file"), flat.pop(key))
        for key, value in flat.items():
            if key not in self.parameters:
                raise unknown("setting", key, self.parameters)
            component, _, name = key.rpartition(".")
            checked = self.parameters[key].check(key, value)
            self.parts[component] = {**self.parts[component], name: checked}

    def _plug_in(self, component: str, path: Any) -> None:
        """Add a plug-in with its defaults; with no path, take it out."""
        self.parts.pop(component, None)
        declared = {k: p for k, p in self.parameters.items() if not k.startswith(f"{component}.")}
        if path is not None:
            file = read_plugin(path)
            own = file.plugin.parameters
            if file.plugin.kind == "distance" and self.plugins("distance"):
                raise InputError(f"{file} is a second distance; a tracker has one")
            self.parts[component] = {"file": file, **{k: p.default for k, p in own.items()}}
            declared |= {f"{component}.{k}": p for k, p in ({"file": _FILE} | dict(own)).items()}
        self.parameters = declared

    def plugins(self, *kinds: str) -> list[tuple[Plugin, Values]]:
        """Its plug-ins of these kinds, each with its parameters' values."""
        added = list(self.parts.values())[len(COMPONENTS) :]
        return [(v["file"].plugin, v) for v in added if v["file"].plugin.kind in kinds]

    def online(self) -> "Config":
        """The same without post-processing."""
        offline = [values for _, values in self.plugins("post_processor")]
        if not offline and self.parts["post"] == _DEFAULTS["post"]:
            return self
        files = {f"{name}.file": None for name, values in self.parts.items() if values in offline}
        return self.replace({"post": _DEFAULTS["post"], **files})

    def normalised(self) -> "Config":
        """The same tracker, with every setting that cannot act at its default."""
        twin = Config(base=self)
        twin.parts = {name: _DEFAULTS.get(name, {}) | each for name, each in self._active.items()}
        return twin

    def replace(self, changes: Values) -> "Config":
        """A copy with some values changed. Keys may be dotted, nested or both."""
        return Config(changes, base=self)

    def __getitem__(self, key: str) -> Any:
        component, _, name = key.rpartition(".")
        return self.parts[component][name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parameters)

    def __len__(self) -> int:
        return len(self.parameters)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Config, (self.parts,)

    def __repr__(self) -> str:
        changed = {
            key: value for key, value in self.items() if value != self.parameters[key].default
        }
        return f"Config({changed})"

    @cached_property
    def passes(self) -> list[dict[str, Any]]:
        """Each pass with every parameter filled in from its slot; `own` names its overrides."""
        listed, fuse = self["association.passes"], self["association.fuse_unconfirmed"]
        resolved: list[dict[str, Any]] = []
        for own in STRATEGIES[listed] if isinstance(listed, str) else listed:
            each = {**self.parts[own.get("cost", "main")], **_PASS_DEFAULTS, **own}
            if resolved and resolved[-1]["joins_next"]:  # One solver serves both.
                own = own | {name: resolved[-1][name] for name in ("solver", "ambiguity")}
                each |= own
            each["fusion_switched"] = each["tracks"] == ["unconfirmed"] and fuse == (
                not each["fuse_score"]
            )
            if each["fusion_switched"]:
                each["fuse_score"] = fuse
            resolved.append(each | {"own": own})
        return resolved

    @cached_property
    def uses_appearance(self) -> bool:
        plugged_in = any(plugin.embeddings for plugin, _ in self.plugins("distance", "cost"))
        return plugged_in or any(map(uses_appearance, self.passes))

    def nested(self) -> dict[str, dict[str, Any]]:
        """The settings that can act, by component. They alone rebuild the same tracker."""
        nested = {component: dict(values) for component, values in self._active.items() if values}
        for component in nested.keys() - COMPONENTS.keys():
            nested[component]["file"] = str(nested[component]["file"])
        return nested

    def effective(self) -> dict[str, Any]:
        """The settings that can act, by dotted key."""
        return dict(dotted(self.nested()))

    @cached_property
    def key(self) -> str:
        """Equal for configurations that differ only in settings that cannot act."""
        parts = [
            part if name in COMPONENTS else (name, repr(part))
            for name, part in self._active.items()
        ]
        # Four times as fast as repr. Up to format 2, equal values are marshalled alike.
        return hashlib.sha256(marshal.dumps(parts, 2)).hexdigest()[:32]

    def lost_frames(self, frame_rate: float) -> int:
        """How many frames a track may miss, on a sequence of this frame rate."""
        if not 0 < frame_rate < math.inf:
            raise InputError(f"frame_rate is {frame_rate!r}; expected a positive number")
        frames = self["lifecycle.lost_frames"]
        return int(round(self["lifecycle.lost_seconds"] * frame_rate) if frames is None else frames)

    def needs(self) -> set[str]:
        """The inputs that it needs beside detections: embeddings, gmc, ecc, aflink."""
        wanted = {self["cmc.method"], self["post.link"]} & {"gmc", "ecc", "aflink"}
        return wanted | {"embeddings"} if self.uses_appearance else wanted

    def reads(self) -> set[str]:
        """Its `needs`, and the inputs that it uses only where they exist."""
        return self.needs().union(self.warp_methods())

    def warp_methods(self) -> tuple[str, ...]:
        """It follows the first of these estimates of camera motion that a sequence has."""
        return {"none": (), "auto": ("gmc", "ecc")}.get(self["cmc.method"], (self["cmc.method"],))

    def without(self, need: str) -> dict[str, Any]:
        """The overrides with which it no longer needs that input."""
        if need != "embeddings":
            return {"post.link" if need == "aflink" else "cmc.method": "none"}
        changes: dict[str, Any] = {
            key: None for key in self if _PLUGIN_FILE.fullmatch(key) and self[key].plugin.embeddings
        }
        for each in filter(uses_appearance, self.passes):
            for name, off in (("summation", "spatial_only"), ("appearance_gate", 1.0)):
                if each[name] != off and name in each["own"]:
                    changes["association.passes"] = "two_stage"
                elif each[name] != off:
                    changes[f"{each['cost']}.{name}"] = off
        return changes

    def require(self, provided: set[str], where: str = "this sequence") -> None:
        """Stop, naming the way out, unless every needed input is among those provided."""
        if missing := sorted(self.needs() - provided):
            overrides = [
                f"{k}={spelled(v)}" for need in missing for k, v in self.without(need).items()
            ]
            raise InputError(
                f"this tracker needs {' and '.join(missing)}, which {where} lacks; "
                f"`motablate prepare` makes that, or run without: {' '.join(overrides)}"
            )

    @cached_property
    def _active(self) -> dict[str, dict[str, Any]]:
        """Like `parts`, it shares its dictionaries with other configurations."""
        active = self.parts | _ACTIVE_DEFAULTS
        for component in _CONDITIONS:
            if self.parts[component] is not _DEFAULTS[component]:
                active[component] = _acting(component, self.parts[component])
        for slot in SLOTS:
            values = self.parts[slot]
            active[slot] = {name: values[name] for name in self._names_in_use(slot)}
        if not any(each["fusion_switched"] for each in self.passes):
            active["association"] = _without(active["association"], "fuse_unconfirmed")
        if not self.uses_appearance:
            active["features"] = {}
        if not self._tells_high_from_low():
            active["detections"] = _without(active["detections"], "high")
        if self.plugins("distance"):
            replaced = ("distance", "buffer", "height_power", "track_box")
            active["main"] = _without(active["main"], *replaced)
        return active

    def _names_in_use(self, slot: str) -> tuple[str, ...]:
        passes = (each for each in self.passes if each["cost"] == slot)
        return _slot_names(*((tuple(each["own"]), _cost_choices(each)) for each in passes))

    def _tells_high_from_low(self) -> bool:
        return bool(
            any(each["detections"] != "all" for each in self.passes)
            or any(each["low_penalty"] and is_spatial(each) for each in self.passes)
            or self["duo.enabled"]
            or (self.uses_appearance and self["features.update"] == "dynamic")
        )


def _without(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def _acting(component: str, values: dict[str, Any]) -> dict[str, Any]:
    idle = [name for name, when in _CONDITIONS[component] if not when(values)]
    return _without(values, *idle) if idle else values


_ACTIVE_DEFAULTS = {each: _acting(each, _DEFAULTS[each]) for each in _CONDITIONS}


@cache
def _slot_names(*passes: tuple[tuple[str, ...], tuple[str, ...]]) -> tuple[str, ...]:
    """Which of a slot's settings act, given what each of its passes overrides and chooses."""
    chosen = [(own, dict(zip(_COST_CHOICES, choices, strict=True))) for own, choices in passes]
    return tuple(
        name
        for name, p in COST.items()
        if any(name not in own and (not p.when or p.when(choices)) for own, choices in chosen)
    )


def dotted(values: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of a nested mapping. A mapping given to a setting is a leaf, to be refused."""
    for key, value in values.items():
        if isinstance(value, Mapping) and f"{prefix}{key}" not in PARAMETERS:
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
