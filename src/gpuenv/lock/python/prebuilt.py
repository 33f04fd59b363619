"""Locking the wheel that an add-on's makers publish on a page of their own, in place of its source archive."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote, unquote, urlsplit

import requests
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from gpuenv.download.downloader import Downloader
from gpuenv.download.index_pages import IndexFile, read_links
from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.context import Context
from gpuenv.lock.model import Lock
from gpuenv.lock.package_files import members
from gpuenv.lock.python.archive_metadata import read_archive_files
from gpuenv.lock.python.problem import PipTarget
from gpuenv.matrix import Matrix
from gpuenv.matrix.gpu_targets import code_support
from gpuenv.matrix.toolchains import PrebuiltWheels
from gpuenv.matrix.versions import minor_of, within
from gpuenv.stack import Stack

_TIMEOUT_SECONDS = 10
_STATE_THE_ADDRESS = ("setup.py", "PKG-INFO")


def find_prebuilt(archive: LockedFile, lock: Lock, target: PipTarget, context: Context) -> LockedFile | None:
    """Return the makers' wheel of a cached source archive for the lock's stack, or None if it must be compiled."""
    table, stack, note = context.matrix.toolchains, lock.stack, context.progress.note
    wheels = table.prebuilt_of(archive.name)
    if not wheels or archive.index != "pip" or context.sources.uses_no_index:
        return None
    label, asked = f"{archive.name} {archive.version}", lock.additions.build_env if lock.additions else {}
    if variable := next((name for name in asked if name in table.packages[archive.name].env | table.env), None):
        note(f"`build_env` sets {variable}, so {label} is compiled, and no wheel of its makers' is looked for.")
        return None
    address = stated_address(archive, wheels)
    if not address:
        return None
    host = urlsplit(address).hostname
    try:
        urls = (address + path for path in _paths(archive, wheels, stack, context.matrix))
        if found := next(filter(None, (_best(_listed_at(url, context), archive, target) for url in urls)), None):
            with context.progress.step(f"Download {found.name}"):
                wheel = _locked(found, archive, context)
            note(f"{label} is taken from its makers' wheel on {host}, so it need not be compiled.")
            return wheel
        note(f"{host} has no wheel of {label} for this stack, so it is compiled.")
    except (HostError, RefusedError, requests.RequestException):
        note(f"{host} does not answer with a wheel of {label}, so it is compiled. `gpuenv lock --upgrade` asks again.")
    return None


def stated_address(archive: LockedFile, wheels: PrebuiltWheels) -> str | None:
    """Return the start of the wheels' URL, as a cached source archive gives it."""
    files, _ = read_archive_files(archive)
    match = re.search(wheels.address, "\n".join(files.get(name, "") for name in _STATE_THE_ADDRESS))
    return match and match[0]


def serves_the_gpus(package: str, stack: Stack, matrix: Matrix) -> bool:
    """Tell whether a package's makers build their wheels for all of a stack's GPUs."""
    wheels = matrix.toolchains.prebuilt_of(package)
    if not (wheels and wheels.sass):
        return True
    sass = next((targets for cudas, targets in wheels.sass.items() if within(stack.cuda, cudas)), ())
    return all(code_support(sass, (), gpu.compute_capability) for gpu in stack.gpus)


def _paths(archive: LockedFile, wheels: PrebuiltWheels, stack: Stack, matrix: Matrix) -> Iterator[str]:
    listed = (names for cudas, names in wheels.cudas.items() if within(stack.cuda, cudas))
    for cuda in next(listed, ()) if wheels.cudas else [minor_of(stack.built_for_cuda).replace(".", "")]:
        yield wheels.path.format(
            name=archive.name,
            module=archive.name.replace("-", "_"),
            version=quote(archive.version),
            cuda=cuda,
            framework=minor_of(stack.version),
            cxx11_abi=str(matrix.addon_builds.abi_of(stack) == "cxx11").upper(),
            python=f"cp{stack.python}".replace(".", ""),
        )


def _listed_at(url: str, context: Context) -> list[IndexFile]:
    """Return the files of a page, or the wheel at a URL if it is there. Nothing is tried twice."""
    with requests.Session() as session:
        if not url.endswith(".whl"):
            return read_links(url, context.sources, session, (), _TIMEOUT_SECONDS)
        options = context.sources.request_options(url)
        with session.get(url, stream=True, timeout=_TIMEOUT_SECONDS, **options) as response:
            if response.status_code == requests.codes.not_found:
                return []
            response.raise_for_status()
    return [IndexFile(unquote(url.rpartition("/")[2]), url)]


def _best(files: Iterable[IndexFile], archive: LockedFile, target: PipTarget) -> IndexFile | None:
    preference, ranked = target.wheel_tags(), []
    for file in files:
        with suppress(ValueError):
            name, version, _, tags = parse_wheel_filename(file.name)
            if (name, Version(version.public)) == (archive.name, Version(archive.version)) and not file.yanked:
                ranked += [(preference.index(tag), file) for tag in tags if tag in preference]
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _locked(file: IndexFile, archive: LockedFile, context: Context) -> LockedFile:
    sha256, size = Downloader(context.sources).adopt(file.url)
    if file.sha256 not in (None, sha256):
        raise HostError(f"{file.name} does not have the hash that its page gives.", "Try again.")
    version, url = str(parse_wheel_filename(file.name)[1]), requests.utils.requote_uri(file.url)
    wheel = LockedFile(
        index="url", name=archive.name, version=version, file=file.name, sha256=sha256, size=size, url=url, added=True
    )
    # A proxy may answer for any URL with a page of its own.
    if not any(members(wheel, "*.dist-info/METADATA")):
        raise HostError(f"{file.name} is not a wheel.", "Try again.")
    return wheel
