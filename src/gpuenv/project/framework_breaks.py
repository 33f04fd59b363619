"""The known breaks between a project's packages and its framework's release, which locking cannot move past."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.matrix.known_breaks import KnownBreaks
from gpuenv.stack import Stack


@dataclass(frozen=True)
class FrameworkBreak:
    """A package that is too old for the stack's framework, with the two ways out."""

    package: str
    first_fixed: str | None
    """The package's first release that works, if it has one."""
    framework_bounds: SpecifierSet
    """The framework's releases that work."""
    reason: str


def find_framework_breaks(lines: Sequence[Requirement], stack: Stack, table: KnownBreaks) -> Iterator[FrameworkBreak]:
    """Yield each break of a requirement that allows only releases that the stack's framework is too new for."""
    for known in table.breaks:
        needs = Requirement(known.needs)
        if needs.name != stack.package or needs.specifier.contains(stack.version, True):
            continue
        for affected in map(Requirement, known.affects):
            fixed = next((bound.version for bound in affected.specifier if bound.operator == "<"), None)
            for line in (line for line in lines if line.name == affected.name and not line.url):
                if not affected.specifier or (fixed and (line.specifier & f">={fixed}").is_unsatisfiable()):
                    reason = f"{line.name}{line.specifier} needs {needs}, since {known.reason}"
                    yield FrameworkBreak(line.name, fixed, needs.specifier, reason)


def find_unmet_needs(
    lines: Sequence[Requirement], stack: Stack, table: KnownBreaks
) -> Iterator[tuple[Requirement, str]]:
    """Yield each bound that the stack's framework needs and a requirement rules out, with the reason."""
    for known in table.breaks:
        needs, affected = Requirement(known.needs), map(Requirement, known.affects)
        if any(one.name == stack.package and one.specifier.contains(stack.version, True) for one in affected) and any(
            line.name == needs.name and (line.specifier & needs.specifier).is_unsatisfiable() for line in lines
        ):
            yield needs, f"{stack.package} {stack.version} needs {needs}, since {known.reason}"
