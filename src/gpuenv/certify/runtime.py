"""All that certifying asks of whatever runs an image. An engine is one such, and an opened Apptainer file another."""

import tarfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import IO, Protocol

from gpuenv._compat import keep_released_names
from gpuenv.engine import ContainerSpec, Exit


class RuntimeContainer(Protocol):
    """Files in, a bounded run, files out. `engine.Container` says what each means."""

    def put(self, files: Mapping[str, bytes], writable_dirs: tuple[str, ...] = ()) -> None: ...

    def run(self, seconds: float, *, renew_on: bytes | None = None, renewals: int = 0) -> Exit: ...

    def files(self, path: str) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]: ...


class Runtime(Protocol):
    @property
    def name(self) -> str: ...

    def container(self, spec: ContainerSpec) -> AbstractContextManager[RuntimeContainer]: ...


keep_released_names(__name__)
