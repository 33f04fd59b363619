"""Exporting an image as an Apptainer file, or as a dev container's settings."""

import json
import re
from pathlib import Path
from typing import Literal

from gpuenv.engine import Engine
from gpuenv.engine.apptainer import write_sif
from gpuenv.engine.container import driver_variables
from gpuenv.errors import InputError, RefusedError
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.lock.lockfile import lock_if_readable
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.project import Project
from gpuenv.system.files import write_text
from gpuenv.use.default_image import current_image
from gpuenv.use.editable import PROJECT_VARIABLE, prepare_project
from gpuenv.use.run_command import JIT_CACHE, NO_USER_SITE

_JIT_FOLDER = "/var/cache/gpuenv-jit"
_APPTAINER_DRIVER_FOLDER = "/.singularity.d/libs"


def export_image(
    engine: Engine,
    kind: Literal["apptainer", "devcontainer"],
    image: str | None = None,
    *,
    output: Path | None = None,
    force: bool = False,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> tuple[str, Path]:
    """Export an image, by default the current folder's. Returns the image's name and the file that was written.

    The default `output` is IMAGE.sif or .devcontainer/devcontainer.json. Only `force` replaces an existing file.
    """
    image = image or current_image(engine, progress, matrix=matrix)
    sif_name = re.sub(r"[^\w.-]", "-", _short_name(image)) + ".sif"
    path = output or Path(sif_name if kind == "apptainer" else ".devcontainer/devcontainer.json")
    if path.is_dir() or (path.exists() and not force):
        raise InputError(f"{path} exists.", "Name another file, or ask to replace it.", settings=("output", "force"))
    if kind == "devcontainer":
        export_devcontainer(engine, image, path, progress)
    elif path.suffix.lower() == ".sif":
        export_apptainer(engine, image, path, progress)
    else:
        raise InputError(f"{path} does not end in .sif.", "`gpuenv certify` recognises the file by that suffix.")
    return image, path


def export_apptainer(engine: Engine, image: str, path: Path, progress: Progress = SILENT) -> None:
    """Write an image as a .sif file. It needs `apptainer` on this host, but no privileges. The engine may be remote."""
    info = engine.image(image)
    if info.architecture != "amd64":
        raise RefusedError(f"{image} is for {info.architecture}, not amd64.", "Use its linux/amd64 build.")
    write_sif(engine, info, path, JIT_CACHE | NO_USER_SITE | driver_variables(_APPTAINER_DRIVER_FOLDER), progress)


def export_devcontainer(engine: Engine, image: str, path: Path, progress: Progress = SILENT) -> None:
    """Write a devcontainer.json that uses the image. It holds nothing about this host, so it can be shared."""
    info, lock = engine.image(image), lock_if_readable(Project().lock_path)
    variables = {name: value for name, value in JIT_CACHE.items() if name not in info.env}
    if lock and lock.digest == info.labels.get(LOCK_LABEL) and prepare_project(lock, Path.cwd(), progress):
        variables[PROJECT_VARIABLE] = "${containerWorkspaceFolder}"
    settings = {
        "name": _short_name(image),
        "image": image,
        "hostRequirements": {"gpu": "optional"},
        # Debian's login shell would drop the image's PATH.
        "userEnvProbe": "none",
        "runArgs": ["--shm-size=8g"],
        "containerEnv": {"CUDA_CACHE_PATH": _JIT_FOLDER, **variables},
        "mounts": [f"type=volume,source=gpuenv-jit,target={_JIT_FOLDER}"],
    }
    write_text(path, json.dumps(settings, indent=2) + "\n")


def _short_name(image: str) -> str:
    return image.rpartition("/")[2].partition("@")[0]
