"""Removing the containers that a killed gpuenv or a dying engine left. Each has an owner lock in the cache."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from docker import APIClient
from docker.errors import NotFound

from gpuenv.engine.errors import engine_call
from gpuenv.errors import HostError
from gpuenv.system.owner_locks import has_orphans, owner_lock, remove_orphans
from gpuenv.system.paths import CacheFolder


class ReservedName:
    """The name of a container that this process is about to create."""

    def __init__(self) -> None:
        self.name = ""
        self.may_yet_appear = True
        """True until the engine answers the request to create it, which it may finish after a removal found nothing."""


@contextmanager
def container_name(api: APIClient, address: str) -> Iterator[ReservedName]:
    """Reserve a name. The container that has it is removed afterwards or, failing that, by a later command."""
    folder, reservation = _lock_folder(address), ReservedName()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    with owner_lock(folder, lambda path: _remove(api, path) and not reservation.may_yet_appear) as path:
        reservation.name = path.name
        yield reservation


def remove_orphaned_containers(api: APIClient, address: str) -> None:
    """Remove the containers that ended gpuenv processes left on this engine."""
    remove_orphans(_lock_folder(address), partial(_remove, api))


def has_orphaned_containers() -> bool:
    """Return whether any engine may have orphans. It looks only at the cache."""
    return any(has_orphans(folder) for folder in CacheFolder.CONTAINERS.path.glob("*"))


def _lock_folder(address: str) -> Path:
    return CacheFolder.CONTAINERS.path / hashlib.sha256(address.encode()).hexdigest()[:16]


def _remove(api: APIClient, path: Path) -> bool:
    with suppress(HostError), engine_call("remove a container"):
        with suppress(NotFound):
            api.remove_container(path.name, force=True, v=True)
        return True
    return False
