"""Filling in templates/Dockerfile.j2 from a lock."""

import re
import shlex
from collections.abc import Mapping
from types import MappingProxyType

import jinja2

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.image.cuda_stages import cuda_stages
from gpuenv.image.editable_sources import PROJECT_COPY
from gpuenv.image.layers import added_layers, stack_layers
from gpuenv.image.scripts import read_step_scripts, read_wheel_scripts
from gpuenv.image.wheel_cache import CompiledWheel
from gpuenv.image_layout import APP, CONDA_PREFIX, LABEL_PREFIX, LOCK_LABEL, LOCK_PATH, PREFIX, STACK_LABEL
from gpuenv.lock import Additions, BootstrappedBase, Lock
from gpuenv.lock.base_image import base_reference
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import digest_of
from gpuenv.system.paths import data_dir

_LINKS = f"{PREFIX}/lib/cuda"
# Where Kubernetes' device plug-ins mount the driver. NVIDIA's own runtime uses the loader's cache instead.
_DRIVER = "/usr/local/nvidia"
# Apart from the stack, so that the libraries which come with nvcc never win over the locked ones.
_NVCC = "/opt/nvcc"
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
    lock, matrix = lock.in_image(), matrix or builtin()
    tools, stages, additions = matrix.build_tools, cuda_stages(lock, matrix), lock.additions or Additions()
    # Podman notices neither a stage's other variables nor another wheel in its place.
    how_built = [
        additions.build_env,
        [stage.inputs for stage in stages.values()],
        sorted(wheel.sha256 for wheel in wheels.values()),
    ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(data_dir("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_on_one_line,
    )
    templates.filters |= {"quoted": _quoted, "shell": shlex.quote, "steps": _Steps}
    return templates.get_template("Dockerfile.j2").render(
        lock=lock,
        stack=lock.stack,
        base=None if isinstance(lock.base, BootstrappedBase) else base_reference(lock.base),
        layers=stack_layers(lock, tools),
        added=added_layers(lock, tools),
        additions=additions,
        cuda_stages=stages,
        wheels=wheels,
        how_built=[digest_of(how_built)[-16:]] if any(how_built) else [],
        toolchain=_TOOLCHAIN,
        nvcc=_NVCC,
        conda_prefix=CONDA_PREFIX,
        app=APP,
        prefix=PREFIX,
        links=_LINKS,
        driver=_DRIVER,
        lock_path=LOCK_PATH,
        nvidia_libraries=tools.nvidia_libraries,
        scripts=digest_of(read_step_scripts(lock, tools))[-8:],
        wheel_scripts=digest_of(read_wheel_scripts(lock))[-8:],
        project_copy=PROJECT_COPY,
        env=_variables(lock),
        addon_libraries=_addon_libraries(lock, matrix),
        labels=_labels(lock),
    )


def _on_one_line(value: object) -> object:
    """Refuse a value with a control character, since a line break would begin a new instruction."""
    if isinstance(value, str) and not isinstance(value, _Steps) and re.search(r"[\x00-\x1f\x7f]", value):
        raise InputError(f"{value[:60]!r} has a line break or a control character.", "A Dockerfile cannot hold those.")
    return value


def _quoted(text: str) -> str:
    """Quote a value for ENV or LABEL, where $NAME would be expanded."""
    return '"' + re.sub(r'([\\"$])', r"\\\1", text) + '"'


def _variables(lock: Lock) -> dict[str, str]:
    stack = lock.stack
    variables = {
        "NVIDIA_VISIBLE_DEVICES": "all",
        "NVIDIA_DRIVER_CAPABILITIES": "compute,utility",
        "NVIDIA_REQUIRE_CUDA": f"driver>={stack.min_driver.partition('.')[0]}",
    }
    if stack.python:
        # The base's own value is dropped: a system CUDA on it would win over the locked one.
        links = [_LINKS] if stack.recipe.library_path or stack.recipe.links else []
        variables["LD_LIBRARY_PATH"] = ":".join([*links, f"{_DRIVER}/lib", f"{_DRIVER}/lib64"])
    site_packages = f"{PREFIX}/lib/python{stack.python}/site-packages"
    for name, value in stack.recipe.env.items():
        variables[name] = value.replace("{prefix}", PREFIX).replace("{site_packages}", site_packages)
    return variables


def _addon_libraries(lock: Lock, matrix: Matrix) -> list[str]:
    """Return the folders that the lock's add-ons need on the library path. Locks before format 4 get none."""
    addons = (matrix.addons.find(file.name) for file in lock.pip if file.added and lock.format >= 4)
    folders = dict.fromkeys(folder for addon in addons if addon for folder in addon.library_path)
    return [f"{PREFIX}/lib/python{lock.stack.python}/site-packages/{folder}" for folder in folders]


def _labels(lock: Lock) -> dict[str, str]:
    stack = lock.stack
    gpus = ", ".join(gpu.name for gpu in stack.gpus)
    oci_labels = {
        "title": f"{stack.package} {stack.version}",
        "description": f"{stack.package} {stack.version} with CUDA {stack.cuda}, for {gpus}",
        "version": stack.version,
        "base.name": None if isinstance(lock.base, BootstrappedBase) else lock.base.image,
        "base.digest": lock.base.digest if lock.base.kind == "registry" else None,
    }
    gpuenv_labels = {
        "framework": stack.framework,
        "python": stack.python,
        "cuda": stack.cuda,
        "cudnn": stack.cudnn,
        "min-driver": stack.min_driver,
        "targets": ",".join(dict.fromkeys(gpu.compute_capability for gpu in stack.gpus)),
    }
    return {
        **{f"org.opencontainers.image.{name}": value for name, value in oci_labels.items() if value},
        **{f"{LABEL_PREFIX}{name}": value for name, value in gpuenv_labels.items() if value},
        LOCK_LABEL: lock.digest,
        STACK_LABEL: stack.model_dump_json(exclude_defaults=True),
    }


keep_released_names(__name__)
