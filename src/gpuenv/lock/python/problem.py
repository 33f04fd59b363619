"""What uv is asked to solve, and for which Python and platform."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from packaging import tags

from gpuenv.download.locked_file import LockedFile

# The glibc versions for which uv has a platform name.
_UV_GLIBC_MINORS = (17, 28, *range(31, 41))
_LEGACY_PLATFORMS = {17: "manylinux2014_x86_64", 12: "manylinux2010_x86_64", 5: "manylinux1_x86_64"}


@dataclass(frozen=True)
class PipTarget:
    """The Python and platform that packages are solved for."""

    python: str
    """The full version (3.11.9) if known, since markers and Requires-Python can name a patch release."""
    glibc: str
    torch_backend: str | None = None

    @property
    def glibc_minor(self) -> int:
        """The newest glibc minor version, up to the image's, that uv has a platform name for."""
        return max((minor for minor in _UV_GLIBC_MINORS if minor <= int(self.glibc.split(".")[1])), default=17)

    def wheel_tags(self) -> list[tags.Tag]:
        """Return the tags of the wheels that this Python can install, best first."""
        version = tuple(map(int, self.python.split(".")[:2]))
        interpreter = f"cp{version[0]}{version[1]}"
        names = (
            (f"manylinux_2_{minor}_x86_64", _LEGACY_PLATFORMS.get(minor)) for minor in range(self.glibc_minor, 4, -1)
        )
        platforms = [*(name for pair in names for name in pair if name), "linux_x86_64"]
        abi = interpreter + ("m" if version < (3, 8) else "")
        return [*tags.cpython_tags(version, [abi], platforms), *tags.compatible_tags(version, interpreter, platforms)]


@dataclass(frozen=True)
class StatedPackage:
    """A release whose needs gpuenv has read by itself, so that uv need not run its code."""

    name: str
    version: str
    requires: tuple[str, ...] = ()
    """Requires-Dist lines."""
    requires_python: str | None = None
    extras: tuple[str, ...] = ()
    """Those that are asked for."""


@dataclass(frozen=True)
class PipProblem:
    """The requirements to solve, and the limits on the solution."""

    requirements: Sequence[str]
    constraints: Sequence[str] = ()
    released_before: date | None = None
    undated: Iterable[str] = ()
    """Packages that are exempt from `released_before`."""
    date_yields: bool = False
    """Whether a package with no fitting release before the date is exempted from it."""
    preferred: Mapping[str, LockedFile] = field(default_factory=dict)
    """By name: the files to keep, as far as the requirements allow."""
    excluded: Sequence[str] = ()
    """Packages that are left out, whatever needs them."""
    wheels_only: bool = False
    later: Mapping[str, date] = field(default_factory=dict)
    """By name: the date that a package has in place of `released_before`."""
    preferred_versions: Mapping[str, str] = field(default_factory=dict)
    """Like `preferred`, where no file has been chosen."""
    overrides: Sequence[str] = ()
    """Requirements that replace all others on the same package."""
    from_source: Sequence[StatedPackage] = ()
    """Further requirements, from Git or a folder. The solution has what they need, and not themselves."""
    needs_wheel: Sequence[str] = ()
    """Packages whose source archives do not count."""
