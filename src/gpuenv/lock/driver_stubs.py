"""Stub versions of the NVIDIA driver's libraries, which let a framework that links to them start on a CPU."""

from pathlib import PurePosixPath

from gpuenv.download.blob_store import cache_mutex, is_cached
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import RefusedError
from gpuenv.lock.fetch_files import fetch
from gpuenv.lock.model import Lock
from gpuenv.lock.package_files import members
from gpuenv.matrix import Matrix
from gpuenv.progress import Progress

MAX_STUBS_BYTES = 64 << 20
STUBS_LOCK = "stubs"
"""The mutex that stops `prune` from removing the packages between their download and their use."""


def driver_stubs(
    lock: Lock | None, sources: Sources, progress: Progress, matrix: Matrix | None = None
) -> dict[str, bytes]:
    """Return the content of each stub library, by the name under which the real one is loaded.

    Offline, those that are not available are skipped, since most frameworks can do without them.
    """
    if not lock:
        return {}
    with cache_mutex(STUBS_LOCK):
        # The lock may come from an untrusted image, so no URL that it names is fetched.
        from_conda_forge = [package for package in lock.stubs if package.index == "conda-forge" and not package.url]
        packages = [
            package for package in from_conda_forge if not sources.offline or _is_available_offline(package, sources)
        ]
        fetch(lock, packages, sources=sources, progress=progress, matrix=matrix)
        stubs, bytes_left = {}, MAX_STUBS_BYTES
        for package in packages:
            for path, content in members(package, "*/stubs/lib*.so"):
                stubs[f"{PurePosixPath(path).name}.1"] = library = content.read(bytes_left + 1)
                if (bytes_left := bytes_left - len(library)) < 0:
                    too_large = f"The driver's stubs in {package.file_name} take more than {MAX_STUBS_BYTES >> 20} MB."
                    raise RefusedError(too_large, "Lock again with `gpuenv lock --upgrade`.")
        return stubs


def _is_available_offline(package: LockedFile, sources: Sources) -> bool:
    return is_cached(package.sha256) or any((folder / package.file_name).is_file() for folder in sources.find_links)
