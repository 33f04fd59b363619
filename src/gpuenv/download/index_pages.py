"""Reading the pages of the user's package indexes (PEP 503, 691 and 700)."""

import json
import os
import sys
from collections.abc import Iterable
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
from gpuenv.net.retry import PAUSES, send_with_retries
from gpuenv.net.urls import redact, without_credentials
from gpuenv.system.process import run_tool
from gpuenv.system.tempfiles import temporary_folder

JSON_PAGE = "application/vnd.pypi.simple.v1+json"
_ACCEPT = {"Accept": f"{JSON_PAGE}, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"}
_HINT = "Check the network, and pip's or uv's index settings."


class PageRefusedError(HostError):
    """401 or 403. Some indexes answer 403 for a package that they lack."""


class CredentialsRefusedError(PageRefusedError):
    """401."""


@dataclass(frozen=True)
class IndexFile:
    name: str
    url: str
    sha256: str | None = None
    size: int | None = None
    uploaded: str | None = None
    """An ISO 8601 time."""
    requires_python: str | None = None
    yanked: str | None = None
    """Why, if it is."""
    has_metadata: bool = False
    """Its metadata is served beside it (PEP 658)."""


def index_urls(env: dict[str, str]) -> list[str]:
    """Those that uv would search with these variables: the main one, then the others from the strongest down.

    uv knows the default and its own files, and names them if it solves for nothing.
    """
    options = ["--emit-index-url", "--no-header", "--color=never", f"--python={sys.executable}"]
    with temporary_folder() as scratch:
        finished = run_tool([find_uv_bin(), "pip", "compile", os.devnull, *options], with_own_config(env, scratch))
    prefixes = ("--index-url ", "--extra-index-url ")
    addresses = [line.partition(" ")[2] for line in finished.lines if line.startswith(prefixes)]
    if finished.status or not addresses:
        raise HostError(f"uv names no package index:\n{finished.tail()}", _HINT)
    return [address if "://" in address else Path(address).absolute().as_uri() for address in addresses]


def read_page(
    index: str, package: str, sources: Sources, session: requests.Session, pauses: Iterable[float] = PAUSES
) -> list[IndexFile]:
    """The package's files in that index, which may be none."""
    url, kind, text = _read(f"{index.rstrip('/')}/{package}/", sources, session, pauses)
    try:
        entries = json.loads(text)["files"] if kind.startswith(JSON_PAGE) else _Links(url, text).entries
        return [_file(entry, url) for entry in entries]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise HostError(f"{redact(url)} is not a package index's page.", _HINT) from error


def _read(url: str, sources: Sources, session: requests.Session, pauses: Iterable[float]) -> tuple[str, str, str]:
    """The final address, the type and the text, which is empty if the index lacks the package."""
    if url.startswith("file:"):
        page = Path(url2pathname(urlsplit(url).path), "index.html")
        return url, "text/html", page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    get = partial(session.get, url, headers=_ACCEPT, timeout=(10, STALL_SECONDS), **sources.request_options(url))
    try:
        reply = send_with_retries(get, pauses)
    except requests.RequestException as error:
        raise HostError(f"Cannot read {url}: {type(error).__name__}.", _HINT) from error
    if reply.status_code == 404:
        return url, "", ""
    if not reply.ok:
        kind = {401: CredentialsRefusedError, 403: PageRefusedError}.get(reply.status_code, HostError)
        raise kind(f"Cannot read {url}: the server answers {reply.status_code} {reply.reason}.", _HINT)
    return without_credentials(reply.url), reply.headers.get("Content-Type", ""), reply.content.decode(errors="replace")


class _Links(HTMLParser):
    """An HTML page's files, in the form of a JSON page's."""

    def __init__(self, address: str, text: str) -> None:
        super().__init__()
        self.entries: list[dict[str, Any]] = []
        self._base = address
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "base":
            self._base = urljoin(self._base, given.get("href") or "")
        elif tag == "a" and (link := given.get("href")):
            url, fragment = urldefrag(urljoin(self._base, link))
            self.entries.append(
                {
                    "filename": unquote(urlsplit(url).path.rpartition("/")[2]),
                    "url": url,
                    "hashes": dict(parse_qsl(fragment)),
                    "upload-time": given.get("data-upload-time"),
                    "requires-python": given.get("data-requires-python"),
                    "yanked": "data-yanked" in given and (given["data-yanked"] or True),
                    "core-metadata": given.get("data-core-metadata", given.get("data-dist-info-metadata")),
                }
            )


def _file(entry: dict[str, Any], page: str) -> IndexFile:
    url, yanked, uploaded = entry["url"], entry.get("yanked"), entry.get("upload-time")
    url = url if url.startswith("https://") else urljoin(page, url)  # Joining is most of the time that a page takes.
    if url.lower().startswith("file:") and not page.startswith("file:"):
        raise ValueError("a server's page names a file of this host")
    if uploaded:
        date.fromisoformat(uploaded[:10])
    return IndexFile(
        name=str(entry["filename"]),
        url=url,
        sha256=entry.get("hashes", {}).get("sha256"),
        size=entry.get("size"),
        uploaded=uploaded,
        requires_python=(entry.get("requires-python") or "").strip() or None,
        yanked=(yanked if isinstance(yanked, str) else "no reason is given") if yanked else None,
        has_metadata=entry.get("core-metadata", entry.get("dist-info-metadata")) not in (None, False, "false"),
    )
