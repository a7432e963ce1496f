"""How the compiled step calls a plug-in: by address, once for a whole list of questions.

So a plug-in never recompiles the step. `tracker.plugins.answers` makes what stands at the address.
"""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from tracker.boxes import Array
from tracker.jit import kernel
from tracker.records import Frame, record

KINDS = ("distance", "cost", "start_rule")
DISTANCE, COST, START_RULE = range(3)

QUESTION = record(track="i4", detection="i4", distance="f8", cost="f8")
"""A pair, and what plug-ins say of it. A start rule refuses a detection by giving it a cost."""

_COUNTS = ("n_tracks", "n_detections", "n_questions", "n_embeddings", "slots", "width", "failed")
_ADDRESSES = (
    "function",
    "parameters",
    "tracks",
    "detections",
    "questions",
    "features",
    "embeddings",
)
HOOK = record(kind="i8", **dict.fromkeys(_COUNTS, "i8"), **dict.fromkeys(_ADDRESSES, "u8"))
"""One plug-in and its present call. `failed` is the question that it failed at, or ANSWERED."""

ANSWERED = -1
Callback = ctypes.CFUNCTYPE(None, ctypes.c_size_t)


class PluginFailedError(Exception):
    """Raised by the step; the hook's record says where."""


@kernel
def show_appearance(hooks: Array, features: Array, embeddings: Array) -> None:
    for hook in hooks:
        hook.features = features.ctypes.data
        _, hook.slots, hook.width = features.shape
        hook.embeddings, hook.n_embeddings = embeddings.ctypes.data, len(embeddings)


@kernel
def ask(frame: Frame, questions: Array, about_starts: bool) -> None:
    """Have either the start rules, or the distances and costs, answer these questions."""
    for h, hook in enumerate(frame.hooks):
        if (hook.kind == START_RULE) == about_starts and len(questions):
            hook.tracks, hook.n_tracks = frame.tracks.ctypes.data, len(frame.tracks)
            hook.detections, hook.n_detections = frame.detections.ctypes.data, len(frame.detections)
            hook.questions, hook.n_questions = questions.ctypes.data, len(questions)
            _call(hook.function, frame.hooks[h:].ctypes.data)
            if hook.failed != ANSWERED:
                raise PluginFailedError


def _call(function: int, argument: int) -> None:
    Callback(int(function))(int(argument))


@intrinsic  # type: ignore[untyped-decorator]
def _call_compiled(_: Any, function: Any, argument: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = ir.FunctionType(ir.VoidType(), [args[1].type]).as_pointer()
        builder.call(builder.inttoptr(args[0], pointer), [args[1]])
        return context.get_dummy_value()

    return types.none(types.uintp, types.uintp), generate


overload(_call, inline="always", strict=False)(
    lambda function, argument: lambda function, argument: _call_compiled(function, argument)
)
