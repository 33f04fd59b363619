"""The interface that certifying needs from a container runtime. An engine has it, as does an opened Apptainer file."""

import tarfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import IO, Protocol

from gpuenv._compat import keep_released_names
from gpuenv.engine import ContainerSpec, Exit


class RuntimeContainer(Protocol):
    """A container that takes files, runs with a time limit and returns files. `engine.Container` has the details."""

    def put(self, files: Mapping[str, bytes], writable_dirs: tuple[str, ...] = ()) -> None: ...

    def run(self, seconds: float, *, renew_on: bytes | None = None, renewals: int = 0) -> Exit: ...

    def files(self, path: str) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]: ...


class Runtime(Protocol):
    """What runs the workloads' containers: an engine, or Apptainer."""

    @property
    def name(self) -> str: ...

    def container(self, spec: ContainerSpec) -> AbstractContextManager[RuntimeContainer]: ...


keep_released_names(__name__)
