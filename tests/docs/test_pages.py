"""Every page's commands exist as they are written, and its links lead somewhere."""

import re
import shlex

import pytest
import typer

from cli.main import app
from tests.docs.pages import FENCED, PAGES, commands_in

MOTABLATE = typer.main.get_command(app)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def unknown_words(words, command=MOTABLATE):
    if hasattr(command, "commands") and words and not words[0].startswith("-"):
        inner = command.commands.get(words[0])
        return unknown_words(words[1:], inner) if inner else words[:1]
    options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    given = (word.partition("=")[0] for word in words if word.startswith("--"))
    return [name for name in given if name not in {*options, "--help"}]


def anchors_in(page):
    """As GitHub makes them from the headings."""
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def broken_links(page):
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            yield link


@each_page
def test_commands_and_options_exist(page):
    commands = commands_in(page.read_text(encoding="utf-8"))
    assert [(shlex.join(each), wrong) for each in commands if (wrong := unknown_words(each))] == []


@each_page
def test_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_faulty_page_is_noticed(tmp_path):
    text = "# A b\n`motablate data get`\n```sh\n$ motablate eval r \\\n --json --nope=1\n```\n"
    assert [unknown_words(each) for each in commands_in(text)] == [["--nope"], ["get"]]
    (page := tmp_path / "page.md").write_text(f"{text}[1](#a-b) [2](page.md#c) [3](none.md)")
    assert list(broken_links(page)) == ["page.md#c", "none.md"]
