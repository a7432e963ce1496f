"""The other files that a plug-in relies on, so that editing one of them voids its trials too."""

import ast
import functools
import hashlib
import inspect
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

Stamps = tuple[tuple[str, str], ...]
"""Each file's name, from the plug-in's folder, and the hash of its content."""

IMPORTED: defaultdict[Path, set[Path]] = defaultdict(set)
"""The user's own modules that each plug-in has imported. Python runs each only once."""

OURS = ("motablate", "tracker", "ablation")


def stamps_of(plugin: Path, files: Iterable[Path]) -> Stamps:
    found = {}
    for file in files:
        with suppress(OSError, ValueError):  # Most words are not the name of a file.
            if file.is_file() and file != plugin:
                status = file.stat()
                digest = _digest(file, status.st_ctime_ns, status.st_size)
                found[os.path.relpath(file, plugin.parent)] = digest
    return tuple(sorted(found.items()))


def named_in(text: str, plugin: Path) -> Iterator[Path]:
    """What its strings may name, such as a model's weights: beside it, or where we are."""
    with suppress(SyntaxError, ValueError):  # Running it will report those.
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from (plugin.parent / node.value, Path(node.value).absolute())


@contextmanager
def noting_imports(plugin: Path, names: Mapping[str, object]) -> Iterator[None]:
    """While it runs and fills `names`, it can import what lies beside it, as a script can."""
    known = set(sys.modules)
    sys.path.append(str(plugin.parent))
    try:
        yield
    finally:
        sys.path.remove(str(plugin.parent))
    modules = [sys.modules[name] for name in set(sys.modules) - known]
    for module in filter(inspect.ismodule, [*modules, *map(inspect.getmodule, names.values())]):
        package, file = module.__name__.partition(".")[0], vars(module).get("__file__")
        installed = re.search("(site|dist)-packages", str(file))
        if file and not installed and package not in (*OURS, *sys.stdlib_module_names):
            IMPORTED[plugin].add(Path(file))


def python_files(folder: Path) -> Iterator[Path]:
    """Those in and below a folder, but for hidden folders and environments."""
    for parent, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files or "conda-meta" in folders:
            folders.clear()
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in files if name.endswith(".py"))


@functools.lru_cache(maxsize=1 << 16)
def _digest(file: Path, *_: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:16]
