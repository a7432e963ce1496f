"""A configuration: one checked value for every parameter."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from tracker.components import COMPONENTS, PARAMETERS
from tracker.errors import InputError, unknown
from tracker.parameters import Values
from tracker.passes import COST, PASS, SLOTS, STRATEGIES, uses_appearance

_DEFAULTS = {
    component: {name: parameter.default for name, parameter in declaration.parameters.items()}
    for component, declaration in COMPONENTS.items()
}
_PASS_DEFAULTS = {name: parameter.default for name, parameter in PASS.items()}


class Config(Mapping[str, Any]):
    """An immutable mapping such as `{"kalman.state": "xywh", ...}`; by default, the baseline."""

    def __init__(self, changes: Values | None = None, *, base: "Config | None" = None) -> None:
        self.parts: dict[str, dict[str, Any]] = dict(base.parts if base else _DEFAULTS)
        for key, value in _flattened(changes or {}):
            if key not in PARAMETERS:
                raise unknown("setting", key, PARAMETERS)
            component, name = key.split(".")
            checked = PARAMETERS[key].check(key, value)
            self.parts[component] = {**self.parts[component], name: checked}

    def replace(self, changes: Values) -> "Config":
        """A copy with some values changed. Keys may be dotted, nested or both."""
        return Config(changes, base=self)

    def __getitem__(self, key: str) -> Any:
        component, _, name = key.partition(".")
        return self.parts[component][name]

    def __iter__(self) -> Iterator[str]:
        return iter(PARAMETERS)

    def __len__(self) -> int:
        return len(PARAMETERS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Config, (self.parts,)

    def __repr__(self) -> str:
        changed = {key: value for key, value in self.items() if value != PARAMETERS[key].default}
        return f"Config({changed})"

    @cached_property
    def passes(self) -> list[dict[str, Any]]:
        """Each pass with every parameter filled in from its slot; `own` names its overrides."""
        listed, fuse = self["association.passes"], self["association.fuse_unconfirmed"]
        resolved = []
        for own in STRATEGIES[listed] if isinstance(listed, str) else listed:
            each = {**self.parts[own.get("cost", "main")], **_PASS_DEFAULTS, **own}
            each["fusion_switched"] = each["tracks"] == ["unconfirmed"] and fuse == (
                not each["fuse_score"]
            )
            if each["fusion_switched"]:
                each["fuse_score"] = fuse
            resolved.append(each | {"own": own})
        return resolved

    @cached_property
    def uses_appearance(self) -> bool:
        return any(map(uses_appearance, self.passes))

    def nested(self) -> dict[str, dict[str, Any]]:
        """The settings that can act, by component. They alone rebuild the same tracker."""
        return {component: dict(values) for component, values in self._active.items() if values}

    def effective(self) -> dict[str, Any]:
        """The settings that can act, by dotted key."""
        return dict(_flattened(self._active))

    @cached_property
    def key(self) -> str:
        """Equal for configurations that differ only in settings that cannot act."""
        return hashlib.blake2b(repr(self._active).encode(), digest_size=16).hexdigest()

    def lost_frames(self, frame_rate: float) -> int:
        """How many frames a track may miss, on a sequence of this frame rate."""
        frames = self["lifecycle.lost_frames"]
        return int(round(self["lifecycle.lost_seconds"] * frame_rate) if frames is None else frames)

    def needs(self) -> set[str]:
        """The inputs that it needs beside detections: embeddings, gmc, ecc, aflink."""
        wanted = {self["cmc.method"], self["post.link"]} & {"gmc", "ecc", "aflink"}
        return wanted | {"embeddings"} if self.uses_appearance else wanted

    def without(self, need: str) -> dict[str, Any]:
        """The overrides with which it no longer needs that input."""
        if need != "embeddings":
            return {"post.link" if need == "aflink" else "cmc.method": "none"}
        changes: dict[str, Any] = {}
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
            overrides = [f"{k}={v}" for need in missing for k, v in self.without(need).items()]
            raise InputError(
                f"this tracker needs {' and '.join(missing)}, which {where} lacks; "
                f"`motablate prepare` makes that, or run without: {' '.join(overrides)}"
            )

    @cached_property
    def _active(self) -> dict[str, dict[str, Any]]:
        active: dict[str, dict[str, Any]] = {}
        for component, values in self.parts.items():
            if component in SLOTS:
                names = self._names_in_use(component)
                active[component] = {k: value for k, value in values.items() if k in names}
            else:
                declared = COMPONENTS[component].parameters.items()
                active[component] = {
                    k: values[k] for k, p in declared if not p.when or p.when(values)
                }
        if not any(each["fusion_switched"] for each in self.passes):
            del active["association"]["fuse_unconfirmed"]
        if not self.uses_appearance:
            active["features"] = {}
        if not self._tells_high_from_low():
            del active["detections"]["high"]
        return active

    def _names_in_use(self, slot: str) -> set[str]:
        return {
            name
            for each in self.passes
            if each["cost"] == slot
            for name, parameter in COST.items()
            if name not in each["own"] and (not parameter.when or parameter.when(each))
        }

    def _tells_high_from_low(self) -> bool:
        return bool(
            any(each["detections"] != "all" or each["low_penalty"] for each in self.passes)
            or self["duo.enabled"]
            or (self.uses_appearance and self["features.update"] == "dynamic")
        )


def _flattened(values: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping) and f"{prefix}{key}" not in PARAMETERS:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
