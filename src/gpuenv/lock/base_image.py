"""Choosing the base image, and reading what the solvers need from it: its glibc, Pythons and apt setup."""

import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO

from gpuenv.download.sources import Sources
from gpuenv.engine import ContainerSpec, Engine, ImageInfo, NoEngineError
from gpuenv.engine.errors import EngineRefusalError
from gpuenv.engine.push_pull import pull_image
from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.lock.context import Context
from gpuenv.lock.deb.apt import APT_PATHS, STATUS, AptSetup
from gpuenv.lock.model import LocalBase, RegistryBase
from gpuenv.matrix.versions import minor_of
from gpuenv.oci import AccessDeniedError, NotFoundError, Registry, RegistryUnreachableError, parse_reference
from gpuenv.oci.manifests import Descriptor
from gpuenv.progress import SILENT, Progress
from gpuenv.system.streams import stream_of
from gpuenv.system.tar_reader import TarStream, decompressed, hidden_by, unpacked_limit

_OS_RELEASE = "usr/lib/os-release"
_READ_PATHS = (*APT_PATHS, _OS_RELEASE)
_LARGEST_FILE_BYTES = 32 << 20
_LARGEST_TOTAL_BYTES = 128 << 20
_MOST_FILES = 1000

# A Python inside a virtual environment is skipped: another environment cannot be built on it.
_PROBE = """
echo "$(getconf GNU_LIBC_VERSION)"
for program in cc c++ gcc g++ nvcc; do command -v "$program" >/dev/null && echo "program $program"; done
IFS=:
for folder in $PATH; do
  for python in "$folder"/python3 "$folder"/python3.? "$folder"/python3.??; do
    [ -x "$python" ] && "$python" -c '
import sys
if sys.prefix == sys.base_prefix: print("python %d.%d.%d" % sys.version_info[:3], sys.executable)'
  done
done
"""


@dataclass(frozen=True)
class BaseContents:
    """The glibc, the Pythons and the compilers of a base image."""

    glibc: str
    pythons: dict[str, str]
    """The path of each Python, by minor version (3.11)."""
    full_versions: dict[str, str] = field(default_factory=dict)
    """The full version (3.11.2) of each Python, by path."""
    programs: frozenset[str] = frozenset()
    """The compilers on its PATH."""


class NoDpkgError(RefusedError):
    """A base that takes no Debian packages."""


def find_base(name: str, context: Context) -> RegistryBase | LocalBase:
    """Pin the named image: the registry's if it has one, since that lock works anywhere, or else the engine's."""
    reference = parse_reference(name)
    offline, progress = context.sources.offline, context.progress
    local = context.engine.find_image(name) if context.engine else None
    if local and local.architecture != "amd64":
        local = None
    never_in_a_registry = local and (not local.repo_digests or reference.registry == "localhost")
    try:
        if offline and not local:
            raise RefusedError(
                f"The engine has no image named {name}.",
                "Offline, the base image must be one that the engine has.",
                settings=("base_image",),
            )
        if not (offline or never_in_a_registry):
            try:
                digest = _digest_in_registry(name, local, progress, quick=True)
            except (RegistryUnreachableError, AccessDeniedError):
                raise
            except HostError:
                # The registry does answer, so a transient failure must not decide what is locked.
                digest = _digest_in_registry(name, local, progress, quick=False)
            if digest:
                return RegistryBase(image=name.partition("@")[0], digest=digest)
    except (HostError, NotFoundError) as error:
        if not local:
            raise
        progress.note(f"{error.message} The engine's own {name} is the base.")
    assert local
    return LocalBase(image=name.partition("@")[0], digest=local.content.digest)


def _digest_in_registry(name: str, local: ImageInfo | None, progress: Progress, *, quick: bool) -> str | None:
    """Return the registry's digest, or None if the engine's image of that name never came from the registry."""
    reference = parse_reference(name)
    with Registry(reference, quick=quick) as registry:
        digest = registry.image_manifest(reference.tag_or_digest).digest
        if not local or registry.image(digest).content == local.content:
            return digest
        # Podman and Docker's containerd store give a digest even to an image that never left this host.
        for local_digest in dict.fromkeys(entry.partition("@")[2] for entry in local.repo_digests):
            with suppress(NotFoundError):
                registry.manifest(local_digest)
                progress.note(f"The registry's {name} is the base. The engine's image of that name is a different one.")
                return digest
    progress.note(f"The engine's own {name} is the base. The registry's image of that name is a different one.")
    return None


def base_reference(base: RegistryBase | LocalBase) -> str:
    """Return the name of the base in a FROM line."""
    return str(parse_reference(base.image).at(base.digest)) if isinstance(base, RegistryBase) else base.image


def provide_base(base: RegistryBase | LocalBase, engine: Engine, progress: Progress = SILENT) -> str:
    """Make sure that the engine has exactly this base, pulling it if need be, and return its name there."""
    name = base_reference(base)
    image = engine.find_image(name)
    if isinstance(base, RegistryBase):
        if not image:
            pull_image(engine, name, progress)
    elif not image or image.content.digest != base.digest:
        raise RefusedError(
            f"The lock's base is the local image {name}, which {'has changed' if image else 'the engine lacks'}.",
            "Load that image again, or update the lock with `gpuenv lock --upgrade`.",
        )
    return name


def inspect_base(base: RegistryBase | LocalBase, engine: Engine, progress: Progress = SILENT) -> BaseContents:
    """Run the base image to learn its glibc, Pythons and compilers."""
    name = provide_base(base, engine, progress)
    try:
        with engine.container(ContainerSpec(name, ("/bin/sh", "-c", _PROBE))) as container:
            output = container.run(120).output
    except EngineRefusalError as error:
        raise InputError(f"Cannot run /bin/sh in {base.image}. {error.message}", "Name another base.") from error
    glibc = re.search(r"^glibc (\d+\.\d+)", output, re.MULTILINE)
    if not glibc:
        raise RefusedError(
            f"{base.image} has no glibc, which NVIDIA's libraries need.", "Name a Debian, Ubuntu or Rocky base."
        )
    interpreters = re.findall(r"^python (\S+) (/[\w./-]+)$", output, re.MULTILINE)
    pythons = {minor_of(version): path for version, path in reversed(interpreters)}
    programs = frozenset(re.findall(r"^program (\S+)$", output, re.MULTILINE))
    return BaseContents(glibc[1], pythons, {path: version for version, path in interpreters}, programs)


def apt_setup_of(base: RegistryBase | LocalBase, engine: Engine | None, sources: Sources) -> AptSetup:
    """Read apt's sources, keys and installed packages from the base, through the engine or else the registry."""
    if engine and (isinstance(base, LocalBase) or engine.find_image(base_reference(base))):
        files = _files_in_engine(provide_base(base, engine), engine)
    elif isinstance(base, RegistryBase):
        files = _files_in_registry(base)
    else:
        raise NoEngineError(f"The base {base.image} is an engine's own image, and no engine answers.", "Start it.")
    if STATUS not in files:
        raise NoDpkgError(
            f"This stack needs Debian packages, and {base.image} does not use dpkg.", "Name a Debian or Ubuntu base."
        )
    # From Debian 13 on, a keyring's .gpg name is a link to its .pgp file, and links are not read.
    files = {re.sub(r"^(usr/.*)\.pgp$", r"\1.gpg", path): content for path, content in files.items()} | files
    release = files.pop(_OS_RELEASE, b"").decode(errors="replace")
    suite = re.search(r"^VERSION_CODENAME=(\w+)$", release, re.MULTILINE)
    if sources.debian_mirrors and suite and "ID=debian" in release.splitlines():
        return AptSetup(files).with_mirrors(sources.debian_mirrors, suite[1])
    return AptSetup(files)


def _files_in_engine(image: str, engine: Engine) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    with engine.container(ContainerSpec(image, ("/bin/sh",))) as container:
        for path in map(PurePosixPath, _READ_PATHS):
            for member, content in container.files(f"/{path}"):
                _add_if_needed(files, path.parent / member.name, member, content)
    return files


def _files_in_registry(base: RegistryBase) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    with Registry(parse_reference(base.image)) as registry:
        for layer in registry.image(base.digest).layers:
            added: dict[str, bytes] = {}
            for member, content in _members(registry, layer):
                path = PurePosixPath(member.name)
                if hidden := hidden_by(path):
                    under = "".join(f"{part}/" for part in hidden.parts)
                    files = {name: kept for name, kept in files.items() if not f"{name}/".startswith(under)}
                elif content:
                    _add_if_needed(added, path, member, content)
            files |= added
            _require_within_limits(files)
    return files


def _members(registry: Registry, layer: Descriptor) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    stream = stream_of(registry.stream_blob(layer.digest))
    try:
        archive = TarStream(decompressed(stream), most_bytes=unpacked_limit(layer.size))
        yield from ((member, archive.content(member) if member.isfile() else None) for member in archive)
    except tarfile.TarError as error:
        raise HostError(
            f"Cannot read a layer of {registry.reference}: {error}.", "Pull the image with your engine first."
        ) from error
    # The hash is checked at the end of the stream, and these files include apt's keys.
    while stream.read(1 << 20):
        pass


def _add_if_needed(files: dict[str, bytes], path: PurePosixPath, member: tarfile.TarInfo, content: IO[bytes]) -> None:
    is_needed = any(map(path.is_relative_to, _READ_PATHS)) and ".." not in path.parts
    if is_needed and member.size <= _LARGEST_FILE_BYTES:
        files[str(path)] = content.read()
        _require_within_limits(files)


def _require_within_limits(files: dict[str, bytes]) -> None:
    if len(files) > _MOST_FILES or sum(map(len, files.values())) > _LARGEST_TOTAL_BYTES:
        limits = f"{_MOST_FILES:,} files or {_LARGEST_TOTAL_BYTES >> 20} MB"
        raise RefusedError(f"apt's lists and keys in the base are more than {limits}.", "Name another base.")
