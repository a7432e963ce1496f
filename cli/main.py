"""The entry point: gathers the commands, and turns bad input into one message and exit code 2."""

import atexit
import gc
import importlib
import pkgutil
import sys
import warnings

import typer

from cli import commands
from tracker.errors import InputError, InputWarning

app = typer.Typer(
    help="Does this tracker component really help? Ablation studies for multi-object trackers.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main(args: list[str] | None = None) -> None:
    """Run one command. It always ends in SystemExit."""
    atexit.register(gc.freeze)  # Collecting numba's objects at exit takes a tenth of a second.
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = lambda message, *_, **__: print(
            f"warning: {message}", file=sys.stderr
        )
        try:
            app(args, prog_name="motablate")
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)
        except OSError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(1)
