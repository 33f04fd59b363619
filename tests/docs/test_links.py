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


@pytest.mark.parametrize("link", ["docs/absent.md", "docs/start/tutorial.md#absent", "#absent", ".."])
def test_a_dead_link_is_noticed(link):
    assert not resolves(ROOT / "README.md", link)


def test_the_site_leads_to_every_page():
    navigation = (ROOT / "mkdocs.yml").read_text()
    assert [
        page for page in ROOT.glob("docs/**/*.md") if f" {page.relative_to(ROOT / 'docs')}\n" not in navigation
    ] == []


def test_the_manual_outside_the_reference_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES if page.parent.name != "reference") <= 18_000
