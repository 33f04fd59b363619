from urllib.parse import unquote, urlsplit

import pytest

from support.manual import PAGES, ROOT, anchors, links, name_of


def resolves(page, link):
    parts = urlsplit(link)
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    return target.exists() and target.is_relative_to(ROOT) and (not parts.fragment or parts.fragment in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links(page) if not urlsplit(link).scheme and not resolves(page, link)] == []


@pytest.mark.parametrize("link", ["docs/absent.md", "docs/tutorial.md#absent", "#absent", ".."])
def test_a_dead_link_is_noticed(link):
    assert not resolves(ROOT / "README.md", link)


def test_the_readme_leads_to_every_page():
    named = {"README.md", *(urlsplit(link).path for link in links(ROOT / "README.md"))}
    assert [name_of(page) for page in PAGES if name_of(page) not in named] == []
