from urllib.parse import unquote, urlsplit

import pytest

from support.manual import PAGES, ROOT, anchors, links, name_of


def resolves(page, link):
    parts = urlsplit(link)
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    return target.exists() and target.is_relative_to(ROOT) and (not parts.fragment or parts.fragment in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_relative_link_and_anchor_resolves(page):
    assert [each for each in links(page) if not urlsplit(each).scheme and not resolves(page, each)] == []


@pytest.mark.parametrize("link", ["docs/absent.md", "docs/tutorial.md#absent", "#absent", ".."])
def test_a_dead_link_is_noticed(link):
    assert not resolves(ROOT / "README.md", link)


def test_the_readme_leads_to_every_page():
    named = {"README.md", *(urlsplit(each).path for each in links(ROOT / "README.md"))}
    assert [name_of(each) for each in PAGES if name_of(each) not in named] == []
