"""`motablate cache`"""

from typing import Annotated

import typer

app = typer.Typer(name="cache")


@app.callback(invoke_without_command=True)
def cache(context: typer.Context) -> None:
    """Show or clear the cache. Clearing it loses only time."""
    if context.invoked_subcommand is None:
        show()


@app.command()
def show() -> None:
    """Show where the cache is and how large its parts are."""
    from rich.filesize import decimal

    from ablation.trials.cache import PARTS, sizes
    from tracker.jit import cache_root

    print(cache_root())
    for part, size in sizes().items():
        print(f"  {part:<10}{decimal(size):>12}  {PARTS[part]}")


@app.command()
def clear(
    parts: Annotated[
        list[str] | None,
        typer.Argument(help="Default: all that `cache` lists.", metavar="[PART]..."),
    ] = None,
) -> None:
    """Delete the cache, or some of its parts. Study folders keep their own trials."""
    from rich.filesize import decimal

    from ablation.trials import cache

    print(f"Freed {decimal(cache.clear(parts or cache.PARTS))}.")
