"""Released functions that read the built-in matrices."""

from gpuenv.matrix import builtin
from gpuenv.matrix.build_tools import BuildTools, Companion
from gpuenv.matrix.libraries import KnownLibraries


def toolbox() -> BuildTools:
    return builtin().build_tools


def companions() -> dict[str, Companion]:
    return builtin().companions


def known_libraries() -> KnownLibraries:
    return builtin().libraries
