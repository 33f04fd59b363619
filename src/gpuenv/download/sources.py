"""Where packages come from. gpuenv has no URLs of its own: each is a tool's default, or in the user's configuration."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

from gpuenv.download.installer_config import CONDA_FORGE, YES, UvIndex, conda_forge_mirror, pip_settings, uv_indexes
from gpuenv.download.uv_config import ignored_uv_settings, read_uv_config
from gpuenv.errors import InputError
from gpuenv.net.tls import index_ca_bundle
from gpuenv.net.urls import require_valid_urls
from gpuenv.system.paths import home_for_tools

_PROXY_SCHEMES = ("http", "https", "no")
_LIST_SETTINGS = ("extra-index-url", "find-links", "trusted-host")
_SELECTION_SETTINGS = (
    *("constraint", "build-constraint", "requirement", "no-deps", "require-hashes", "ignore-requires-python"),
    *("pre", "all-releases", "only-final", "only-binary", "no-binary", "prefer-binary", "uploaded-prior-to"),
)
_NO = ("0", "false", "no", "off")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Sources:
    """The indexes, mirrors, proxy and credentials to download with, read from pip's, uv's and conda's settings."""

    offline: bool = False
    """Use only the cache, `find_links` and the engine's own images."""
    find_links: tuple[Path, ...] = ()
    """Folders of package files."""
    pip_options: tuple[tuple[str, str], ...] = ()
    """A requirements file's options, such as ("extra-index-url", URL). They go on top of pip's settings."""
    repository_links: tuple[Path, ...] = ()
    """Those of `find_links` in the project's repository, whose source archives must not run on this host."""
    skipped_indexes: tuple[str, ...] = ()
    """The URLs of indexes in uv's settings that are not used."""
    skipped_uv_settings: tuple[str, ...] = ()
    """Those of uv's settings that the project has taken over, so that they do not count as ignored."""
    memory: dict[Hashable, Any] | None = field(default=None, compare=False, repr=False)
    """What has been read from the indexes, for the solves of one lock to share. None: nothing is kept."""

    def __post_init__(self) -> None:
        for folder in self.find_links:
            if not folder.is_dir():
                raise InputError(
                    f"{folder} is not a folder.", "Name a folder of package files.", settings=("find_links",)
                )

    @cached_property
    def pip_settings(self) -> dict[str, str]:
        """pip's settings, as `pip install` would see them."""
        settings = pip_settings()
        for key, value in self.pip_options:
            if key == "index-url":  # In a requirements file, it takes the place of every index so far.
                settings.pop("extra-index-url", None)
            settings[key] = f"{settings.get(key, '')} {value}".strip() if key in _LIST_SETTINGS else value
        for key in ("index-url", "extra-index-url", "find-links", "proxy"):
            require_valid_urls(settings.get(key, ""), f"pip's setting {key}")
        for scheme in ("http", "https", "all"):
            require_valid_urls(getproxies().get(scheme, ""), f"{scheme}_proxy")
        return settings

    @cached_property
    def _uv_indexes(self) -> list[UvIndex]:
        indexes = uv_indexes()
        require_valid_urls(" ".join(index.address for index in indexes), "An index in uv's settings")
        return indexes

    @property
    def ca_bundle(self) -> str | None:
        """The file of certificate authorities that the user has named, if any."""
        return index_ca_bundle(self.pip_settings.get("cert"))

    @property
    def uses_no_index(self) -> bool:
        """Whether package indexes are off, through `offline` or pip's `no-index`."""
        return self.offline or self.pip_settings.get("no-index", "").lower() in YES

    @property
    def link_pages(self) -> list[str]:
        """The folders and pages of `find_links` and of pip's `find-links`.

        As in pip, a configured folder that does not exist is skipped. uv would fail on it.
        """
        configured = self.pip_settings.get("find-links", "").split()
        usable = [link for link in configured if Path(link).exists() or ("://" in link and not self.offline)]
        return [str(folder.absolute()) for folder in self.find_links] + usable

    @property
    def ignored_settings(self) -> list[str]:
        """The user's pip and uv settings that would change which packages are chosen, and that a lock ignores."""
        pip = [f"pip's {key}" for key in _SELECTION_SETTINGS if self.pip_settings.get(key, "no").lower() not in _NO]
        return [*pip, *(f"uv's {key}" for key in ignored_uv_settings() if key not in self.skipped_uv_settings)]

    @property
    def uv_settings(self) -> dict[str, Any]:
        """What replaces keys of uv's settings files."""
        config = read_uv_config() if self.skipped_indexes else {}
        indexes = [index for index in config.get("index", ()) if index["url"] not in self.skipped_indexes]
        extra = [url for url in config.get("extra-index-url", ()) if url not in self.skipped_indexes]
        return {key: kept for key, kept in {"index": indexes, "extra-index-url": extra}.items() if key in config}

    def remembered(self, key: Hashable, read: Callable[[], _Value]) -> _Value:
        """Return what `memory` has under the key, or else call `read` and keep its result there."""
        if self.memory is None:
            return read()
        value: _Value = self.memory[key] if key in self.memory else self.memory.setdefault(key, read())
        return value

    def uv_environment(self) -> dict[str, str]:
        """Return the environment to run uv in. uv ignores pip's settings, so they become its variables.

        That also keeps URLs, which may hold passwords, off the command line. Lists are joined. Otherwise a requirements
        file wins over uv's own settings, and those win over pip's.
        """
        pip = self.pip_settings
        translated = {
            "UV_INDEX_URL": None if any(index.default for index in self._uv_indexes) else pip.get("index-url"),
            "UV_INDEX_STRATEGY": "unsafe-best-match" if "extra-index-url" in pip else None,
            "SSL_CERT_FILE": self.ca_bundle,
            "GIT_SSL_CAINFO": self.ca_bundle,
            "ALL_PROXY": pip.get("proxy"),
            **home_for_tools(),
        }
        env = {name: value for name, value in translated.items() if value} | dict(os.environ)
        for variable, key in {"UV_EXTRA_INDEX_URL": "extra-index-url", "UV_INSECURE_HOST": "trusted-host"}.items():
            if key in pip:
                env[variable] = " ".join([*env.get(variable, "").split(), *pip[key].split()])
        if "index-url" in dict(self.pip_options):
            env.pop("UV_INDEX_URL", None)
            env["UV_DEFAULT_INDEX"] = pip["index-url"]
        return env

    @property
    def proxy_variables(self) -> dict[str, str]:
        """The proxy variables, in lower case, which is all that apt reads."""
        proxies = {f"{scheme}_proxy": value for scheme, value in getproxies().items() if scheme in _PROXY_SCHEMES}
        proxy = self.pip_settings.get("proxy")
        return proxies | ({"http_proxy": proxy, "https_proxy": proxy} if proxy else {})

    def request_options(self, url: str) -> dict[str, Any]:
        """Return the credentials, trusted CAs and proxy for a URL, as keyword arguments for requests."""
        proxy = self.pip_settings.get("proxy")
        return {
            "auth": self.login_for(url),
            "verify": not self.is_trusted(url) and (self.ca_bundle or True),
            "proxies": {"http": proxy, "https": proxy} if proxy else None,
        }

    def login_for(self, url: str) -> tuple[str, str] | None:
        """Return the user and password for a URL: its own, or those of an index on the same server.

        If there are none, requests looks in netrc.
        """
        pip_urls = " ".join(self.pip_settings.get(name, "") for name in ("index-url", "extra-index-url")).split()
        other_indexes = map(UvIndex, [*pip_urls, self.torch_index or "", *self.link_pages])
        same_server = [index for index in [*self._uv_indexes, *other_indexes] if _server(index.address) == _server(url)]
        # One server may hold several indexes, each with its own credentials.
        same_server.sort(key=lambda index: -len(_parent_paths(index.address) & _parent_paths(url)))
        for index in [UvIndex(url), *same_server]:
            parts = urlsplit(index.address)
            if index.login:
                return index.login
            if parts.username:
                return unquote(parts.username), unquote(parts.password or "")
        return None

    def is_trusted(self, url: str) -> bool:
        """Return whether the user has turned the certificate check off for this server."""
        parts = urlsplit(url)
        trusted = self.uv_environment().get("UV_INSECURE_HOST", "").split()
        return parts.hostname in trusted or f"{parts.hostname}:{parts.port or 443}" in trusted

    @property
    def torch_index(self) -> str | None:
        """The URL of a mirror of PyTorch's index, if there is one. cu126/ and its like are under it."""
        return _urls_in("GPUENV_TORCH_INDEX").rstrip("/") or None

    @property
    def conda_channel(self) -> str:
        """conda-forge's name, or the URL of a mirror of it."""
        channel = _urls_in("GPUENV_CONDA_CHANNEL")
        return channel or require_valid_urls(conda_forge_mirror() or CONDA_FORGE, "conda's mirror of conda-forge")

    @property
    def debian_mirrors(self) -> list[str]:
        """The URLs in GPUENV_DEBIAN_MIRROR."""
        return [mirror.rstrip("/") for mirror in _urls_in("GPUENV_DEBIAN_MIRROR").split()]


def _urls_in(variable: str) -> str:
    return require_valid_urls(os.environ.get(variable, ""), variable)


def _parent_paths(url: str) -> set[PurePosixPath]:
    return set(PurePosixPath(urlsplit(url).path, "file").parents)


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()
