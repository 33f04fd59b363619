"""Finding out what a base has already, so that a need which it meets adds nothing."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from gpuenv.errors import GpuenvError
from gpuenv.lock.base_image import BaseContents, base_reference, inspect_base
from gpuenv.lock.deb.solve import DebSolver
from gpuenv.lock.model import BootstrappedBase, Lock, RegistryBase


@dataclass
class InBase:
    """What is in a lock's base and stack. The base is read on first use, and one that cannot be read has nothing."""

    lock: Lock
    apt: DebSolver

    @cached_property
    def debs(self) -> set[str]:
        """The names of the Debian packages, and those that they provide."""
        base, names = self.lock.base, {file.name for file in self.lock.apt if not file.added}
        if isinstance(base, BootstrappedBase):
            return names | {file.name for file in base.packages}
        if self._is_in_engine or not self.apt.context.sources.offline:
            with suppress(GpuenvError):  # The solve reports it.
                return names | self.apt.setup.installed
        return names

    @property
    def has_compiler(self) -> bool:
        """Whether it has a C and a C++ compiler, from Debian or not."""
        return {"cc", "c++"} <= self._contents.programs or {"gcc", "g++"} <= self._contents.programs

    @property
    def has_nvcc(self) -> bool:
        return "nvcc" in self._contents.programs

    @cached_property
    def _contents(self) -> BaseContents:
        base, engine = self.lock.base, self.apt.context.engine
        if engine and self._is_in_engine and not isinstance(base, BootstrappedBase):
            with suppress(GpuenvError):
                return inspect_base(base, engine)
        return BaseContents("", {})

    @cached_property
    def _is_in_engine(self) -> bool:
        """A named base is, since locking its stack inspects it. The default one is not worth a pull."""
        base, engine = self.lock.base, self.apt.context.engine
        return bool(engine and (not isinstance(base, RegistryBase) or engine.find_image(base_reference(base))))
