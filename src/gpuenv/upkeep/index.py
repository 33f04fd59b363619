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


class WheelIndex:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._listed: dict[str, tuple[Wheel, ...]] = {}

    def wheels(self, distribution: str) -> tuple[Wheel, ...]:
        name = canonicalize_name(distribution)
        if name not in self._listed:
            found: dict[str, Wheel] = {}
            with requests.Session() as session:
                for address in self._addresses:
                    for wheel in filter(None, map(_wheel, read_page(address, name, self.sources, session))):
                        found.setdefault(wheel.name, wheel)
            self._listed[name] = tuple(found.values())
        return self._listed[name]

    @cached_property
    def _addresses(self) -> list[str]:
        if self.sources.uses_no_index:
            raise HostError("This host is set to use no package index.", "Unset pip's `no-index`.")
        return index_urls(self.sources.uv_environment())


def _wheel(file: IndexFile) -> Wheel | None:
    try:
        _, version, build, tags = parse_wheel_filename(file.name)
    except (InvalidWheelFilename, InvalidVersion):
        return None
    usable = [tag for tag in tags if _is_ours(tag.platform) and tag.interpreter.startswith(("cp", "py"))]
    if not usable:
        return None
    tied = {tag.interpreter for tag in usable if tag.interpreter.startswith("cp") and tag.abi != "abi3"}
    return Wheel(
        name=file.name,
        url=file.url,
        version=version,
        build=build,
        pythons=tuple(
            sorted(
                (f"{interpreter[2]}.{interpreter[3:]}" for interpreter in tied if interpreter[3:].isdigit()), key=number
            )
        ),
        sha256=file.sha256,
        size=file.size,
        uploaded=date.fromisoformat(file.uploaded[:10]) if file.uploaded else None,
        yanked=file.yanked,
    )


def _is_ours(platform: str) -> bool:
    return platform == "any" or (platform.startswith(("manylinux", "linux")) and platform.endswith("_x86_64"))


keep_released_names(__name__)
