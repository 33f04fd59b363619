"""Released functions of `gpuenv.lock`'s modules that took no context and read the built-in matrices."""

from collections.abc import Sequence

from gpuenv.engine import Engine
from gpuenv.lock import Additions, LocalBase, Lock, LockedFile, RegistryBase, Sources, base_image
from gpuenv.lock.context import Context
from gpuenv.lock.deb import solve as deb_solve
from gpuenv.lock.python import project_packages, sdist
from gpuenv.lock.python.conflicts import ConflictChecker
from gpuenv.lock.python.problem import PipTarget
from gpuenv.matrix import builtin
from gpuenv.progress import SILENT, Progress


class Guards(ConflictChecker):
    def __init__(self, alone: Lock) -> None:
        super().__init__(alone, builtin())


def find_base(
    name: str, engine: Engine | None, sources: Sources, progress: Progress = SILENT
) -> RegistryBase | LocalBase:
    return base_image.find_base(name, Context.of(sources, engine, progress))


def read_needs(archive: LockedFile) -> sdist.BuildRequirements:
    return sdist.read_build_requirements(archive, builtin().build_tools.backend_requirements)


def solve_added_pip(
    alone: Lock, additions: Additions, earlier: Lock | None, target: PipTarget, sources: Sources, progress: Progress
) -> tuple[LockedFile, ...]:
    return project_packages.solve_added_pip(alone, additions, earlier, target, Context.of(sources, progress=progress))


def solve_builders(archive: LockedFile, lock: Lock, target: PipTarget, sources: Sources) -> tuple[LockedFile, ...]:
    return sdist.solve_builders(archive, lock, target, Context.of(sources))


def solve_debs(
    image: RegistryBase | LocalBase | None, wishes: Sequence[Sequence[str]], engine: Engine | None, sources: Sources
) -> list[tuple[LockedFile, ...]]:
    return deb_solve.solve_debs(image, wishes, Context.of(sources, engine))
