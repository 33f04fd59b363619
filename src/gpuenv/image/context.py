"""The build folder: the Dockerfile beside every file that it installs, linked from the cache where possible."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gpuenv.errors import InputError
from gpuenv.faults.disk import writing_in
from gpuenv.faults.scratch import scratch_file
from gpuenv.files import is_intact, sealing, write_text
from gpuenv.image.bootstrap import bootstrapped
from gpuenv.image.dockerfile import render_dockerfile, step_scripts
from gpuenv.image.layers import Layer, plan_added_layers, plan_layers
from gpuenv.image.own_files import CONTEXT_MARK
from gpuenv.layout import APP, LOCK_PATH
from gpuenv.lock import BootstrappedBase, Lock, LockedFile, write_lock
from gpuenv.lock.archives import Entry, members, write_tar
from gpuenv.lock.cache import cached_path
from gpuenv.paths import cache_dir
from gpuenv.progress import SILENT, Progress

_OWN_FOLDERS = ("layers", "tools")


def write_context(lock: Lock, folder: Path, progress: Progress = SILENT, own: Sequence[Entry] = ()) -> None:
    """The lock's files must be in the cache. Replaces an earlier context in `folder`, and nothing else."""
    dockerfile = render_dockerfile(lock)
    require_free_folder(folder)
    write_text(folder / CONTEXT_MARK, "gpuenv replaces this folder's Dockerfile, lock, base.tar, layers/ and tools/.\n")
    for name in ("Dockerfile", "base.tar"):
        (folder / name).unlink(missing_ok=True)
    for name in _OWN_FOLDERS:
        shutil.rmtree(folder / name, ignore_errors=True)

    layers, added = plan_layers(lock), plan_added_layers(lock)
    wheels = (*layers.wheels, *added.wheels)
    for_building = (layers.sources, layers.builders, added.compiler, *(each.layer for each in added.builds))
    for layer in (layers.system, added.system, *wheels, *for_building):
        for each in layer.files:
            _place(cached_path(each.sha256), folder / "layers" / layer.name / each.file_name)
    for layer in wheels:
        pins = (f"{each.name}=={each.version} --hash=sha256:{each.sha256}\n" for each in layer.files)
        write_text(folder / "layers" / layer.name / "requirements.txt", "".join(pins))
    for layer in (each for each in (*layers.conda, added.nvcc) if each.files):
        _write_conda_channel(layer, folder / "layers" / layer.name)
    if any(lock.files_above_base()):
        for name, script in step_scripts(lock).items():
            write_text(folder / "tools" / "steps" / name, script)
    for tool in lock.tools:
        _place(_program_of(tool), folder / "tools" / tool.name)
    if isinstance(lock.base, BootstrappedBase):
        _place(bootstrapped(lock.base, progress), folder / "base.tar")
    write_lock(lock, folder / "gpuenv.lock")
    # COPY keeps a file's mode, and the image must not depend on the umask.
    (folder / "gpuenv.lock").chmod(0o644)
    _write_added_archives(lock, folder, own)
    # Last, so that a folder with a Dockerfile is whole.
    write_text(folder / "Dockerfile", dockerfile)


def require_free_folder(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and ((folder / CONTEXT_MARK).exists() or not any(folder.iterdir()))):
        raise InputError(f"{folder} holds files that gpuenv did not write.", "Name a new or empty folder.")


def _write_added_archives(lock: Lock, folder: Path, own: Sequence[Entry]) -> None:
    """COPY would bring in this host's times and umask. ADD takes them from an archive."""
    archives = {"app.tar": [replace(each, name=f"{APP[1:]}/{each.name}") for each in own]} if own else {}
    with scratch_file(folder, "empty") as empty:
        empty.touch()
        if lock.stack.python:
            archives["mount-points.tar"] = [Entry(name, empty) for name in ("etc/hosts", "etc/resolv.conf")]
            archives["lock.tar"] = [Entry(LOCK_PATH[1:], folder / "gpuenv.lock")]
        for name, entries in archives.items():
            (folder / "layers").mkdir(exist_ok=True)
            write_tar(entries, folder / "layers" / name, existing=["opt"])


def _write_conda_channel(layer: Layer, folder: Path) -> None:
    """Laid out and mounted as the channel, so that conda's records name the packages' real origin."""
    for each in layer.files:
        _place(cached_path(each.sha256), folder / each.file)
    lines = (f"file:///mnt/conda-forge/{each.file}#{each.sha256}\n" for each in layer.files)
    write_text(folder / "explicit.txt", "@EXPLICIT\n" + "".join(lines))


def _program_of(tool: LockedFile) -> Path:
    program = cache_dir() / "tools" / tool.sha256
    if not is_intact(program):
        pattern = f"*/scripts/{tool.name}" if tool.index == "pip" else f"bin/{tool.name}"
        with sealing(program) as scratch, scratch.open("wb") as file:
            for _, content in members(tool, pattern):
                shutil.copyfileobj(content, file)
            if not file.tell():
                raise InputError(f"{tool.file_name} holds no program named {tool.name}.", "Lock again.")
            scratch.chmod(0o755)
    return program


def _place(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        with writing_in(target.parent):
            shutil.copy(source, target)
