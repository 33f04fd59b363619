"""The manual's pages, read as GitHub reads them, and the script that writes its references."""

import re
from functools import cache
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
