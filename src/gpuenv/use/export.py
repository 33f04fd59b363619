"""An image in the form that another tool takes: Apptainer's file, or a dev container's settings."""

import json
from pathlib import Path

from gpuenv.engine import Engine
from gpuenv.engine.apptainer import write_sif
from gpuenv.engine.container import driver_variables
from gpuenv.errors import RefusedError
from gpuenv.progress import SILENT, Progress
from gpuenv.system.files import write_text
from gpuenv.use.run_command import JIT_CACHE, ONLY_THE_IMAGES_PACKAGES

_JIT_FOLDER = "/var/cache/gpuenv-jit"
_APPTAINERS_DRIVER = "/.singularity.d/libs"


def export_apptainer(engine: Engine, image: str, path: Path, progress: Progress = SILENT) -> None:
    """Needs the `apptainer` program on this host, and no privilege. The engine may be elsewhere."""
    info = engine.image(image)
    if info.architecture != "amd64":
        raise RefusedError(f"{image} is for {info.architecture}, not amd64.", "Use its linux/amd64 build.")
    write_sif(engine, info, path, JIT_CACHE | ONLY_THE_IMAGES_PACKAGES | driver_variables(_APPTAINERS_DRIVER), progress)


def export_devcontainer(engine: Engine, image: str, path: Path) -> None:
    """It holds nothing of this host, so that it can be shared."""
    own = engine.image(image).env
    jit_cache = {name: value for name, value in JIT_CACHE.items() if name not in own}
    settings = {
        "name": image.rpartition("/")[2].partition("@")[0],
        "image": image,
        "hostRequirements": {"gpu": "optional"},
        # A login shell of Debian's would drop the image's PATH.
        "userEnvProbe": "none",
        "runArgs": ["--shm-size=8g"],
        "containerEnv": {"CUDA_CACHE_PATH": _JIT_FOLDER, **jit_cache},
        "mounts": [f"type=volume,source=gpuenv-jit,target={_JIT_FOLDER}"],
    }
    write_text(path, json.dumps(settings, indent=2) + "\n")
