"""Released functions of `gpuenv.project` that gpuenv no longer calls."""

from pathlib import Path

from gpuenv.project.project_file import read_with_locations
from gpuenv.project.settings import Settings


def read_settings(path: Path) -> Settings:
    return read_with_locations(path)[0]
