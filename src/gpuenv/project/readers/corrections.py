"""Correcting a file's requirement where pip could not install it in an image, or would get a CPU build."""

import re
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.lock.python.conflicts import applies, is_distribution_of, pin_of
from gpuenv.matrix import Matrix
from gpuenv.matrix.conda_names import matches
from gpuenv.matrix.versions import latest_patch
from gpuenv.project.pythons import LIKELY_PYTHONS

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements


def add_requirement(found: "Requirements", line: Requirement, place: str, as_constraint: bool = False) -> None:
    """Add a requirement that a file states. It is corrected, or skipped, with a note."""
    if as_constraint and line.extras:
        found.note(f"{place}: a constraint's extras are not installed. pip refuses such a line.")
    if corrected := line if line.url or not can_apply(line) else _corrected(found, line, place):
        (found.constraints if as_constraint else found.wanted).append(corrected)


def can_apply(line: Requirement) -> bool:
    """Return whether a requirement's marker holds in an image of some Python."""
    return any(applies(line, latest_patch(minor)) for minor in LIKELY_PYTHONS)


def comes_with_a_stack(name: str, matrix: Matrix) -> bool:
    """Return whether a package is a framework, or one that is built for a release of one."""
    return name in matrix.companions or any(is_distribution_of(framework, name) for framework in matrix.frameworks())


def changed(line: Requirement, name: str | None = None, bounds: str | None = None) -> Requirement:
    """Return a copy with another name or other bounds."""
    copy = Requirement(str(line))
    copy.name, copy.specifier = name or line.name, line.specifier if bounds is None else SpecifierSet(bounds)
    return copy


def _corrected(found: "Requirements", line: Requirement, place: str) -> Requirement | None:
    table = found.matrices.conda_names.requirements
    if reason := next((reason for reason, names in table.skipped.items() if matches(line.name, names)), None):
        found.note(f"{place}: {line.name} is skipped, since it is {reason}.")
        return None
    meant, pin = line, pin_of(line.specifier)
    if name := table.renamed.get(line.name):
        meant = changed(line, name, "" if line.name in table.own_versions else None)
    if pin and pin.local:
        if matches(pin.local, table.cpu_tags) and comes_with_a_stack(meant.name, found.matrices):
            found.note(f"{place}: {line} is not a build for CUDA. The GPU's build of that release is taken.")
            return changed(meant, bounds=f"=={pin.public}")
        if matches(pin.local, table.site_tags):
            found.note(f"{place.rpartition(', line ')[0] or place}: the tag +{pin.local} is dropped from versions.")
            return changed(meant, bounds=f"=={pin.public}")
    # Anaconda dated some of its builds, as in setuptools 50.3.0.post20201006.
    if pin and line.name in table.dated_by_conda and re.fullmatch(r"20\d{6}", str(pin.post)):
        meant = changed(meant, bounds=f"=={pin.base_version}")
    if meant is not line:
        found.note(f"{place}: {line} is taken as {meant}, which is what PyPI has.")
    return meant
