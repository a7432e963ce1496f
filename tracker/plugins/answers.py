"""The functions that stand at a hook's address: each puts the step's questions to a plug-in."""

import ctypes
import functools
import threading
import warnings
from typing import Any

import numba
import numpy as np

from tracker import hooks
from tracker.boxes import Array
from tracker.errors import InputError, InputWarning
from tracker.hooks import HOOK, QUESTION
from tracker.plugins.compiled import compiled_answerer
from tracker.plugins.declare import Plugin
from tracker.plugins.source import fault
from tracker.plugins.views import DETECTION_VIEW, TRACK_VIEW
from tracker.records import DETECTION, TRACK, Record

_compiling = threading.Lock()
_raised = threading.local()  # What a plain plug-in raised: it cannot pass through compiled code.


def address_of(plugin: Plugin) -> int:
    with _compiling:
        answerer = _answerer(plugin)
    if isinstance(answerer, str):
        raise InputError(answerer)
    return int(ctypes.cast(answerer, ctypes.c_void_p).value or 0)


@functools.cache
def _answerer(plugin: Plugin) -> Any:
    """The function, or why it does not compile: finding that out takes seconds too."""
    if plugin.compiled and not numba.config.DISABLE_JIT:
        try:
            return compiled_answerer(plugin)
        except InputError as error:
            return str(error)
    if not plugin.compiled:
        warnings.warn(
            f"{plugin.function.__code__.co_filename} runs as plain Python, which is much slower "
            "and keeps to one core; without compiled=False it is compiled",
            InputWarning,
            stacklevel=1,
        )

    def answer(address: int) -> None:
        hook = _at(address, 1, HOOK)[0]
        try:
            _answer_in_python(plugin, hook)
        except BaseException as error:
            hook.failed, _raised.error = 0, error

    return hooks.Callback(answer)


def explain(plugin: Plugin, hook: Record) -> BaseException:
    """Why a hook failed. A compiled function is asked again in Python, where errors have lines."""
    if plugin.compiled and not numba.config.DISABLE_JIT:
        hook.questions += hook.failed * QUESTION.itemsize
        hook.n_questions, _raised.error = 1, ValueError("it fails only when it is compiled")
        try:
            with np.errstate(divide="raise", invalid="raise"):
                _answer_in_python(plugin, hook)
        except Exception as error:
            _raised.error = error
    raised: BaseException = _raised.error
    return fault(plugin, raised) if isinstance(raised, Exception) else raised


def _at(address: int, n: int, dtype: Any) -> Array:
    memory = (ctypes.c_char * (int(n) * np.dtype(dtype).itemsize)).from_address(int(address))
    return np.frombuffer(memory, dtype)


def _answer_in_python(plugin: Plugin, hook: Record) -> None:
    questions = _at(hook.questions, hook.n_questions, QUESTION)
    tracks = _at(hook.tracks, hook.n_tracks, TRACK_VIEW).copy().view(np.recarray)
    detections = _at(hook.detections, hook.n_detections, DETECTION_VIEW).copy().view(np.recarray)
    p = _at(hook.parameters, 1, plugin.p_type)[0]
    t, d = questions["track"], questions["detection"]
    if plugin.kind == "start_rule":
        questions["cost"] += [not plugin.function(detections[i], tracks, p) for i in d]
        return
    appearance = _appearance(hook) if plugin.embeddings else ()
    if plugin.compiled:  # It is written for one pair.
        more = [rows[which] for rows, which in zip(appearance, (t, d), strict=False)]
        pairs = zip(tracks[t], detections[d], *more, strict=True)
        values = np.array([plugin.function(*pair[:2], p, *pair[2:]) for pair in pairs])
    else:
        matrix = plugin.function(tracks[:, None], detections[None, :], p, *appearance)
        values = np.broadcast_to(np.asarray(matrix, float), (len(tracks), len(detections)))[t, d]
    low, high = plugin.bounds
    if len(wrong := values[~((low <= values) & (values <= high))]):
        advice = (
            "; declare least= if it is meant to" if plugin.kind == "cost" and wrong[0] < low else ""
        )
        raise ValueError(f"the {plugin.kind} is {wrong[0]:g}, not from {low:g} to {high:g}{advice}")
    questions[plugin.kind] += values


def _appearance(hook: Record) -> tuple[Any, Any]:
    """Each track's newest feature, and each detection's embedding."""
    n, slots, width = hook.n_tracks, hook.slots, hook.width
    features = _at(hook.features, n * slots * width, np.float32).reshape(n, slots, width)
    embeddings = _at(hook.embeddings, hook.n_embeddings * width, np.float32).reshape(-1, width)
    newest = (_at(hook.tracks, n, TRACK)["n_features"] - 1) % slots
    return features[np.arange(n), newest], embeddings[
        _at(hook.detections, hook.n_detections, DETECTION)["row"]
    ]
