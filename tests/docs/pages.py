"""The manual's pages, and the commands in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *```.*?\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    """Its code blocks in this language, as matches: whole, and in group 1 without the fences."""
    found = FENCED.finditer(page.read_text(encoding="utf-8"))
    return [each for each in found if each[0].lstrip().startswith(f"```{language}\n")]


def commands_in(text):
    """The arguments of each line of a code block, and each code span, that calls motablate."""
    lines = "".join(FENCED.findall(text)).replace("\\\n", " ").splitlines()
    spans = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    for code in (*lines, *spans):
        if match := re.match(r"\s*(?:\$ )?(?:\w+=\S+ )*(?:\S*/)?motablate\s([^|>&;]*)", code):
            yield shlex.split(match[1], comments=True)


def runnable_commands(page):
    """Those in its `sh` blocks."""
    return [words for block in blocks(page, "sh") for words in commands_in(block[0])]
