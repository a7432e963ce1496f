"""`motablate components`"""

from typing import Annotated

import typer

from cli import options

app = typer.Typer()


@app.command()
def components(
    name: Annotated[str | None, typer.Argument(help="Only this one, or `presets`.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    config_dir: options.ConfigDir = None,
) -> None:
    """List the tracker's components with their parameters, ranges and papers, and the presets."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from ablation.catalogue import as_markdown, sections

    found = sections(name, config_dir)
    if markdown:
        print(as_markdown(found), end="")
        return
    console = Console(markup=False, emoji=False, highlight=False, width=100)
    for section in found:
        console.print(section.name, style="bold")
        console.print(section.text)
        columns = (
            Column(header, overflow="fold", no_wrap=not i)
            for i, header in enumerate(section.headers)
        )
        table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
        for row in section.rows:
            table.add_row(*row)
        console.print(table)
