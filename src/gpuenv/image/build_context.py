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
from gpuenv.image.editable_sources import fingerprint_sources, fingerprint_written_sources, write_sources
from gpuenv.image.layers import EditableBuild, Layer, SourceBuild, added_layers, stack_layers
from gpuenv.image.plan import APP_ARCHIVE, LOCK_ARCHIVE, MOUNT_POINTS_ARCHIVE
from gpuenv.image.project_files import collect_project_files, fingerprint
from gpuenv.image.scripts import read_cuda_scripts, read_step_scripts, read_wheel_scripts
from gpuenv.image.wheel_cache import CompiledWheel
from gpuenv.image_layout import APP, LOCK_PATH, WHOLE_LOCK_PATH
from gpuenv.lock import BootstrappedBase, Lock, LockedFile, format_lock
from gpuenv.lock.context import Context
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.lock.package_files import members
from gpuenv.matrix import Matrix
from gpuenv.matrix.build_tools import BuildTools
from gpuenv.model import digest_of
from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.files import matches_checksum, write_text, write_with_checksum
from gpuenv.system.paths import CacheFolder
from gpuenv.system.tar import TarEntry, write_tar
from gpuenv.system.tempfiles import temporary_folder

_File = tuple[str, Path | str]
"""A path in the folder, with the cached file or the text that goes there."""


def write_context(
    lock: Lock,
    folder: Path,
    project_files: Sequence[TarEntry],
    context: Context,
    project_folder: Path = Path(),
    wheels: Mapping[str, CompiledWheel] = MappingProxyType({}),
    dockerfile: str | None = None,
) -> None:
    """Write the build context into `folder`, replacing an earlier one and nothing else.

    The lock's files must be in the cache. Its local packages are copied from `project_folder`. `wheels` take the
    place of the stages that would compile them. `dockerfile` takes that of the lock's own.
    """
    dockerfile = dockerfile or render_dockerfile(lock, matrix=context.matrix, wheels=wheels)
    tools = context.matrix.build_tools
    files = dict([*_packages(lock, tools), *_tools(lock, tools), ("gpuenv.lock", format_lock(lock.in_image()))])
    files |= {f"layers/{stage}-wheel/{wheel.file}": cached_path(wheel.sha256) for stage, wheel in wheels.items()}
    if len(wheels) < len(lock.cuda_builds):
        files |= _toolchain(lock, tools)
    if isinstance(lock.base, BootstrappedBase):
        files["base.tar"] = bootstrapped_tar(lock.base, context.progress)
    editable = added_layers(lock, tools).editable
    archive_names = [APP_ARCHIVE, MOUNT_POINTS_ARCHIVE, LOCK_ARCHIVE, *(each.archive for each in editable)]
    start_build_folder(folder, [*files, *archive_names, "Dockerfile"])
    for name, content in files.items():
        if isinstance(content, Path):
            _link_or_copy(content, folder / name)
        else:
            write_text(folder / name, content)
    # COPY keeps a file's mode, and the image must not depend on the umask.
    (folder / "gpuenv.lock").chmod(0o644)
    write_archives(lock, folder, project_files)
    write_sources(editable, project_folder, folder, context.progress)
    # Last, so that a folder with a Dockerfile is complete.
    write_text(folder / "Dockerfile", dockerfile)


def files_to_build(lock: Lock, wheels: Mapping[str, CompiledWheel]) -> Iterator[LockedFile]:
    """Yield the files that a build needs above the base. With every CUDA stage's wheel, it needs no toolchain."""
    needs_toolchain = len(wheels) < len(lock.cuda_builds)
    return (lock if needs_toolchain else lock.model_copy(update={"toolchain": None})).files_above_base()


def files_of_project(lock: Lock, project_folder: Path) -> list[TarEntry]:
    """Return the project's files that the lock's additions name."""
    return collect_project_files(project_folder, lock.additions.files if lock.additions else ())


def fingerprint_project(lock: Lock, project_folder: Path, matrix: Matrix) -> list[str]:
    """Return fingerprints of all that the image gets from the project's folder."""
    files, editable = files_of_project(lock, project_folder), added_layers(lock, matrix.build_tools).editable
    return [*([fingerprint(files)] if files else []), *fingerprint_sources(editable, project_folder)]


def fingerprint_copied_project(lock: Lock, folder: Path, matrix: Matrix) -> list[str]:
    """Return what `fingerprint_project` gave when the archives in this folder were written."""
    app = [fingerprint_of_app(folder)] if (folder / APP_ARCHIVE).exists() else []
    return [*app, *fingerprint_written_sources(added_layers(lock, matrix.build_tools).editable, folder)]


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
            yield from conda_channel(layer, f"layers/{layer.name}")


def _toolchain(lock: Lock, tools: BuildTools) -> Iterator[_File]:
    layer = added_layers(lock, tools).toolchain
    if any(file.index == "conda-forge" for file in layer.files):
        yield from conda_channel(layer, f"layers/{layer.name}")
    else:
        yield from _files_of(layer)
    yield from ((f"tools/cuda/{name}", script) for name, script in read_cuda_scripts(lock).items())


def _files_of(layer: Layer) -> Iterator[_File]:
    return ((f"layers/{layer.name}/{file.file_name}", cached_path(file.sha256)) for file in layer.files)


def conda_channel(layer: Layer, folder: str) -> Iterator[_File]:
    """Lay out a layer's packages in `folder` as the channel, so that conda's records name their real origin."""
    yield from ((f"{folder}/{file.file}", cached_path(file.sha256)) for file in layer.files)
    lines = (f"file:///mnt/conda-forge/{file.file}#{file.sha256}\n" for file in layer.files)
    yield f"{folder}/explicit.txt", "@EXPLICIT\n" + "".join(lines)


def _tools(lock: Lock, tools: BuildTools) -> Iterator[_File]:
    if any(lock.files_above_base()):
        yield from ((f"tools/steps/{name}", script) for name, script in read_step_scripts(lock, tools).items())
    yield from ((f"tools/wheels/{name}", script) for name, script in read_wheel_scripts(lock).items())
    yield from ((f"tools/{tool.name}", extracted_program(tool)) for tool in lock.tools)


def write_archives(lock: Lock, folder: Path, project_files: Sequence[TarEntry]) -> None:
    """Write the tar files for ADD, which takes times and modes from them. COPY would take this host's."""
    archives = (
        {APP_ARCHIVE: [replace(entry, name=f"{APP[1:]}/{entry.name}") for entry in project_files]}
        if project_files
        else {}
    )
    with temporary_folder(folder) as scratch:
        empty, earlier_format, whole = scratch / "empty", scratch / "earlier", scratch / "whole"
        empty.touch()
        if lock.stack.python:
            archives[MOUNT_POINTS_ARCHIVE] = [TarEntry(name, empty) for name in ("etc/hosts", "etc/resolv.conf")]
            write_text(earlier_format, format_lock(lock.in_format_2()))
            archives[LOCK_ARCHIVE] = [TarEntry(LOCK_PATH[1:], earlier_format)]
            if lock.in_image() != lock.in_format_2():
                write_text(whole, format_lock(lock.in_image()))
                archives[LOCK_ARCHIVE].append(TarEntry(WHOLE_LOCK_PATH[1:], whole))
        for name, entries in archives.items():
            (folder / "layers").mkdir(exist_ok=True)
            write_tar(entries, folder / name, existing=["opt"])


def extracted_program(tool: LockedFile) -> Path:
    """Return the program of a locked installer, which must be in the cache."""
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
