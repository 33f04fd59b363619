"""Writing the build context: the Dockerfile and every file that it installs, hard-linked from the cache if possible."""

import hashlib
import shutil
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from gpuenv.download.blob_store import cached_path
from gpuenv.errors import InputError
from gpuenv.image.build_folder import start_build_folder
from gpuenv.image.dockerfile import render_dockerfile
from gpuenv.image.editable_sources import write_sources
from gpuenv.image.layers import EditableBuild, Layer, SourceBuild, added_layers, stack_layers
from gpuenv.image.scripts import read_cuda_scripts, read_step_scripts, read_wheel_scripts
from gpuenv.image.wheel_cache import CompiledWheel
from gpuenv.image_layout import APP, LOCK_PATH, WHOLE_LOCK_PATH
from gpuenv.lock import BootstrappedBase, Lock, LockedFile, format_lock
from gpuenv.lock.context import Context
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.lock.package_files import members
from gpuenv.matrix.build_tools import BuildTools
from gpuenv.model import digest_of
from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.files import matches_checksum, write_text, write_with_checksum
from gpuenv.system.paths import CacheFolder
from gpuenv.system.tar import TarEntry, write_tar
from gpuenv.system.tempfiles import temporary_file

APP_ARCHIVE = "layers/app.tar"

_File = tuple[str, Path | str]
"""A path in the folder, with the cached file or the text that goes there."""


def write_context(
    lock: Lock,
    folder: Path,
    project_files: Sequence[TarEntry],
    context: Context,
    project_folder: Path = Path(),
    wheels: Mapping[str, CompiledWheel] = MappingProxyType({}),
) -> None:
    """Write the build context into `folder`, replacing an earlier one and nothing else.

    The lock's files must be in the cache. Its local packages are copied from `project_folder`. `wheels` take the
    place of the stages that would compile them.
    """
    dockerfile = render_dockerfile(lock, matrix=context.matrix, wheels=wheels)
    tools = context.matrix.build_tools
    files = dict([*_packages(lock, tools), *_tools(lock, tools), ("gpuenv.lock", format_lock(lock.in_image()))])
    files |= {f"layers/{stage}-wheel/{wheel.file}": cached_path(wheel.sha256) for stage, wheel in wheels.items()}
    if len(wheels) < len(lock.cuda_builds):
        files |= _toolchain(lock, tools)
    if isinstance(lock.base, BootstrappedBase):
        files["base.tar"] = bootstrapped_tar(lock.base, context.progress)
    editable = added_layers(lock, tools).editable
    archive_names = [APP_ARCHIVE, "layers/mount-points.tar", "layers/lock.tar", *(each.archive for each in editable)]
    start_build_folder(folder, [*files, *archive_names, "Dockerfile"])
    for name, content in files.items():
        if isinstance(content, Path):
            _link_or_copy(content, folder / name)
        else:
            write_text(folder / name, content)
    # COPY keeps a file's mode, and the image must not depend on the umask.
    (folder / "gpuenv.lock").chmod(0o644)
    _write_archives(lock, folder, project_files)
    write_sources(editable, project_folder, folder, context.progress)
    # Last, so that a folder with a Dockerfile is complete.
    write_text(folder / "Dockerfile", dockerfile)


def fingerprint_of_app(folder: Path) -> str:
    """Return the `fingerprint` that the project's files had when they were copied into this build folder."""
    by_name = {}
    with tarfile.open(folder / APP_ARCHIVE, encoding="utf-8") as archive:
        for member in (member for member in archive if not member.isdir()):
            content = None if member.issym() else archive.extractfile(member)
            identity = hashlib.file_digest(content, "sha256").hexdigest() if content else member.linkname  # type: ignore[call-overload]
            by_name[member.name.removeprefix(f"{APP[1:]}/")] = [bool(member.mode & 0o100), identity]
    return digest_of(by_name)


def _packages(lock: Lock, tools: BuildTools) -> Iterator[_File]:
    layers, added = stack_layers(lock, tools), added_layers(lock, tools)
    wheels = (*layers.wheels, *added.wheels)
    builds: tuple[SourceBuild | EditableBuild, ...] = (*added.builds, *added.editable)
    for_building = (layers.sources, layers.builders, added.compiler, *(build.layer for build in builds))
    for layer in (layers.system, added.system, *wheels, *for_building):
        yield from _files_of(layer)
    for layer in wheels:
        pins = (f"{file.name}=={file.version} --hash=sha256:{file.sha256}\n" for file in layer.files)
        yield f"layers/{layer.name}/requirements.txt", "".join(pins)
    for layer in (*layers.conda, added.nvcc, added.conda):
        if layer.files:
            yield from _conda_channel(layer)


def _toolchain(lock: Lock, tools: BuildTools) -> Iterator[_File]:
    layer = added_layers(lock, tools).toolchain
    if any(file.index == "conda-forge" for file in layer.files):
        yield from _conda_channel(layer)
    else:
        yield from _files_of(layer)
    yield from ((f"tools/cuda/{name}", script) for name, script in read_cuda_scripts(lock).items())


def _files_of(layer: Layer) -> Iterator[_File]:
    return ((f"layers/{layer.name}/{file.file_name}", cached_path(file.sha256)) for file in layer.files)


def _conda_channel(layer: Layer) -> Iterator[_File]:
    """Lay out a layer's packages as the channel, so that conda's records name their real origin."""
    yield from ((f"layers/{layer.name}/{file.file}", cached_path(file.sha256)) for file in layer.files)
    lines = (f"file:///mnt/conda-forge/{file.file}#{file.sha256}\n" for file in layer.files)
    yield f"layers/{layer.name}/explicit.txt", "@EXPLICIT\n" + "".join(lines)


def _tools(lock: Lock, tools: BuildTools) -> Iterator[_File]:
    if any(lock.files_above_base()):
        yield from ((f"tools/steps/{name}", script) for name, script in read_step_scripts(lock, tools).items())
    yield from ((f"tools/wheels/{name}", script) for name, script in read_wheel_scripts(lock).items())
    yield from ((f"tools/{tool.name}", _extracted_program(tool)) for tool in lock.tools)


def _write_archives(lock: Lock, folder: Path, project_files: Sequence[TarEntry]) -> None:
    """Write the tar files for ADD, which takes times and modes from them. COPY would take this host's."""
    archives = (
        {APP_ARCHIVE: [replace(entry, name=f"{APP[1:]}/{entry.name}") for entry in project_files]}
        if project_files
        else {}
    )
    with temporary_file(folder, "empty") as empty, temporary_file(folder, "lock") as earlier_format:
        empty.touch()
        if lock.stack.python:
            archives["layers/mount-points.tar"] = [TarEntry(name, empty) for name in ("etc/hosts", "etc/resolv.conf")]
            write_text(earlier_format, format_lock(lock.in_format_2()))
            archives["layers/lock.tar"] = [TarEntry(LOCK_PATH[1:], earlier_format)]
            if lock.in_image() != lock.in_format_2():
                archives["layers/lock.tar"].append(TarEntry(WHOLE_LOCK_PATH[1:], folder / "gpuenv.lock"))
        for name, entries in archives.items():
            (folder / "layers").mkdir(exist_ok=True)
            write_tar(entries, folder / name, existing=["opt"])


def _extracted_program(tool: LockedFile) -> Path:
    program = CacheFolder.TOOLS.path / tool.sha256
    if not matches_checksum(program):
        pattern = f"*/scripts/{tool.name}" if tool.index == "pip" else f"bin/{tool.name}"
        with write_with_checksum(program) as scratch, scratch.open("wb") as file:
            for _, content in members(tool, pattern):
                shutil.copyfileobj(content, file)
            if not file.tell():
                raise InputError(f"{tool.file_name} holds no program named {tool.name}.", "Lock again.")
            scratch.chmod(0o755)
    return program


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        with reporting_full_disk(target.parent):
            shutil.copy(source, target)
