"""The Python packages that a project asks for, in the form that uv takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from packaging.requirements import Requirement

from gpuenv.lock.model import Additions
from gpuenv.lock.python.conflicts import applies
from gpuenv.lock.python.overrides import left_out, overridden, replacements
from gpuenv.lock.python.problem import StatedPackage
from gpuenv.lock.python.source_packages import SourcePackage


@dataclass(frozen=True)
class AskedFor:
    """A project's requirements once its overrides apply. Those from Git or a folder are kept apart."""

    requirements: list[Requirement]
    constraints: list[Requirement]
    overrides: list[Requirement]
    excluded: list[str]
    from_source: list[SourcePackage]

    @classmethod
    def of(cls, additions: Additions, source_packages: Sequence[SourcePackage], python: str) -> "AskedFor":
        """Gather them for this full version of Python."""
        overrides = additions.overrides
        from_source = [
            package
            for package in source_packages
            if not package.marker or applies(Requirement(f"{package.name}; {package.marker}"), python)
        ]
        read = {name for package in source_packages for name in (package.name, package.asked_as)}
        replacing = replacements(overrides)
        requirements = [
            *overridden(map(Requirement, additions.pip), overrides),
            *(requirement for name, requirement in replacing.items() if requirement.name != name),
        ]
        constraints = (bound for bound in map(Requirement, additions.constraints) if bound.name not in overrides)
        return cls(
            [requirement for requirement in requirements if requirement.name not in read],
            [bound for bound in constraints if bound.name not in read],
            [requirement for name, requirement in replacing.items() if requirement.name == name and name not in read],
            left_out(overrides),
            from_source,
        )

    @property
    def stated(self) -> list[StatedPackage]:
        """What the packages from Git or a folder need."""
        return [
            StatedPackage(package.name, package.version, package.requires, None, package.extras)
            for package in self.from_source
        ]


def cutoff_after(as_of: date) -> date:
    """Return the `released_before` that admits all of the day `as_of`."""
    return as_of + timedelta(days=1)
