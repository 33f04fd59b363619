"""One container: what it is made from, copying files in and out, and running it."""

import os
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

from docker import APIClient
from docker.errors import NotFound

from gpuenv._compat import keep_released_names
from gpuenv.engine.bounded_run import Exit, run_bounded
from gpuenv.engine.errors import engine_call, reading_tar
from gpuenv.errors import HostError
from gpuenv.system.streams import joined, stream_of
from gpuenv.system.tar import TarMember, tar_chunks
from gpuenv.system.tar_reader import TarStream

GPU_CHOICE_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
"""How a user or a scheduler names the GPUs that may be used."""

ENGINE_FILES = frozenset({"/.dockerenv", "/etc/hostname", "/etc/hosts", "/etc/mtab", "/etc/resolv.conf"})
"""What an engine adds to a container or mounts over. It is no part of the image."""

MAX_COPIED_ENTRIES = 10_000
"""The most files, folders and links that are read under one path. Any more are skipped."""


@dataclass(frozen=True)
class Mount:
    """A folder, file or volume that is mounted in a container."""

    source: str
    """A path on the engine's machine, or the name of a volume."""
    target: str
    """The path in the container."""
    writable: bool = False
    """Whether the container may change it."""


@dataclass(frozen=True)
class GpuAccess:
    """One way to give a container the GPUs."""

    name: str
    """This way's name in messages."""
    requests: tuple[Mapping[str, Any], ...] = ()
    """Device requests, as the engine's API takes them."""
    devices: tuple[str, ...] = ()
    """Devices to pass in."""
    mounts: tuple[Mount, ...] = ()
    """The driver's files to mount."""
    library_dirs: tuple[str, ...] = ()
    """Folders in the container that must go on LD_LIBRARY_PATH."""
    lack: str | None = None
    """Why it is likely to fail, and how to fix that."""

    def variables(self, image_env: Mapping[str, str]) -> dict[str, str]:
        """Return the variables, besides LD_LIBRARY_PATH, that locate a mounted driver and that the image lacks."""
        needed = driver_variables(self.library_dirs[0]) if self.library_dirs else {}
        return {name: value for name, value in needed.items() if name not in image_env}


def gpu_choice_variables() -> dict[str, str]:
    """Return those of GPU_CHOICE_VARIABLES that are set for this process."""
    return {name: os.environ[name] for name in GPU_CHOICE_VARIABLES if name in os.environ}


def driver_variables(folder: str) -> dict[str, str]:
    """Return the variables that point to a driver mounted in `folder`.

    Triton, and so torch.compile, asks `ldconfig -p` for the driver, and that knows nothing of mounted files.
    """
    return {"TRITON_LIBCUDA_PATH": folder}


@dataclass(frozen=True)
class ContainerSpec:
    """What a container runs, and what it may use of its host."""

    image: str
    """The image's name or ID."""
    command: tuple[str, ...]
    """Replaces both the image's entry point and its command."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the image's own."""
    gpu: GpuAccess | None = None
    """How it gets the GPUs. None: it gets none."""
    library_dirs: tuple[str, ...] = ()
    """Appended to the image's LD_LIBRARY_PATH."""
    host_network: bool = False
    """Whether it shares the host's network. Otherwise it has none at all."""


class Container:
    """A container that `Engine.container` created."""

    def __init__(self, api: APIClient, container_id: str) -> None:
        self._api = api
        self.id = container_id

    def put(self, files: Mapping[str, bytes | Path], writable_dirs: tuple[str, ...] = ()) -> None:
        """Copy files in, by absolute path. Any user may read them, and write in `writable_dirs`."""
        members = [TarMember(path.lstrip("/"), type=tarfile.DIRTYPE, mode=0o777) for path in writable_dirs]
        members += [TarMember(path.lstrip("/"), content) for path, content in files.items()]
        self.unpack(members)

    def unpack(self, members: Iterable[TarMember]) -> None:
        """Copy in the members of an archive, whose names are relative to the root."""
        with engine_call("copy files into a container"):
            self._api.put_archive(self.id, "/", joined(tar_chunks(members)))

    def files(self, path: str) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
        """Yield the regular files at or under a path, as streams. Do not trust their names and sizes."""
        if chunks := self.archive(path):
            with reading_tar(f"The engine's copy of {path}"):
                archive = TarStream(stream_of(chunks))
                for member in islice(archive, MAX_COPIED_ENTRIES):
                    if member.isfile():
                        yield member, archive.content(member)

    def archive(self, path: str) -> Iterator[bytes] | None:
        """Return a tar stream of a path, whose names begin with its last part. Return None if it does not exist."""

        def read(chunks: Iterable[bytes]) -> Iterator[bytes]:
            with engine_call("copy files out of a container"):
                yield from chunks

        with engine_call("copy files out of a container"):
            try:
                return read(self._api.get_archive(self.id, path)[0])
            except NotFound:
                return None

    def export(self) -> Iterator[bytes]:
        """Yield the whole file system as a tar stream."""
        with engine_call("export a container"):
            yield from self._api.export(self.id)

    def run(self, seconds: float, *, renew_on: bytes | None = None, renewals: int = 0) -> Exit:
        """Start the container and wait for it to end. It is killed after `seconds`, or if it prints too much.

        Printing `renew_on` restarts the clock, up to `renewals` times.
        """
        with engine_call("run a container"), closing(self._api.attach(self.id, stream=True)) as output:
            self._api.start(self.id)
            return run_bounded(output, self._wait, self.kill, seconds, renew_on, renewals)

    def kill(self) -> None:
        """Kill the container if it is running."""
        # It may have just ended by itself; a dead engine shows in the next call.
        with suppress(HostError), engine_call("stop a container"):
            self._api.kill(self.id)

    def _wait(self) -> int:
        return int(self._api.wait(self.id)["StatusCode"])


keep_released_names(__name__)
