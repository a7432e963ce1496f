"""Tables as Markdown, CSV and HTML, and a folder of them in every format."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup, escape

from ablation.files import read_text, text_cell, write_file
from ablation.report.latex import document, latex
from ablation.report.table import Cell, Table

WRITTEN = ".written"
POINTER = "►"  # Markdown has no shading.


def markdown(table: Table) -> str:
    lines = [
        [_plain(column.full_title) for column in table.columns],
        ["--:" if column.numeric else ":--" for column in table.columns],
    ]
    for row in table.rows:
        starts = [cell.shaded and not (at and row[at - 1].shaded) for at, cell in enumerate(row)]
        lines.append([_marked(cell, start) for cell, start in zip(row, starts, strict=True)])
    parts = [
        f"**{_plain(table.heading)}** {_plain(table.explanation(POINTER))}".strip(),
        "\n".join(f"| {' | '.join(line)} |" for line in lines),
    ]
    if table.notes:
        parts.append(f"Notes: {_plain(' '.join(table.notes))}")
    return "\n\n".join(parts) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~$#]", r"\\\g<0>", " ".join(text.split()))


def _marked(cell: Cell, pointed_at: bool) -> str:
    text = _plain(cell.text)
    if cell.bold:
        text = f"**{text}**"
    if cell.underlined:
        text = f"<ins>{text}</ins>"  # GitHub drops <u>.
    return f"{POINTER} {text}" if pointed_at else text


def comma_separated(table: Table) -> str:
    """One header and unrounded values. The caption is the first row's last field."""
    lines: list[list[object]] = [[column.full_title for column in table.columns]]
    lines += [[each.text if each.value is None else each.value for each in r] for r in table.rows]
    if table.shaded:
        for line, text in zip(lines, ["selected", *_selected(table)], strict=True):
            line.append(text)
    captions = iter(["caption", " ".join([table.heading, *table.caption, *table.notes])])
    out = io.StringIO()
    csv.writer(out).writerows(map(text_cell, [*line, next(captions, "")]) for line in lines)
    return out.getvalue()


def _selected(table: Table) -> list[str]:
    """For each row `yes`, `no`, or the groups of columns in which it is shaded."""
    groups = table.groups()
    return [
        "yes" if row[0].shaded else ", ".join(g for g, at in groups if row[at[0]].shaded) or "no"
        for row in table.rows
    ]


def html(table: Table, with_notes: bool = True) -> Markup:
    """With the classes of templates/style.css. A wide table scrolls under its caption."""
    below = " ".join(table.notes) if with_notes else ""
    notes = f'<p class="notes">{escape(below)}</p>' if below else ""
    return Markup(
        f'<figure class="table"><figcaption><b>{escape(table.heading)}</b> '
        f'{escape(table.explanation())}</figcaption><div class="scroll">'
        f"<table>{_grid(table)}</table></div>{notes}</figure>"
    )


def _grid(table: Table) -> str:
    """A block's title gets a line of its own, which leaves a phone room for the figures."""
    titles = [""] * len(table.rows)
    if table.has_blocks:
        titles = [row[0].text for row in table.rows]
        table = replace(table, columns=table.columns[1:], rows=[row[1:] for row in table.rows])
    groups = table.groups()
    edges = {at[0] for _, at in groups[1:]}
    classes = [
        ["text"] * (not column.numeric) + ["edge"] * (index in edges)
        for index, column in enumerate(table.columns)
    ]
    parts = ["<thead>"]
    if any(group for group, _ in groups):
        parts.append("<tr>")
        for group, at in groups:
            names = _classes(["group"] * bool(group))
            parts.append(f'<th colspan="{len(at)}"{names}>{escape(group)}</th>')
    parts.append("<tr>")
    for column, of_column in zip(table.columns, classes, strict=True):
        parts.append(f'<th scope="col"{_classes(of_column)}>{escape(column.title)}</th>')
    parts.append("</thead><tbody>")
    for title, row in zip(titles, table.rows, strict=True):
        if title:
            parts.append(f'<tr class="block"><th colspan="{len(row)}">{escape(title)}</th>')
        parts += ["\n<tr>", *map(_td, row, classes)]
    return "".join(parts) + "</tbody>"


def _classes(names: Sequence[str]) -> str:
    return f' class="{escape(" ".join(names))}"' if names else ""


def _td(cell: Cell, of_column: list[str]) -> str:
    text = str(escape(cell.text))
    if cell.bold:
        text = f"<b>{text}</b>"
    if cell.underlined:
        text = f"<u>{text}</u>"
    names = of_column + ["shaded"] * cell.shaded + (cell.tone or "").split()[-1:]
    heat = "" if cell.heat is None else f' style="--heat:{cell.heat:.2f}"'
    return f"<td{_classes(names)}{heat}>{text}</td>"


def write_tables(folder: Path, title: str, tables: Sequence[Table]) -> None:
    """`<name>.tex`, `.md` and `.csv` for each table, and `all.tex` and `all.md` with every one."""
    writers = {"tex": latex, "md": markdown, "csv": comma_separated}
    files = {f"{t.name}.{suffix}": write(t) for t in tables for suffix, write in writers.items()}
    files["all.tex"] = document(title, tables)
    files["all.md"] = "\n".join([f"# {_plain(title)}\n", *(files[f"{t.name}.md"] for t in tables)])
    replace_files(folder, files)


def replace_files(folder: Path, files: Mapping[str, str]) -> None:
    """What an earlier call wrote and this one does not is removed; the user's own files stay."""
    listing = folder / WRITTEN
    earlier = set(read_text(listing).splitlines()) if listing.exists() else set()
    for name, content in files.items():
        write_file(folder / name, content)
    write_file(listing, "\n".join(files))
    for path in list(folder.iterdir()):
        if path.name in earlier and path.name not in files:
            path.unlink(missing_ok=True)
