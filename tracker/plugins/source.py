"""A plug-in's file: loading it, and pointing at the line where it went wrong."""

import functools
import hashlib
import linecache
import os
import re
import traceback
from pathlib import Path
from typing import Any

from tracker.errors import InputError
from tracker.plugins.command import Command
from tracker.plugins.declare import ARGUMENTS, Plugin
from tracker.plugins.stamps import IMPORTED, Stamps, named_in, noting_imports, stamps_of


class PluginFile(str):
    """A path that carries the file's text, so that a configuration holds all of its plug-in.

    Its repr, which a configuration's key is made from, hashes the text and the files it relies on.
    """

    text: str
    stamps: Stamps

    def __new__(cls, path: str, text: str, stamps: Stamps = ()) -> "PluginFile":
        self = super().__new__(cls, path)
        self.text, self.stamps = text, stamps
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return PluginFile, (str(self), self.text, self.stamps)

    def __repr__(self) -> str:
        content = repr((self.text, self.stamps)).encode()
        return f"<plug-in {hashlib.sha256(content).hexdigest()[:16]}>"

    @property
    def plugin(self) -> Plugin:
        return _execute(str(self), self.text, self.stamps)


def read_plugin(path: Any) -> PluginFile:
    if isinstance(path, PluginFile):
        return path
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a plug-in's file is {path!r}; expected the path of a Python file")
    try:
        file = Path(path).expanduser().resolve()
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"plug-in {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"plug-in {path} is not text in UTF-8; save it as that") from None
    files = [*named_in(text, file)]
    plugin = PluginFile(str(file), text, stamps_of(file, files)).plugin
    if isinstance(plugin, Command):
        files = [*plugin.sources(file.parent)]
    return PluginFile(str(file), text, stamps_of(file, [*files, *IMPORTED[file]]))


@functools.lru_cache(maxsize=64)
def _execute(path: str, text: str, _: Stamps) -> Plugin:
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    names: dict[str, Any] = {"__name__": __name__, "__file__": path}
    try:
        with noting_imports(Path(path), names):
            exec(compile(text, path, "exec"), names)
    except SyntaxError as error:
        raise blame(path, error, error.lineno, f"SyntaxError: {error.msg}") from None
    except Exception as error:
        bare = re.match(r"(\w+)\(\) takes 0 positional", str(error))
        cause = f"write @plugin.{bare[1]}(), with brackets" if bare and bare[1] in ARGUMENTS else ""
        raise blame(path, error, cause=cause) from None
    found = {value for value in names.values() if isinstance(value, Plugin)}
    if len(found) != 1:
        raise InputError(
            f"{path} declares {len(found)} components; expected one function under @plugin.cost(), "
            "@plugin.distance(), @plugin.start_rule() or @plugin.post_processor(), or one "
            "`name = plugin.command(...)`"
        )
    return found.pop()


def blame(path: str, error: BaseException, line: int | None = None, cause: str = "") -> InputError:
    """An error at the last of the file's lines that `error` came through, or else at `line`."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
    named = re.findall(rf'{re.escape(Path(path).name)}"?(?:, line | \()(\d+)', str(error))
    line = lines[-1] if lines else int(named[0]) if named else line
    where = f"{path}:{line}" if line else path
    code = linecache.getline(path, line or 0).strip()
    cause = cause or f"{type(error).__name__}: {error}"
    return InputError(f"{where}: {cause}" + (f"\n    {code}" if code else ""))


def fault(plugin: Plugin, error: BaseException, cause: str = "") -> InputError:
    """`blame` for a plug-in that has loaded; by default the line is its function's last."""
    code = plugin.function.__code__
    last = max(line for _, _, line in code.co_lines() if line)
    return blame(code.co_filename, error, last, cause)
