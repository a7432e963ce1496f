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
    from ablation.catalogue import as_markdown, sections
    from cli.terminal import print_table

    found = sections(name, config_dir)
    if markdown:
        print(as_markdown(found), end="")
        return
    for each in found:
        print_table(f"{each.name}: {each.text}", each.headers, each.rows, left=range(5))
