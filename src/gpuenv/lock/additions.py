"""From a stack's lock to a project's. The stack's files stay as they are, so its layers are shared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.errors import RefusedError
from gpuenv.lock.conda_forge.solve import solve_conda
from gpuenv.lock.deb.solve import solve_debs
from gpuenv.lock.fetch_files import fetch
from gpuenv.lock.model import Additions, BootstrappedBase, Lock
from gpuenv.lock.python.conflicts import check_debs
from gpuenv.lock.python.project_packages import solve_added_pip
from gpuenv.lock.python.sdist import read_build_requirements, solve_builders
from gpuenv.lock.python.solve import PipTarget
from gpuenv.lock.solve import full_python_version, note_ignored_settings
from gpuenv.matrix import builtin
from gpuenv.matrix.versions import number
from gpuenv.progress import SILENT, Progress

_Files = tuple[LockedFile, ...]


def lock_additions(
    lock: Lock,
    additions: Additions,
    *,
    keep_pins: bool = True,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
) -> Lock:
    """The same stack with these additions, in place of any that it had.

    Without `keep_pins` they are locked afresh, and may replace the stack's loose dependencies to be the newest.
    """
    alone = lock.stack_alone()
    if not alone.stack.python and (additions.pip or additions.apt or additions.devel):
        raise RefusedError(
            f"{alone.stack.package} comes in its makers' image, to which gpuenv adds no packages.",
            "Make an image that has them, and name it with --base-image.",
        )
    check_debs(additions.apt)
    job = _Job(lock if keep_pins else alone, alone, additions, sources or Sources(), engine, progress)
    extended = job.with_python_packages(keep_pins)
    extended = job.with_nvcc(job.with_debian_packages(extended))
    return extended.model_copy(update={"format": max(lock.format, 2), "additions": additions})


@dataclass(frozen=True)
class _Job:
    earlier: Lock
    alone: Lock
    additions: Additions
    sources: Sources
    engine: Engine | None
    progress: Progress

    def unchanged(self, *fields: str) -> bool:
        before = self.earlier.additions or Additions()
        return all(getattr(before, name) == getattr(self.additions, name) for name in fields)

    @property
    def glibc(self) -> str:
        return self.alone.glibc or builtin().build_tools.debian.glibc

    def with_python_packages(self, keep_pins: bool) -> Lock:
        if self.unchanged("pip", "constraints"):
            return self.earlier
        alone, earlier = self.alone, self.earlier
        python = full_python_version(alone, self.engine, self.progress)
        target = PipTarget(python, self.glibc, alone.stack.recipe.torch_backend)
        if keep_pins:  # Otherwise the stack has just been locked, with this note.
            note_ignored_settings(self.sources, self.progress)
        with self.progress.step("Lock your Python packages"):
            pinned = earlier if keep_pins else None
            pip = solve_added_pip(alone, self.additions, pinned, target, self.sources, self.progress)
            replaced = tuple(file for file in alone.pip if file not in pip)
            lock = earlier.model_copy(update={"pip": pip, "replaced": replaced})
            builders = {
                archive.name: solve_builders(archive, lock, target, self.sources)
                for archive in self._cached_archives(lock)
            }
        return lock.model_copy(update={"builders": builders})

    def with_debian_packages(self, lock: Lock) -> Lock:
        if self.unchanged("pip", "constraints", "apt", "devel"):
            return lock
        compiles = not self.additions.devel and any(
            read_build_requirements(archive).compiler for archive in self._cached_archives(lock)
        )
        if self.unchanged("apt", "devel") and (lock.build_apt or not compiles):
            return lock.model_copy(update={"build_apt": lock.build_apt if compiles else ()})
        compilers = [*builtin().build_tools.compilers, *self._python_headers()]
        kept = [*self.additions.apt, *(compilers if self.additions.devel else ())]
        added, for_building = self._solve_debs(kept, compilers if compiles else ()) if kept or compiles else ((), ())
        check_debs(package.name for package in added)
        return lock.model_copy(update={"apt": (*self.alone.apt, *_marked(added)), "build_apt": for_building})

    def with_nvcc(self, lock: Lock) -> Lock:
        if self.unchanged("devel"):
            return lock
        nvcc, tools = self._solve_nvcc() if self.additions.devel else (), self.alone.tools
        if nvcc and not lock.conda:
            tools += _marked([builtin().build_tools.conda_installer])
        return lock.model_copy(update={"nvcc": nvcc, "tools": tools})

    def _cached_archives(self, lock: Lock) -> _Files:
        archives = tuple(file for file in lock.pip if file.added and file.is_source_archive)
        fetch(lock, archives, sources=self.sources)
        return archives

    def _python_headers(self) -> list[str]:
        """Every Python but Debian's own comes with them."""
        return (
            [f"libpython{self.alone.stack.python}-dev"]
            if (self.alone.base_python or "").startswith("/usr/bin/")
            else []
        )

    def _solve_debs(self, kept: Sequence[str], for_building: Sequence[str]) -> tuple[_Files, _Files]:
        base, own = self.alone.base, self.alone.stack.recipe.apt
        image, present = (None, base.packages) if isinstance(base, BootstrappedBase) else (base, ())
        with self.progress.step("Lock your Debian packages"):
            wishes = [[*own, *kept], [*own, *kept, *for_building]]
            in_image, in_builder = solve_debs(image, wishes, self.engine, self.sources)
        added = _without(in_image, (*present, *self.alone.apt)) if kept else ()
        return added, _without(in_builder, (*present, *self.alone.apt, *added)) if for_building else ()

    def _solve_nvcc(self) -> _Files:
        nvcc, cuda = builtin().build_tools.nvcc, ".".join(self.alone.stack.cuda.split(".")[:2])
        if number(cuda) < number(nvcc.since):
            self.progress.note(
                f"conda-forge has no nvcc for CUDA {cuda}, so --devel adds only the C and C++ compilers. "
                "For nvcc, name one of NVIDIA's devel images with --base-image."
            )
            return ()
        with self.progress.step(f"Lock nvcc {cuda}"):
            return solve_conda([f"{nvcc.package} {cuda}.*", f"cuda-version {cuda}.*"], self.glibc, self.sources)


def _marked(files: Iterable[LockedFile]) -> _Files:
    return tuple(file.model_copy(update={"added": True}) for file in files)


def _without(files: _Files, present: _Files) -> _Files:
    hashes = {file.sha256 for file in present}
    return tuple(file for file in files if file.sha256 not in hashes)
