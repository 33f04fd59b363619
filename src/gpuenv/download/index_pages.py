"""Reading the pages of the user's package indexes (PEP 503, 691 and 700)."""

import json
import os
import sys
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

import requests
from uv import find_uv_bin

from gpuenv.download.downloader import STALL_SECONDS
from gpuenv.download.sources import Sources
from gpuenv.download.uv_config import with_own_config
from gpuenv.errors import HostError
from gpuenv.net.retry import REQUEST_PAUSES, send_with_retries
from gpuenv.net.urls import redact, without_credentials
from gpuenv.system.process import run_tool
from gpuenv.system.tempfiles import temporary_folder

JSON_PAGE = "application/vnd.pypi.simple.v1+json"
_ACCEPT = {"Accept": f"{JSON_PAGE}, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"}
_HINT = "Check the network, and pip's or uv's index settings."
# A parsed page takes many times its size, and parsing several at once is no quicker.
_PARSING = threading.Lock()


class PageRefusedError(HostError):
    """The index answered 401 or 403. Some indexes answer 403 for a package that they lack."""


class CredentialsRefusedError(PageRefusedError):
    """The index answered 401."""


@dataclass(frozen=True, slots=True)
class IndexFile:
    """One file that a package's page lists."""

    name: str
    url: str
    sha256: str | None = None
    size: int | None = None
    uploaded: str | None = None
    """An ISO 8601 time."""
    requires_python: str | None = None
    yanked: str | None = None
    """The reason, if it is yanked."""
    has_metadata: bool = False
    """Whether its metadata is served beside it (PEP 658)."""


def index_urls(env: dict[str, str], settings: Mapping[str, Any] | None = None) -> list[str]:
    """Return the indexes that uv would search with these variables: the main one, then the others by priority.

    uv knows the default index and its own configuration files, and prints the result when it solves for nothing.
    """
    options = ["--emit-index-url", "--no-header", "--color=never", f"--python={sys.executable}"]
    with temporary_folder() as folder:
        result = run_tool(
            [find_uv_bin(), "pip", "compile", os.devnull, *options], with_own_config(env, folder, settings)
        )
    prefixes = ("--index-url ", "--extra-index-url ")
    urls = [line.partition(" ")[2] for line in result.lines if line.startswith(prefixes)]
    if result.status or not urls:
        raise HostError(f"uv names no package index:\n{result.tail()}", _HINT)
    return [url if "://" in url else Path(url).absolute().as_uri() for url in urls]


def read_page(
    index: str, package: str, sources: Sources, session: requests.Session, pauses: Iterable[float] = REQUEST_PAUSES
) -> list[IndexFile]:
    """Return the files that an index lists for a package. There are none if it lacks the package."""
    return read_links(f"{index.rstrip('/')}/{package}/", sources, session, pauses)


def read_links(
    page: str, sources: Sources, session: requests.Session, pauses: Iterable[float], seconds: float = STALL_SECONDS
) -> list[IndexFile]:
    """Return the files that a page links to. There are none if there is no such page."""
    url, content_type, text = _fetch_page(page, sources, session, pauses, seconds)
    try:
        with _PARSING:
            is_json = content_type.startswith(JSON_PAGE)
            entries = json.loads(text)["files"] if is_json else _LinkParser(url, text).entries
            return [_parse_entry(entry, url) for entry in entries]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise HostError(f"{redact(url)} is not a package index's page.", _HINT) from error


def _fetch_page(
    url: str, sources: Sources, session: requests.Session, pauses: Iterable[float], seconds: float
) -> tuple[str, str, str]:
    """Return the final URL, the content type and the text, which is empty if the index lacks the package."""
    if url.startswith("file:"):
        page = Path(url2pathname(urlsplit(url).path), "index.html")
        return url, "text/html", page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    get = partial(session.get, url, headers=_ACCEPT, timeout=(10, seconds), **sources.request_options(url))
    try:
        response = send_with_retries(get, pauses)
    except requests.RequestException as error:
        raise HostError(f"Cannot read {url}: {type(error).__name__}.", _HINT) from error
    if response.status_code == 404:
        return url, "", ""
    if not response.ok:
        error_class = {401: CredentialsRefusedError, 403: PageRefusedError}.get(response.status_code, HostError)
        raise error_class(f"Cannot read {url}: the server answers {response.status_code} {response.reason}.", _HINT)
    return (
        without_credentials(response.url),
        response.headers.get("Content-Type", ""),
        response.content.decode(errors="replace"),
    )


class _LinkParser(HTMLParser):
    """A parser that collects an HTML page's files in the form that a JSON page has them."""

    def __init__(self, page_url: str, text: str) -> None:
        super().__init__()
        self.entries: list[dict[str, Any]] = []
        self._base = page_url
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if tag == "base":
            self._base = urljoin(self._base, attributes.get("href") or "")
        elif tag == "a" and (link := attributes.get("href")):
            url, fragment = urldefrag(urljoin(self._base, link))
            self.entries.append(
                {
                    "filename": unquote(urlsplit(url).path.rpartition("/")[2]),
                    "url": url,
                    "hashes": dict(parse_qsl(fragment)),
                    "upload-time": attributes.get("data-upload-time"),
                    "requires-python": attributes.get("data-requires-python"),
                    "yanked": "data-yanked" in attributes and (attributes["data-yanked"] or True),
                    "core-metadata": attributes.get("data-core-metadata", attributes.get("data-dist-info-metadata")),
                }
            )


def _parse_entry(entry: dict[str, Any], page_url: str) -> IndexFile:
    url, yanked, uploaded = entry["url"], entry.get("yanked"), entry.get("upload-time")
    # urljoin would take most of the time that a page needs.
    url = url if url.startswith("https://") else urljoin(page_url, url)
    if url.lower().startswith("file:") and not page_url.startswith("file:"):
        raise ValueError("a server's page names a file of this host")
    if uploaded:
        date.fromisoformat(uploaded[:10])
    return IndexFile(
        name=str(entry["filename"]),
        url=url,
        sha256=entry.get("hashes", {}).get("sha256"),
        size=entry.get("size"),
        uploaded=uploaded,
        requires_python=sys.intern((entry.get("requires-python") or "").strip()) or None,
        yanked=(yanked if isinstance(yanked, str) else "no reason is given") if yanked else None,
        has_metadata=entry.get("core-metadata", entry.get("dist-info-metadata")) not in (None, False, "false"),
    )
