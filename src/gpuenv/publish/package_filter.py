"""Asking that a published image has a GPU package."""

from collections.abc import Iterable, Sequence

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gpuenv.certify import PackageResult
from gpuenv.errors import InputError
from gpuenv.text import shortened


class PackageFilter:
    """Requirements such as `flash-attn>=2.7`, which the GPU packages of an image must all meet."""

    def __init__(self, packages: Iterable[str] = ()) -> None:
        self._wanted = list(map(_parse, packages))

    def __bool__(self) -> bool:
        return bool(self._wanted)

    def unmet(self, packages: Sequence[PackageResult]) -> list[str]:
        """Return the requirements that none of these packages meets."""
        return [str(wanted) for wanted in self._wanted if not any(_meets(package, wanted) for package in packages)]

    def matches(self, packages: Sequence[PackageResult]) -> list[PackageResult]:
        """Return those of the packages that were asked for."""
        return [package for package in packages if any(_meets(package, wanted) for wanted in self._wanted)]


def _meets(package: PackageResult, wanted: Requirement) -> bool:
    is_in_range = not wanted.specifier or wanted.specifier.contains(package.version, prereleases=True)
    return package.name == canonicalize_name(wanted.name) and package.outcome != "failed" and is_in_range


def _parse(text: str) -> Requirement:
    try:
        wanted = Requirement(text)
    except InvalidRequirement:
        wanted = None
    if not wanted or wanted.url or wanted.marker or wanted.extras:
        raise InputError(
            f"'{shortened(text)}' is not a package.", "Give a name, perhaps with bounds: 'flash-attn>=2.7'."
        )
    return wanted
