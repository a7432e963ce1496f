"""How kernels are compiled and where the machine code is kept."""

import atexit
import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numba.extending
import platformdirs
from numba.core import caching
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])

ROOT = Path(__file__).resolve().parent.parent
OWN_IMPORT = re.compile(r"^from ((?:tracker|ablation)[\w.]*) import ([\w, ]*)", re.MULTILINE)


def cache_root() -> Path:
    """The folder of all caches. Deleting it loses only time."""
    return Path(os.environ.get("MOTABLATE_CACHE") or platformdirs.user_cache_dir("motablate"))


@functools.cache
def source_hash(*files: Path) -> str:
    """A hash of these source files and of all of ours that they import, however indirectly."""
    sources: dict[Path, str] = {}
    queue = list(files)
    while queue:
        if (file := queue.pop()) in sources or not file.is_file():
            continue
        sources[file] = file.read_text(encoding="utf-8")
        for module, names in OWN_IMPORT.findall(sources[file]):
            path = ROOT.joinpath(*module.split("."))
            queue += [
                path.with_suffix(".py"),
                *(path / f"{n.strip()}.py" for n in names.split(",")),
            ]
    return hashlib.sha256("".join(sorted(sources.values())).encode()).hexdigest()[:16]


class _ContentLocator(caching.InTreeCacheLocator):  # type: ignore[misc]
    """Numba's own cache looks at a kernel's file only, and so misses edits to what it calls."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._stamp = source_hash(Path(file).resolve())

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_cache_path(self) -> str:
        return str(_compiled_folder() / self._stamp)


@functools.cache
def _compiled_folder() -> Path:
    folder = cache_root() / "compiled"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="motablate-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        print("MOTABLATE_CACHE cannot be written, so each run compiles again.", file=sys.stderr)
    return folder


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_ContentLocator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba's own would first import all that compiling takes, which is a third of a second.
            rtsys.initialize(context)
            compiled = self._load_overload(signature, context)
        except Exception:  # A damaged file can fail in any way; it is simply made again.
            self.flush()
            compiled = None
        if compiled is None:
            _announce_compilation()
        return compiled


@functools.cache
def _announce_compilation() -> None:
    print("Compiling for this machine: up to a minute, and only this once.", file=sys.stderr)


def entry(function: F) -> F:
    """Compile a function that Python calls. It may allocate, frees the GIL and is cached."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache = _Cache(function)
    return compiled  # type: ignore[no-any-return]


def kernel(function: F) -> F:
    """Compile a function that only other compiled functions call.

    It cannot allocate, nor return an array. In exchange it counts no references, which otherwise
    costs more than the arithmetic in a frame, and it compiles in half the time.
    """
    return _callee(function, _nrt=False)


def inlined(function: F) -> F:
    """A `kernel` that is always inlined, for where the call would cost more than its work."""
    return _callee(function, _nrt=False, forceinline=True)


def counted_kernel(function: F) -> F:
    """A `kernel` that may allocate and call NumPy's linear algebra."""
    return _callee(function, _nrt=True, forceinline=False)


def _callee(function: F, **options: bool) -> F:
    compile_ = numba.extending.register_jitable(
        error_model="numpy", no_cfunc_wrapper=True, **options
    )
    return compile_(function)  # type: ignore[no-any-return]


def unchecked(function: F) -> F:
    """An `entry` for callers that always pass the same types, which only the first call looks at.

    Working out the types of records and named tuples takes numba longer than tracking a frame.
    """
    compiled = None

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            dispatcher: Any = entry(function)
            compiled = dispatcher.compile(tuple(map(numba.typeof, args))), dispatcher
        return compiled[0](*args)

    return function if numba.config.DISABLE_JIT else call  # type: ignore[return-value]
