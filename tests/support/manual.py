"""The manual's pages, read as GitHub reads them, and the script that writes its references."""

import re
import shlex
from functools import cache
from itertools import takewhile
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])

reference = SimpleNamespace(**run_path(str(ROOT / "scripts/reference.py")))


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@cache
def tokens(page):
    """In the page's order, with each paragraph's parts after it."""
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def code_blocks(page):
    return [(token.info, token.content) for token in tokens(page) if token.type == "fence"]


def code_spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def links(page):
    return [token.attrs["href"] for token in tokens(page) if token.type == "link_open"]


def anchors(page):
    found = tokens(page)
    headings = (found[position + 1].content for position, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


# At the start of a line, after another program, or inside the quotes of sbatch --wrap.
CALL = re.compile(r'(?:^|[ /])gpuenv +(?P<plain>[a-z-].*)|"gpuenv +(?P<quoted>[^"]*)"')


def calls_in(line):
    """The arguments that a shell would give gpuenv, for each time that the line calls it."""
    for found in CALL.finditer(re.sub(r"(^|\s)#.*", "", line)):
        words = shlex.shlex(found["plain"] or found["quoted"], posix=True, punctuation_chars=True)
        words.whitespace_split, words.commenters = True, ""
        yield list(takewhile(lambda word: word.strip("|&;<>"), words))


def steps_of(page):
    """Each line that a reader would type, with the output that the page shows for it."""
    for language, text in code_blocks(page):
        text = text.replace("\\\n", " ")
        if language == "console":
            yield from (step.partition("\n")[::2] for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:])
        elif language not in ("python", "yaml", "text"):
            yield from ((line, "") for line in text.splitlines())


def shows(shown, printed):
    lines = (r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in shown.splitlines())
    return re.fullmatch("".join(lines), printed)
