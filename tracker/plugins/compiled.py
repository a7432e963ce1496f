"""Compiles a plug-in, inside a loop that puts a hook's questions to it."""

import linecache
import re
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import intrinsic

from tracker.errors import InputError, unknown
from tracker.hooks import HOOK, QUESTION
from tracker.jit import F
from tracker.plugins.declare import Plugin
from tracker.plugins.source import blame, fault
from tracker.plugins.views import DETECTION_VIEW, FIELDS, TRACK_VIEW
from tracker.records import DETECTION, TRACK, Record


def _jit(function: F) -> F:
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)  # type: ignore[no-any-return]


def compiled_answerer(plugin: Plugin) -> Any:
    ask, (low, high), p_type = _compiled_question(plugin), plugin.bounds, plugin.p_type
    is_distance = plugin.kind == "distance"

    def answer(address: int) -> None:
        hook = numba.carray(_pointer(address), 1, HOOK)[0]
        p = numba.carray(_pointer(hook.parameters), 1, p_type)[0]
        for k, question in enumerate(
            numba.carray(_pointer(hook.questions), hook.n_questions, QUESTION)
        ):
            value = ask(hook, question, p)
            if not low <= value <= high:
                hook.failed = k
                return
            if is_distance:
                question.distance += value
            else:
                question.cost += value

    try:
        compiled = numba.cfunc("void(uintp)")(answer)
    except KeyError as error:  # Numba's answer to a record's field that does not exist.
        raise _unknown_field(plugin, error) from None
    except NumbaError as error:
        raise _not_compiled(plugin, error) from None
    function = compiled.ctypes
    function.keeps_alive = compiled
    return function


def _compiled_question(plugin: Plugin) -> Callable[..., float]:
    """The plug-in's answer to one question; NaN where it raises."""
    function = _with_its_helpers(plugin.function)

    @_jit
    def about_a_start(hook: Record, question: Record, p: Record) -> Any:
        tracks = numba.carray(_pointer(hook.tracks), hook.n_tracks, TRACK_VIEW)
        return 0.0 if function(_detection(hook, question), tracks, p) else 1.0

    @_jit
    def about_a_pair(hook: Record, question: Record, p: Record) -> Any:
        return function(_track(hook, question), _detection(hook, question), p)

    @_jit
    def with_appearance(hook: Record, question: Record, p: Record) -> Any:
        kept = numba.carray(_pointer(hook.tracks), hook.n_tracks, TRACK)[question.track].n_features
        row = numba.carray(_pointer(hook.detections), hook.n_detections, DETECTION)[
            question.detection
        ].row
        features = numba.carray(
            _pointer(hook.features), (hook.n_tracks, hook.slots, hook.width), np.float32
        )
        embeddings = numba.carray(
            _pointer(hook.embeddings), (hook.n_embeddings, hook.width), np.float32
        )
        feature = features[question.track, (kept - 1) % hook.slots]
        return function(
            _track(hook, question), _detection(hook, question), p, feature, embeddings[row]
        )

    pair = with_appearance if plugin.embeddings else about_a_pair
    chosen = about_a_start if plugin.kind == "start_rule" else pair

    @_jit
    def guarded(hook: Record, question: Record, p: Record) -> float:
        try:
            return np.float64(chosen(hook, question, p))
        except Exception:
            return np.nan

    return guarded


def _with_its_helpers(function: Any) -> Any:
    """Compile a function, and the other plain functions of its file for it to call."""
    names = dict(function.__globals__)

    def compiled(f: Any) -> Any:
        twin = types.FunctionType(f.__code__, names, f.__name__, f.__defaults__, f.__closure__)
        return numba.njit(boundscheck=True)(twin)

    for name, value in names.items():
        if isinstance(value, types.FunctionType) and value.__globals__ is function.__globals__:
            names[name] = compiled(value)
    return compiled(function)


def _unknown_field(plugin: Plugin, error: KeyError) -> InputError:
    path, name = plugin.function.__code__.co_filename, error.args[0]
    lines = enumerate(linecache.getlines(path), 1)
    line = next((n for n, text in lines if re.search(rf"\.{name}\b", text)), None)
    return blame(path, error, line, str(unknown("field", name, [*FIELDS, *plugin.parameters])))


def _not_compiled(plugin: Plugin, error: NumbaError) -> InputError:
    said = [line.strip() for line in str(error).splitlines() if line.strip()]
    cause = next((line for line in said if not line.startswith("Failed in")), "")
    cause = re.sub(r"\s*(of type|with keys) (Record|dict_keys)\(.*", "", cause)[:200]
    return fault(
        plugin, error, f"numba cannot compile this ({cause}); mend it, or see compiled=False"
    )


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(numba.types.uintp), generate


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _track(hook: Record, question: Record) -> Record:
    return numba.carray(_pointer(hook.tracks), hook.n_tracks, TRACK_VIEW)[question.track]


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _detection(hook: Record, question: Record) -> Record:
    return numba.carray(_pointer(hook.detections), hook.n_detections, DETECTION_VIEW)[
        question.detection
    ]
