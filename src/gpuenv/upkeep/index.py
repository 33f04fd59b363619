"""Which wheels the user's package indexes hold (PEP 503, 691 and 700)."""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

import requests
from packaging.utils import BuildTag, InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version
from uv import find_uv_bin

from gpuenv.errors import HostError
from gpuenv.faults.retrying import send_patiently
from gpuenv.faults.scratch import scratch_folder
from gpuenv.lock import Sources
from gpuenv.lock.download import STALL_SECONDS
from gpuenv.lock.uv_config import with_own_config
from gpuenv.matrix.versions import number
from gpuenv.process import redact, run_tool

_JSON = "application/vnd.pypi.simple.v1+json"
_ACCEPT = {"Accept": f"{_JSON}, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"}
_HINT = "Check the network, and pip's or uv's index settings."


@dataclass(frozen=True)
class Wheel:
    """One that Linux on x86-64 can install."""

    name: str
    url: str
    version: Version
    build: BuildTag
    pythons: tuple[str, ...]
    """Empty: it is not tied to a minor version."""
    sha256: str | None
    size: int | None
    uploaded: date | None
    yanked: str | None
    """Why, if it is."""


class Index:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._listed: dict[str, tuple[Wheel, ...]] = {}

    def wheels(self, distribution: str) -> tuple[Wheel, ...]:
        name = canonicalize_name(distribution)
        if name not in self._listed:
            found: dict[str, Wheel] = {}
            for address in self._addresses:
                for wheel in self._page(f"{address.rstrip('/')}/{name}/"):
                    found.setdefault(wheel.name, wheel)
            self._listed[name] = tuple(found.values())
        return self._listed[name]

    @cached_property
    def _addresses(self) -> list[str]:
        """The main index first. uv knows the default and its own files, and names them if it solves for nothing."""
        if self.sources.uses_no_index:
            raise HostError("This host is set to use no package index.", "Unset pip's `no-index`.")
        options = ["--emit-index-url", "--no-header", "--color=never", f"--python={sys.executable}"]
        with scratch_folder() as scratch:
            env = with_own_config(self.sources.uv_environment(), scratch)
            finished = run_tool([find_uv_bin(), "pip", "compile", os.devnull, *options], env)
        prefixes = ("--index-url ", "--extra-index-url ")
        addresses = [line.split()[1] for line in finished.lines if line.startswith(prefixes)]
        if finished.status or not addresses:
            raise HostError(f"uv names no package index:\n{finished.tail()}", _HINT)
        return addresses

    def _page(self, url: str) -> Iterator[Wheel]:
        url, kind, text = self._read(url)
        try:
            entries = json.loads(text)["files"] if kind.startswith(_JSON) else _Links(url, text).entries
            yield from filter(None, (_wheel(entry, url) for entry in entries))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise HostError(f"{redact(url)} is not a package index's page.", _HINT) from error

    def _read(self, url: str) -> tuple[str, str, str]:
        """The final address, the type and the text, which is empty if the index lacks the project."""
        if url.startswith("file:"):
            page = Path(url2pathname(urlsplit(url).path), "index.html")
            return url, "text/html", page.read_text(encoding="utf-8") if page.is_file() else ""
        options = self.sources.request_options(url)
        try:
            reply = send_patiently(partial(requests.get, url, headers=_ACCEPT, timeout=(10, STALL_SECONDS), **options))
        except requests.RequestException as error:
            raise HostError(f"Cannot read {url}: {type(error).__name__}.", _HINT) from error
        if reply.status_code == 404:
            return url, "", ""
        if not reply.ok:
            raise HostError(f"Cannot read {url}: the server answers {reply.status_code} {reply.reason}.", _HINT)
        return reply.url, reply.headers.get("Content-Type", ""), reply.content.decode(errors="replace")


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
                    "yanked": "data-yanked" in given and (given["data-yanked"] or True),
                }
            )


def _wheel(entry: dict[str, Any], page: str) -> Wheel | None:
    try:
        _, version, build, tags = parse_wheel_filename(entry["filename"])
    except (InvalidWheelFilename, InvalidVersion):
        return None
    usable = [tag for tag in tags if _is_ours(tag.platform) and tag.interpreter.startswith(("cp", "py"))]
    if not usable:
        return None
    tied = {tag.interpreter for tag in usable if tag.interpreter.startswith("cp") and tag.abi != "abi3"}
    url, yanked, uploaded = urljoin(page, entry["url"]), entry.get("yanked"), entry.get("upload-time")
    if url.startswith("file:") and not page.startswith("file:"):
        raise ValueError("a server's page names a file of this host")
    return Wheel(
        name=entry["filename"],
        url=url,
        version=version,
        build=build,
        pythons=tuple(sorted((f"{each[2]}.{each[3:]}" for each in tied if each[3:].isdigit()), key=number)),
        sha256=entry.get("hashes", {}).get("sha256"),
        size=entry.get("size"),
        uploaded=date.fromisoformat(uploaded[:10]) if uploaded else None,
        yanked=(yanked if isinstance(yanked, str) else "no reason is given") if yanked else None,
    )


def _is_ours(platform: str) -> bool:
    return platform == "any" or (platform.startswith(("manylinux", "linux")) and platform.endswith("_x86_64"))
