"""Filling in the templates from a lock: the Dockerfile, and the parts of it that also serve the host's layers."""

import re
import shlex
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import Any

import jinja2

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.image.cuda_stages import cuda_stages
from gpuenv.image.editable_sources import PROJECT_COPY
from gpuenv.image.layers import added_layers, stack_layers
from gpuenv.image.plan import (
    DEFAULT_PATH,
    LINKS,
    NVCC,
    ContainerStep,
    InstallConda,
    InstallDebs,
    InstallWheels,
    plan_image,
)
from gpuenv.image.scripts import read_step_scripts, read_wheel_scripts
from gpuenv.image.wheel_cache import CompiledWheel
from gpuenv.image_layout import CONDA_PREFIX, LOCK_PATH, PREFIX
from gpuenv.lock import Additions, BootstrappedBase, Lock
from gpuenv.lock.base_image import base_reference
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import digest_of
from gpuenv.system.paths import data_dir

_TOOLCHAIN = "/opt/toolchain"


class _Steps(str):
    """The output of a template macro, which may span lines since each value in it has been checked."""


def render_dockerfile(
    lock: Lock, *, matrix: Matrix | None = None, wheels: Mapping[str, CompiledWheel] = MappingProxyType({})
) -> str:
    """Return the Dockerfile that builds the lock. The same lock and matrices always give the same text.

    `matrix` is the one that the lock was made with, and defaults to the built-in matrices. `wheels` take the place of
    the stages, by name, that would compile them.
    """
    return _templates().get_template("Dockerfile.j2").render(_values(lock, matrix or builtin(), wheels))


def render_stages(
    lock: Lock, matrix: Matrix, wheels: Mapping[str, CompiledWheel], image: str, *, of_the_stack: bool
) -> str:
    """Return a Dockerfile of the stages that build the stack's wheels, or else the project's, on top of `image`."""
    template = _templates().get_template("wheels.Dockerfile.j2")
    return template.render(_values(lock, matrix, wheels), image=image, of_the_stack=of_the_stack)


def render_command(lock: Lock, matrix: Matrix, step: ContainerStep | InstallWheels) -> str:
    """Return the shell command that a step runs in a container."""
    macros = _templates().get_template("instructions.j2").make_module(_values(lock, matrix, {}))
    return str(getattr(macros, f"{type(step).__name__}_command")(step))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(data_dir("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_on_one_line,
    )
    templates.filters |= {"quoted": _quoted, "shell": shlex.quote, "steps": _Steps}
    return templates


def _values(lock: Lock, matrix: Matrix, wheels: Mapping[str, CompiledWheel]) -> dict[str, Any]:
    lock = lock.in_image()
    tools, stages, additions = matrix.build_tools, cuda_stages(lock, matrix), lock.additions or Additions()
    added = added_layers(lock, tools)
    # Podman notices neither a stage's other variables nor another wheel in its place.
    how_built = [
        additions.build_env,
        [stage.inputs for stage in stages.values()],
        sorted(wheel.sha256 for wheel in wheels.values()),
    ]
    return {
        "lock": lock,
        "stack": lock.stack,
        "plan": plan_image(lock, matrix),
        "base": None if isinstance(lock.base, BootstrappedBase) else base_reference(lock.base),
        "layers": stack_layers(lock, tools),
        "added": added,
        "additions": additions,
        "cuda_stages": stages,
        "wheels": wheels,
        "how_built": [digest_of(how_built)[-16:]] if any(how_built) else [],
        "install_compiler": InstallDebs(added.compiler),
        "install_toolchain": InstallConda(added.toolchain, _TOOLCHAIN),
        "toolchain": _TOOLCHAIN,
        "nvcc": NVCC,
        "conda_prefix": CONDA_PREFIX,
        "prefix": PREFIX,
        "links": LINKS,
        "default_path": DEFAULT_PATH,
        "lock_path": LOCK_PATH,
        "project_copy": PROJECT_COPY,
        "scripts": digest_of(read_step_scripts(lock, tools))[-8:],
        "wheel_scripts": digest_of(read_wheel_scripts(lock))[-8:],
    }


def _on_one_line(value: object) -> object:
    """Refuse a value with a control character, since a line break would begin a new instruction."""
    if isinstance(value, str) and not isinstance(value, _Steps) and re.search(r"[\x00-\x1f\x7f]", value):
        raise InputError(f"{value[:60]!r} has a line break or a control character.", "A Dockerfile cannot hold those.")
    return value


def _quoted(text: str) -> str:
    """Quote a value for ENV or LABEL, where $NAME would be expanded."""
    return '"' + re.sub(r'([\\"$])', r"\\\1", text) + '"'


keep_released_names(__name__)
