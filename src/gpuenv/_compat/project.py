"""Released functions of `gpuenv.project` that gpuenv no longer calls."""

from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement

from gpuenv.matrix import builtin
from gpuenv.project.frameworks import FrameworkLines
from gpuenv.project.project_file import read_with_locations
from gpuenv.project.settings import Settings


def choose_framework(named: str | None, wanted: Sequence[Requirement], python: str | None) -> str:
    return FrameworkLines(wanted, (), python, None, builtin()).primary(named)


def read_settings(path: Path) -> Settings:
    return read_with_locations(path)[0]
