"""Stand-ins for the driver's libraries. With them, a framework that links to the driver starts on a CPU."""

from pathlib import PurePosixPath

from gpuenv.download.blob_store import cache_mutex, is_cached
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import RefusedError
from gpuenv.lock.fetch_files import fetch
from gpuenv.lock.model import Lock
from gpuenv.lock.package_files import members
from gpuenv.progress import Progress

MAX_STUBS_BYTES = 64 << 20
STUBS_LOCK = "stubs"
"""Keeps `prune` from the packages between their download and their use."""


def driver_stubs(lock: Lock | None, sources: Sources, progress: Progress) -> dict[str, bytes]:
    """By the names under which the real libraries are loaded. Offline, most frameworks can do without them."""
    if not lock:
        return {}
    with cache_mutex(STUBS_LOCK):
        # The lock may be that of anyone's image, which must not make this host fetch from an address that it names.
        usual = [package for package in lock.stubs if package.index == "conda-forge" and not package.url]
        packages = [package for package in usual if not sources.offline or _at_hand(package, sources)]
        fetch(lock, packages, sources=sources, progress=progress)
        stubs, room = {}, MAX_STUBS_BYTES
        for package in packages:
            for path, content in members(package, "*/stubs/lib*.so"):
                stubs[f"{PurePosixPath(path).name}.1"] = library = content.read(room + 1)
                if (room := room - len(library)) < 0:
                    too_large = f"The driver's stubs in {package.file_name} have more than {MAX_STUBS_BYTES >> 20} MB."
                    raise RefusedError(too_large, "Lock again with `gpuenv lock --upgrade`.")
        return stubs


def _at_hand(package: LockedFile, sources: Sources) -> bool:
    return is_cached(package.sha256) or any((folder / package.file_name).is_file() for folder in sources.find_links)
