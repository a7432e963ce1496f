"""Tables as LaTeX with booktabs, for pdflatex."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from ablation.report.table import Cell, Table

# What one float can hold and stay legible; a larger table is continued in further floats.
MOST_COLUMNS = 19
MOST_ROWS = 62

PACKAGES = r"\usepackage[T1]{fontenc} \usepackage{booktabs,graphicx} \usepackage[table]{xcolor}"
PREAMBLE = rf"""\documentclass{{article}}
\usepackage[a4paper,margin=15mm,bottom=20mm]{{geometry}}
{PACKAGES}
\usepackage{{lmodern}}
\usepackage[font=small,labelfont=bf,skip=6pt,singlelinecheck=false]{{caption}}
% Here the tables do not float, so that they keep their order and fill the pages.
\renewenvironment{{table*}}[1][]
  {{\par\noindent\minipage{{\linewidth}}\captionsetup{{type=table}}}}
  {{\endminipage\par\vspace{{18pt}}}}
"""
SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
SYMBOLS = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # They would be arguments of the \\ before them.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "–": "--",
    "—": "---",
    "×": r"$\times$",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "°": r"\textdegree{}",
    "↑": r"$\uparrow$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "λ": r"$\lambda$",
    "σ": r"$\sigma$",
    "τ": r"$\tau$",
}
TYPESETTABLE = re.compile(r"[ -~À-ž](?<![ĦħĸĿŀŉŦŧ])")  # What the T1 encoding has.
LIGATURE = re.compile(r"([-,'])(?=\1)")


def escape(text: str) -> str:
    """A character that pdflatex has no glyph for is written as its code point."""

    def typeset(char: str) -> str:
        plain = char if TYPESETTABLE.match(char) else f"(U+{ord(char):04X})"
        return SYMBOLS.get(char, plain)

    pieces = LIGATURE.sub("\\1\n", " ".join(unicodedata.normalize("NFC", text).split()))
    return "{}".join("".join(map(typeset, piece)) for piece in pieces.split("\n"))


def latex(table: Table) -> str:
    """To `\\input` in a paper, which gives the table its own number."""
    return f"% Needs {PACKAGES}\n{_floats(table)}"


def document(title: str, tables: Sequence[Table]) -> str:
    """All tables in a file that compiles by itself."""
    body = [
        rf"\renewcommand{{\thetable}}{{{escape(table.number or str(position))}}}"
        f"\n{_floats(table)}"
        for position, table in enumerate(tables, 1)
    ]
    heading = rf"\section*{{{escape(title)}}}"
    return "\n".join([PREAMBLE, r"\begin{document}", heading, *body, "\\end{document}\n"])


def _floats(table: Table) -> str:
    lines = []
    for index, part in enumerate(_parts(table)):
        lines += [r"\begin{table*}[t]", r"\centering"]
        title = escape(table.title + ", continued" * bool(index))
        caption = f"{{{title}. {escape(table.explanation())}}}"
        if index:
            lines += [r"\addtocounter{table}{-1}", rf"\caption[]{caption}"]
        else:
            lines += [rf"\caption[{title}]{caption}", rf"\label{{tab:{table.name}}}"]
        lines += [r"\footnotesize\setlength{\tabcolsep}{4pt}", SHRINK + "{%", *_tabular(part), "}"]
        if table.notes:
            notes = escape(" ".join(table.notes))
            lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {notes}}}")
        lines.append(r"\end{table*}")
    return "\n".join(lines) + "\n"


def _parts(table: Table) -> list[Table]:
    """Columns without a group are repeated in each part, and no group is divided."""
    common = [index for index, column in enumerate(table.columns) if not column.group]
    chunks: list[list[int]] = [[]]
    for indices in (indices for group, indices in table.groups() if group):
        if chunks[-1] and len(common + chunks[-1] + indices) > MOST_COLUMNS:
            chunks.append([])
        chunks[-1] += indices
    parts = -(-len(table.rows) // MOST_ROWS) or 1
    height = -(-len(table.rows) // parts)
    rows = [list(row) for row in table.rows]
    for row in rows[:: height or 1]:  # A block that goes on in the next part is named again.
        row[0] = replace(row[0], text=row[0].text or str(row[0].value or ""))
    return [
        replace(
            table,
            columns=[table.columns[index] for index in kept],
            rows=[[row[i] for i in kept] for row in rows[part * height :][:height]],
        )
        for kept in (sorted(common + chunk) for chunk in chunks)
        for part in range(parts)
    ]


def _tabular(table: Table) -> list[str]:
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    groups = table.groups()
    if any(group for group, _ in groups):
        spans = [rf"\multicolumn{{{len(at)}}}{{c}}{{{escape(group)}}}" for group, at in groups]
        rules = [rf"\cmidrule(lr){{{at[0] + 1}-{at[-1] + 1}}}" for group, at in groups if group]
        lines += [_line(spans), " ".join(rules)]
    lines += [_line([escape(column.title) for column in table.columns]), r"\midrule"]
    blocks = table.has_blocks
    for index, row in enumerate(table.rows):
        if blocks and index and row[0].text:
            lines.append(r"\addlinespace[3pt]")
        if all(cell.shaded for cell in row):
            lines.append(r"\rowcolor{black!10}")
            row = [replace(cell, shaded=False) for cell in row]
        lines.append(_line([_cell(cell) for cell in row]))
    return [*lines, r"\bottomrule", r"\end{tabular}%"]


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = escape(cell.text)
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if cell.underlined:
        text = rf"\underline{{{text}}}"
    return rf"\cellcolor{{black!10}}{text}" if cell.shaded else text
