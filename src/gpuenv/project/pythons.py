"""The Python that a project asks for, in `requires-python` or .python-version."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet

from gpuenv.errors import InputError
from gpuenv.matrix.versions import latest_patch, minor_of, padded
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver.request import read_version
from gpuenv.system.files import read_text
from gpuenv.text import shortened

LIKELY_PYTHONS = tuple(f"3.{minor}" for minor in (*range(12, 5, -1), *range(13, 20)))
"""For markers, while the framework is not yet chosen and so neither is Python. The likeliest is first."""

_PINNED = re.compile(r"(?:c?python[@-]?)?(3\.\d+)(?:\.\d+)?(?:(?:a|b|rc)\d+)?(?:[-/].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class RequiresPython:
    """A `requires-python`, with the file and line where it is written."""

    bounds: SpecifierSet
    place: str

    def __str__(self) -> str:
        return f"{self.place}: requires-python is {self.bounds}"

    @property
    def minors(self) -> list[str]:
        """Return the Pythons whose latest patch it allows, as images have that, or else those with any patch."""
        latest = [minor for minor in LIKELY_PYTHONS if latest_patch(minor) in self.bounds]
        return latest or [minor for minor in LIKELY_PYTHONS if self.allows_some(minor)]

    def allows_some(self, minor: str) -> bool:
        return not (self.bounds & f"=={minor}.*").is_unsatisfiable()


def allowed_minors(required: Sequence[RequiresPython]) -> list[str]:
    """Return the Pythons that every bound allows, the likeliest first. Raise InputError if there is none."""
    allowed = list(LIKELY_PYTHONS)
    for requirement in required:
        if not (allowed := [minor for minor in allowed if minor in requirement.minors]):
            raise InputError(f"{requirement}, which leaves no Python that gpuenv builds on.", "Loosen that bound.")
    return allowed


def python_settings(
    required: Sequence[RequiresPython], asked_for: str | None, progress: Progress = SILENT
) -> tuple[tuple[str, ...], bool]:
    """Return the Pythons that the files allow, where that is not all, and whether `asked_for` replaces theirs.

    A file that names one Python says what its author had, and so gives way. A range is a requirement.
    """
    if (version := read_version("python", asked_for)) and "." in version:
        unmet = [requirement for requirement in required if not requirement.allows_some(minor_of(version))]
        for requirement in unmet:
            if len(requirement.minors) > 1:
                hint = f"Change one of the two, or write `python: {minor_of(version)}` under `overrides`."
                raise InputError(f"{requirement}, and you ask for Python {version}.", hint)
            progress.note(f"{requirement}. Python {minor_of(version)} is taken instead, as you ask.")
        return (), bool(unmet)
    if not required:
        return (), False
    allowed = allowed_minors(required)
    for requirement in required:
        if latest_patch(allowed[0]) not in requirement.bounds:
            progress.note(f"{requirement}. Only its minor version is followed: an image has the latest patch release.")
    return tuple(sorted(allowed, key=padded)), False


def pinned_python(path: Path, progress: Progress = SILENT) -> str | None:
    """Return the minor version in the first entry of a .python-version. pyenv's may name an environment instead."""
    lines = read_text(path).splitlines() if path.is_file() else []
    first = next((word for line in lines for word in line.partition("#")[0].split()), None)
    if first and (match := _PINNED.fullmatch(first)):
        return match[1]
    if first:
        progress.note(f"{path} is not used: '{shortened(first)}' names no release of CPython 3. Add --python for one.")
    return None
