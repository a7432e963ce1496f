"""Each format is read back by a parser that shares no code with its writer."""

import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ablation.report.charts import DotChart, Mark, Row, line_chart
from ablation.report.latex import escape, latex
from ablation.report.svg import Scale
from ablation.report.table import Cell, Column, Table, figure, label, number
from ablation.report.writers import comma_separated, html, markdown, write_tables

NAMES = st.text("ab1 _&%<>=+*`|\\[]()!#$~\"';:-@{}^/é", min_size=1).map(str.strip).filter(bool)
NAMES = NAMES.map(lambda name: " ".join(name.split()))


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.cells, self.text, self.inside = set(), [], "", False
        self.feed(str(page))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag in ("td", "th"):
            self.cells.append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self.inside:
            self.cells[-1] += data


def named(name):
    return Table(
        "t", name, [label(name), Column("x")], [[Cell(name), number(-1.5)]], [name], [name]
    )


@given(NAMES)
@example("<script>")
@example("a_b & 50% | *x* `y` [z](u) ~~w~~ &amp; \\")
def test_a_name_stays_text_in_markdown_and_html(name):
    page = Parsed(MarkdownIt().enable(["table", "strikethrough"]).render(markdown(named(name))))
    assert page.tags == {"p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    for parsed in (page, Parsed(html(named(name)))):
        assert parsed.cells == [name, "x", name, "−1.50"]
        assert f"{name}. {name}" in parsed.text


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+2", "@SUM(A1)"])
def test_csv_disarms_formulas_and_keeps_numbers(name):
    header, line = csv.reader(io.StringIO(comma_separated(named(name))))
    assert header == [f"'{name}", "x", "caption"]
    assert line == [f"'{name}", "-1.5", f"'{name}. {name} {name}"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a_b & 50%", r"a\_b \& 50\%"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1]--det\n\nx", "{[}1{]}-{}-det x"),
        ("Zu\u0308rich 街", "Zürich (U+8857)"),
    ],
)
def test_latex_escapes(name, expected):
    assert escape(name) == expected


@given(NAMES)
@example("</text><script>\x07")
def test_charts_are_valid_xml_with_names_as_text(name):
    dots = DotChart(name, [name], [Row(name, name, {name: Mark(1.0, "helps", [0, 2], 0.1)})])
    for svg in (dots.svg(), line_chart(name, name, name, {name: [(1, 2)]})):
        root = ElementTree.fromstring(str(svg))
        tags = {each.tag.partition("}")[2] for each in root.iter()}
        assert tags == {"svg", "rect", "text", "circle", "polyline"}
        assert root.get("aria-label") == name.replace("\x07", " ")


@given(st.floats(-90, 90), st.floats(0, 90), st.booleans())
def test_each_tick_lies_where_its_label_says(low, width, compressed):
    scale = Scale.around([low, low + width] + [0.0] * compressed, 10, 210, compressed)
    ticks = scale.ticks()
    assert ticks
    for pixel, text in ticks:
        assert scale(float(text.replace("−", "-"))) == pytest.approx(pixel, abs=0.1)
        assert 9.9 <= pixel <= 210.1


def test_what_rounds_to_zero_has_no_sign():
    shown = [figure(value, signed=True) for value in (-0.004, 0.004, -0.006, 1.0)]
    assert shown == ["0.00", "0.00", "−0.01", "+1.00"]


def test_latex_continues_a_large_table_and_loses_no_cell():
    columns = [label("name"), *(Column("m", f"d{i // 5}") for i in range(35))]
    rows = [[Cell(f"r{r}"), *(Cell(f"c{r}x{c}y") for c in range(35))] for r in range(100)]
    text = latex(Table("big", "Big", columns, rows))
    assert text.count(r"\begin{tabular}") == 3 * 2
    assert text.count(r"\label") == 1
    assert all(text.count(cell.text) == 1 for row in rows for cell in row[1:])


def test_an_earlier_table_goes_and_the_users_file_stays(tmp_path):
    write_tables(tmp_path, "x", [named("a")])
    (tmp_path / "mine.tex").write_text("mine")
    write_tables(tmp_path, "x", [])
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"all.tex", "all.md", "mine.tex"}
