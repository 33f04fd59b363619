"""Released functions of `gpuenv.project` that gpuenv no longer calls."""

from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement

from gpuenv.lock.python.conflicts import applies
from gpuenv.matrix import builtin
from gpuenv.matrix.versions import latest_patch
from gpuenv.project.frameworks import FrameworkLines, releases_for
from gpuenv.project.project import Project
from gpuenv.project.project_file import read_with_locations
from gpuenv.project.pythons import LIKELY_PYTHONS
from gpuenv.project.read_requirements import read_requirements
from gpuenv.project.settings import Settings
from gpuenv.stack import Stack


def choose_framework(named: str | None, wanted: Sequence[Requirement], python: str | None) -> str:
    return FrameworkLines(wanted, (), python, None, builtin()).primary(named)


def read_settings(path: Path) -> Settings:
    return read_with_locations(path)[0]


def requirement_against(project: Project, stack: Stack) -> Requirement | None:
    framework, requirements = builtin().find_framework(stack.framework), read_requirements(project)
    python = latest_patch(stack.python or LIKELY_PYTHONS[0])
    lines = (
        line for line in (*requirements.wanted, *requirements.constraints) if framework.has_distribution(line.name)
    )
    conflicts = (line for line in lines if not releases_for(framework, line).contains(stack.version, True))
    return next((line for line in conflicts if applies(line, python)), None)
