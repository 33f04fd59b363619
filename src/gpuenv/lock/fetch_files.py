"""Downloading a lock's files into the cache, in parallel, and checking each against its hash."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

from gpuenv.download.blob_store import cache_mutex, cached_path, is_cached
from gpuenv.download.downloader import Downloader, NotServedError
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.errors import HostError
from gpuenv.lock.base_image import apt_setup_of
from gpuenv.lock.conda_forge.solve import locate_conda
from gpuenv.lock.context import Context
from gpuenv.lock.deb.apt import locate_apt
from gpuenv.lock.deb.mmdebstrap import empty_debian
from gpuenv.lock.model import BootstrappedBase, Lock
from gpuenv.lock.python.git import pack_commit
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.solve import INSTALLER_PYTHON, locate_pip
from gpuenv.matrix import Matrix
from gpuenv.net.urls import redact
from gpuenv.progress import SILENT, Progress
from gpuenv.system.disk_space import require_free_space
from gpuenv.system.paths import cache_dir
from gpuenv.text import count_of, format_size, some_of

_PARALLEL_DOWNLOADS = 8
_UrlsByFile = dict[str, list[str]]


def fetch(
    lock: Lock,
    files: Iterable[LockedFile] | None = None,
    *,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> None:
    """Download `files`, or else all that a build of the lock needs, into the cache.

    Each file is checked against its hash, and those that are cached already are skipped. An engine is needed only to
    read apt's sources from a base image that no registry has.
    """
    fetch_into_cache(lock, lock.files() if files is None else files, Context.of(sources, engine, progress, matrix))


def fetch_into_cache(lock: Lock, files: Iterable[LockedFile], context: Context) -> None:
    """Download those of the files that the cache lacks."""
    # The largest start first, so that none of them is left to run alone at the end.
    largest_first = sorted(files, key=lambda file: -(file.size or 0))
    fetch_in_order(lock, largest_first, context, Downloader(context.sources), lambda file: None)


def fetch_in_order(
    lock: Lock,
    files: Iterable[LockedFile],
    context: Context,
    downloader: Downloader,
    on_cached: Callable[[LockedFile], None],
) -> None:
    """Start the downloads in the given order, and call `on_cached` as soon as the cache has each file."""
    by_hash, missing = {file.sha256: file for file in files}, list[LockedFile]()
    pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
    try:
        for file, cached in zip(by_hash.values(), pool.map(is_cached, by_hash), strict=True):
            (on_cached if cached else missing.append)(file)
        if not missing:
            return
        # Not every index states sizes.
        size = f", {format_size(total)}" if (total := sum(file.size or 0 for file in missing)) else ""
        require_free_space(cache_dir(), sum(map(_bytes_left, missing)), "The downloads need")
        with context.progress.step(f"Download {count_of(len(missing), 'file')}{size}"):
            urls = _locate(lock, missing, context)
            jobs = {pool.submit(_download, file, urls[file.file], downloader, context): file for file in missing}
            for job in as_completed(jobs):
                job.result()
                on_cached(jobs[job])
    finally:
        downloader.cancel()
        pool.shutdown(cancel_futures=True)


def _partial_path(file: LockedFile) -> Path:
    return cached_path(file.sha256).with_suffix(".part")


def _bytes_left(file: LockedFile) -> int:
    """Return how much is still to download. An earlier attempt, or another build, may have fetched a part."""
    for path in (_partial_path(file), cached_path(file.sha256)):
        with suppress(OSError):
            return max((file.size or 0) - path.stat().st_size, 0)
    return file.size or 0


def _locate(lock: Lock, files: Sequence[LockedFile], context: Context) -> _UrlsByFile:
    sources = context.sources
    urls: _UrlsByFile = {}
    for file in files:
        if paths := [path for folder in sources.find_links if (path := folder / file.file_name).is_file()]:
            urls[file.file] = [path.absolute().as_uri() for path in paths]
    if not sources.offline:
        urls |= _locate_in_indexes(lock, [file for file in files if file.file not in urls], context)
    if missing := [file.file_name for file in files if file.file not in urls]:
        names = some_of(missing)
        if sources.offline:
            raise HostError(
                f"Neither the cache nor a find-links folder has {names}.",
                "Copy them into such a folder.",
                settings=("find_links",),
            )
        raise HostError(f"Your indexes do not serve {names}.", "Check their settings, or run `gpuenv lock --upgrade`.")
    return urls


def _locate_in_indexes(lock: Lock, files: Sequence[LockedFile], context: Context) -> _UrlsByFile:
    sources = context.sources
    urls: _UrlsByFile = {file.file: [file.url] for file in files if file.url}
    if conda := [file for file in files if file.index == "conda-forge"]:
        urls |= locate_conda(conda, sources)
    if debs := [file for file in files if file.index == "apt"]:
        if isinstance(lock.base, BootstrappedBase):
            setup = empty_debian(lock.base.suite)
        else:
            setup = apt_setup_of(lock.base, context.engine, sources)
        # nvcc 11 is Debian's, whatever the base is.
        of_debian = empty_debian(context.matrix.build_tools.debian.suite).addresses if lock.toolchain else ()
        urls |= locate_apt(debs, list(dict.fromkeys([*sources.debian_mirrors, *setup.addresses, *of_debian])))
    glibc = lock.glibc or context.matrix.build_tools.debian.glibc
    in_image = PipTarget(lock.stack.python or INSTALLER_PYTHON, glibc, lock.stack.recipe.torch_backend)
    groups = [*((group, in_image) for group in lock.python_groups()), (lock.tools, PipTarget(INSTALLER_PYTHON, glibc))]
    for group, target in groups:
        unlocated = (file for file in files if file.file not in urls and file.index in ("pip", "pytorch"))
        if wheels := [file for file in unlocated if file in group]:
            urls |= locate_pip(wheels, target, sources)
    return urls


def _download(file: LockedFile, urls: Sequence[str], downloader: Downloader, context: Context) -> None:
    """Download a file from the first URL that serves it, and add it to the cache if its hash is right."""
    path, partial = cached_path(file.sha256), _partial_path(file)

    def get(url: str, on_bytes: Callable[[int], None]) -> str:
        if url.startswith("git+"):
            return pack_commit(url, partial, context.sources)
        return downloader.download(url, partial, on_bytes, file.size)

    with (
        cache_mutex(file.sha256, downloader.raise_if_cancelled),
        context.progress.transfer(file.name, file.size) as on_bytes,
    ):
        if is_cached(file.sha256):
            return  # Another build fetched it meanwhile.
        refusals = []
        for url in urls:
            try:
                resumed = partial.exists()
                sha256 = get(url, on_bytes)
                if sha256 != file.sha256 and resumed:
                    partial.unlink()
                    sha256 = get(url, on_bytes)
            except NotServedError as refusal:
                refusals.append(refusal.message)
                continue
            if sha256 == file.sha256:
                partial.replace(path)
                return
            partial.unlink()
            raise HostError(
                f"{redact(url)} has the SHA-256 {sha256}, and the lock says {file.sha256}.",
                "It was damaged in transit, or replaced. Try again; if it is still wrong, do not trust that server.",
            )
    if file.index == "apt":
        raise HostError(
            "\n".join([f"No mirror serves {file.file_name}. Debian drops superseded files.", *refusals]),
            "Run `gpuenv lock --upgrade-apt`, which keeps every other pin. Or set GPUENV_DEBIAN_MIRROR to a snapshot.",
        )
    hint = "Check the index's URL and credentials."
    raise HostError("\n".join(refusals) or f"No index serves {file.file_name}.", hint)
