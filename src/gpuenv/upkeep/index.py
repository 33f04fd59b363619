"""Which wheels the user's package indexes hold."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import requests
from packaging.utils import BuildTag, InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from gpuenv._compat import keep_released_names
from gpuenv.download.index_pages import IndexFile, index_urls, read_page
from gpuenv.errors import HostError
from gpuenv.lock import Sources
from gpuenv.matrix.versions import number


@dataclass(frozen=True)
class Wheel:
    """A wheel that Linux on x86-64 can install."""

    name: str
    url: str
    version: Version
    build: BuildTag
    pythons: tuple[str, ...]
    """The Python versions that it is built for. Empty if it is not tied to a minor version."""
    sha256: str | None
    size: int | None
    uploaded: date | None
    yanked: str | None
    """The reason, if it is yanked."""


class WheelIndex:
    """The files in all of the user's indexes. Each package's pages are read once."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._files: dict[str, tuple[IndexFile, ...]] = {}

    def files(self, distribution: str) -> tuple[IndexFile, ...]:
        """Return a package's files. Where two indexes have the same file name, the first one's is used."""
        name = canonicalize_name(distribution)
        if name not in self._files:
            by_name: dict[str, IndexFile] = {}
            with requests.Session() as session:
                for url in self._index_urls:
                    for file in read_page(url, name, self.sources, session):
                        by_name.setdefault(file.name, file)
            self._files[name] = tuple(by_name.values())
        return self._files[name]

    def wheels(self, distribution: str) -> tuple[Wheel, ...]:
        """Return those of a package's files that are wheels for Linux on x86-64."""
        return tuple(filter(None, map(_as_wheel, self.files(distribution))))

    @cached_property
    def _index_urls(self) -> list[str]:
        if self.sources.uses_no_index:
            raise HostError("This host is set to use no package index.", "Unset pip's `no-index`.")
        return index_urls(self.sources.uv_environment())


def _as_wheel(file: IndexFile) -> Wheel | None:
    try:
        _, version, build, tags = parse_wheel_filename(file.name)
    except (InvalidWheelFilename, InvalidVersion):
        return None
    usable_tags = [
        tag for tag in tags if _is_supported_platform(tag.platform) and tag.interpreter.startswith(("cp", "py"))
    ]
    if not usable_tags:
        return None
    interpreters = {tag.interpreter for tag in usable_tags if tag.interpreter.startswith("cp") and tag.abi != "abi3"}
    pythons = (f"{interpreter[2]}.{interpreter[3:]}" for interpreter in interpreters if interpreter[3:].isdigit())
    return Wheel(
        name=file.name,
        url=file.url,
        version=version,
        build=build,
        pythons=tuple(sorted(pythons, key=number)),
        sha256=file.sha256,
        size=file.size,
        uploaded=date.fromisoformat(file.uploaded[:10]) if file.uploaded else None,
        yanked=file.yanked,
    )


def _is_supported_platform(platform: str) -> bool:
    return platform == "any" or (platform.startswith(("manylinux", "linux")) and platform.endswith("_x86_64"))


keep_released_names(__name__)
