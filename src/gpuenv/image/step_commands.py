"""The command that a step runs in a container, with the files that the Dockerfile would mount for it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from gpuenv.download.blob_store import cached_path
from gpuenv.image.build_context import conda_channel, extracted_program
from gpuenv.image.dockerfile import render_command
from gpuenv.image.plan import ContainerStep, CreateVenv, InstallConda, InstallDebs, InstallWheels, site_packages
from gpuenv.image.scripts import read_step_scripts
from gpuenv.image_layout import CONDA_PREFIX, PREFIX
from gpuenv.layers.container_layer import Command
from gpuenv.layers.wheel_layer import WheelLayer
from gpuenv.lock import Lock, LockedFile
from gpuenv.matrix import Matrix
from gpuenv.system.tar import TarMember


def files_needed(step: ContainerStep, lock: Lock) -> tuple[LockedFile, ...]:
    """Return the downloads that a step reads."""
    return (*_installers(step, lock), *(() if isinstance(step, CreateVenv) else step.layer.files))


def command_of(step: ContainerStep, lock: Lock, matrix: Matrix) -> Command:
    """Return a step's command. Its downloads need not be in the cache before its inputs are read."""
    match step:
        case CreateVenv():
            writes = PREFIX
        # These programs' libraries go in the loader's cache.
        case InstallConda() if step.into != CONDA_PREFIX:
            writes = step.into
        case _:
            writes = "/"
    inputs = chain(_scripts(lock, matrix), _inputs(step, lock))
    # Debian's bytecode names the times of its sources.
    return Command(render_command(lock, matrix, step), inputs, writes, keeps_times=isinstance(step, InstallDebs))


def bytecode_command(layers: Iterable[WheelLayer], lock: Lock, matrix: Matrix) -> Command:
    """Return the command that compiles the modules of these layers. It needs nothing of them but the sources."""
    script = render_command(lock, matrix, InstallWheels((), of_the_stack=False))
    sources = chain.from_iterable(layer.sources() for layer in layers)
    return Command(script, chain(_scripts(lock, matrix), sources), site_packages(lock))


def _installers(step: ContainerStep, lock: Lock) -> list[LockedFile]:
    name = {CreateVenv: "uv", InstallConda: "micromamba"}.get(type(step))
    return [tool for tool in lock.tools if tool.name == name]


def _scripts(lock: Lock, matrix: Matrix) -> Iterator[TarMember]:
    scripts = read_step_scripts(lock, matrix.build_tools)
    return (TarMember(f"mnt/steps/{name}", text.encode()) for name, text in scripts.items())


def _inputs(step: ContainerStep, lock: Lock) -> Iterator[TarMember]:
    for tool in _installers(step, lock):
        yield TarMember(f"mnt/{tool.name}", extracted_program(tool), mode=0o755)
    if isinstance(step, InstallDebs):
        yield from (TarMember(f"mnt/files/{file.file_name}", cached_path(file.sha256)) for file in step.layer.files)
    elif isinstance(step, InstallConda):
        for name, content in conda_channel(step.layer, "mnt/conda-forge"):
            yield TarMember(name, content if isinstance(content, Path) else content.encode())
