"""The model of known-breaks.yaml: the conflicts between packages that no metadata states."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from packaging.requirements import Requirement
from pydantic import AfterValidator

from gpuenv.matrix.fields import Format, MatrixModel, Words


def _normalised(text: str) -> str:
    return str(Requirement(text))


_Requirement = Annotated[str, AfterValidator(_normalised)]


def is_met(requirement: Requirement, versions: Mapping[str, str]) -> bool:
    """Return whether the package is among these, in a version that the requirement allows."""
    version = versions.get(requirement.name)
    return bool(version and requirement.specifier.contains(version, prereleases=True))


class KnownBreak(MatrixModel):
    """A bound that some releases of other packages need, and do not state."""

    needs: _Requirement
    install: bool = False
    """Whether that package is added where nothing else brings it."""
    reason: str
    """The end of a sentence that begins "PACKAGE 1.0 needs numpy<2, since"."""
    affects: tuple[_Requirement, ...]


class KnownBreaks(MatrixModel):
    """The contents of known-breaks.yaml."""

    format: Format
    keep_project_date: Words = ()
    """Dependencies of a framework that stay at the project's date, even where the framework is later."""
    preinstalled: tuple[_Requirement, ...] = ()
    """What a dated project may use without asking for it. Markers say on which Pythons."""
    same_files: tuple[Words, ...] = ()
    """Groups of packages that install over each other, the most complete first."""
    build_tools: dict[_Requirement, tuple[_Requirement, ...]] = {}
    """By releases of a package: the bounds on the tools that can build their source archives."""
    breaks: tuple[KnownBreak, ...] = ()

    def unmet_in(self, versions: Mapping[str, str]) -> Iterator[tuple[Requirement, str, str]]:
        """Yield each requirement that some packages have and do not meet, with the one that has it and the reason."""
        for known in self.breaks:
            needs = Requirement(known.needs)
            if is_met(needs, versions) or not (known.install or needs.name in versions):
                continue
            if name := next((one.name for one in map(Requirement, known.affects) if is_met(one, versions)), None):
                yield needs, name, f"{name} {versions[name]} needs {needs}, since {known.reason}"

    def build_bounds(self, name: str, version: str) -> list[str]:
        """Return the bounds on the tools that build a release's source archive."""
        rows = ((Requirement(releases), bounds) for releases, bounds in self.build_tools.items())
        return [
            bound
            for one, bounds in rows
            if one.name == name and one.specifier.contains(version, True)
            for bound in bounds
        ]
