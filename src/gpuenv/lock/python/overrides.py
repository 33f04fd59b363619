"""Applying a project's `overrides` to its own requirements. uv applies them to the indirect ones."""

from collections.abc import Iterable, Mapping

from packaging.requirements import Requirement

from gpuenv.lock.model import DROP

PYTHON = "python"
"""An override of this name replaces the Python that the project's files ask for."""


def overridden(requirements: Iterable[Requirement], overrides: Mapping[str, str]) -> list[Requirement]:
    """Return the requirements with each replaced or dropped as the overrides say. A package keeps its extras."""
    remaining = []
    for requirement in requirements:
        if requirement.name not in overrides:
            remaining.append(requirement)
        elif overrides[requirement.name] != DROP:
            replacement = Requirement(overrides[requirement.name])
            if replacement.name == requirement.name:
                replacement.extras = replacement.extras or requirement.extras
            replacement.marker = requirement.marker
            remaining.append(replacement)
    return remaining


def replacements(overrides: Mapping[str, str]) -> dict[str, Requirement]:
    """Return, by the name of a package that is not dropped, the requirement that takes its place."""
    return {name: Requirement(text) for name, text in overrides.items() if text != DROP and name != PYTHON}


def left_out(overrides: Mapping[str, str]) -> list[str]:
    """Name the packages that are dropped, or replaced by one of another name."""
    kept = {name for name, requirement in replacements(overrides).items() if requirement.name == name}
    return sorted(set(overrides) - kept - {PYTHON})
