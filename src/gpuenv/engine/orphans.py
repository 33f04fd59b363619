"""Containers that a killed gpuenv, or a dying engine, left. Each has a claim in the cache, which says whose it is."""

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


class ClaimedName:
    def __init__(self) -> None:
        self.name = ""
        self.may_yet_appear = True
        """Its creation has not been answered, so the engine may finish that after a removal has found nothing."""


@contextmanager
def container_name(api: APIClient, address: str) -> Iterator[ClaimedName]:
    """Whatever has this name is removed afterwards or, failing that, by a later command."""
    folder, container = _claims_of(address), ClaimedName()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    with owner_lock(folder, lambda path: _remove(api, path) and not container.may_yet_appear) as path:
        container.name = path.name
        yield container


def remove_orphaned_containers(api: APIClient, address: str) -> None:
    remove_orphans(_claims_of(address), partial(_remove, api))


def has_orphaned_containers() -> bool:
    """On any engine. It asks none."""
    return any(has_orphans(folder) for folder in CacheFolder.CONTAINERS.path.glob("*"))


def _claims_of(address: str) -> Path:
    return CacheFolder.CONTAINERS.path / hashlib.sha256(address.encode()).hexdigest()[:16]


def _remove(api: APIClient, path: Path) -> bool:
    with suppress(HostError), engine_call("remove a container"):
        with suppress(NotFound):
            api.remove_container(path.name, force=True, v=True)
        return True
    return False
