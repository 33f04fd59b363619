"""Checks of this host for what a GPU container needs, with a remedy for each problem."""

import platform
import shutil
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from importlib.metadata import distributions
from pathlib import Path
from typing import Literal

from packaging.utils import canonicalize_name

from gpuenv.certify.gpu_probe import NoFittingGpuError, find_gpus
from gpuenv.engine import Engine, NoEngineError
from gpuenv.engine.gpu_access import gpu_access_methods
from gpuenv.engine.min_versions import require_recent
from gpuenv.errors import HostError, InputError
from gpuenv.image_layout import STACK_LABEL
from gpuenv.matrix import frameworks
from gpuenv.model import Model
from gpuenv.pipeline import engine_if_any
from gpuenv.resolver import Request, check
from gpuenv.resolver.build_command import command_line
from gpuenv.system.host_gpus import HostGpu, detect_gpus, has_windows_driver
from gpuenv.system.paths import cache_dir, nearest_existing
from gpuenv.text import format_size

# The downloads of the largest stack, and its image beside the engine's copy of those downloads.
_CACHE_BYTES = 5_000_000_000
_ENGINE_BYTES = 15_000_000_000
_CUDA_WHEELS, _CUDNN_WHEELS = "nvidia-cuda-runtime*", "nvidia-cudnn-cu*"


class Observation(Model):
    """The result of one check of the host."""

    topic: str
    """What was checked."""
    state: Literal["ok", "note", "problem"]
    """A `problem` needs fixing, and a `note` is only worth knowing."""
    message: str
    """What was found."""
    remedy: str | None = None
    """What to do about it."""


def examine_this_host() -> tuple[Observation, ...]:
    """Connect to the engine if one answers, and examine this host as `examine_host` does."""
    with engine_if_any() as engine:
        return examine_host(engine)


def examine_host(engine: Engine | NoEngineError) -> tuple[Observation, ...]:
    """Check the engine, the GPUs, the driver, the free disk space, and the frameworks in this Python."""
    gpus = detect_gpus()
    observations = [_check_engine(engine), *_check_gpus(gpus)]
    disks = {"Disk for the cache": (cache_dir(), _CACHE_BYTES, "set GPUENV_CACHE_DIR to a larger disk")}
    if isinstance(engine, Engine):
        observations += _check_gpu_access(engine, gpus)
        if store := engine.local_store():
            disks["Disk for images"] = (store, _ENGINE_BYTES, f"see `{engine.name} system df`")
    observations += [_check_disk(topic, *disk) for topic, disk in disks.items()]
    return (
        *observations,
        *installed_frameworks({package.name: package.version for package in distributions() if package.name}, gpus),
    )


def _problem(topic: str, error: HostError) -> Observation:
    return Observation(topic=topic, state="problem", message=" ".join(error.message.split()), remedy=error.hint)


def _check_engine(engine: Engine | NoEngineError) -> Observation:
    if isinstance(engine, NoEngineError):
        return _problem("Engine", engine)
    try:
        require_recent(engine.name, engine.version)
        program = " ".join(engine.cli.program)
    except HostError as error:
        return _problem("Engine", error)
    where = "on this host" if engine.is_local else "on another host"
    message, drawback = f"{engine.name} {engine.version} {where}, through {program}", engine.cli.drawback
    return Observation(topic="Engine", state="note" if drawback else "ok", message=message, remedy=drawback)


def _check_gpus(gpus: Sequence[HostGpu]) -> Iterator[Observation]:
    for gpu in gpus:
        capability = f" ({gpu.compute_capability})" if gpu.compute_capability else ""
        yield Observation(topic="GPU", state="ok", message=gpu.name + capability)
    if gpus:
        yield Observation(topic="Driver", state="ok", message=gpus[0].driver)
    elif shutil.which("nvidia-smi"):
        remedy = "Run nvidia-smi to see why. After a driver update, a reboot usually fixes it."
        yield Observation(topic="GPU", state="problem", message="nvidia-smi lists no GPU", remedy=remedy)
    else:
        message = "no NVIDIA driver is installed, so images are rehearsed here but not certified"
        remedy = "If this host has a GPU, install its driver. Else certify on one that has: DOCKER_HOST=ssh://user@host"
        yield Observation(topic="GPU", state="note", message=message, remedy=remedy)


def _check_gpu_access(engine: Engine, gpus: Sequence[HostGpu]) -> Iterator[Observation]:
    topic, methods = "GPU in a container", list(gpu_access_methods(engine))
    if not methods:
        return
    image = next(iter(engine.images_labelled(STACK_LABEL)), None)
    if not image:
        names = "; ".join(method.name for method in methods)
        message = f"not tested, since there is no image to test with. The methods to try are: {names}"
        yield Observation(topic=topic, state="note", message=message, remedy="Build any image, then ask again.")
        return
    try:
        host = find_gpus(engine, image, "python3", methods)
        for gpu in host.gpus:
            gpu.require_free()
    except HostError as error:
        expected = isinstance(error, NoFittingGpuError) and not gpus
        yield _problem(topic, error).model_copy(update={"state": "note" if expected else "problem"})
    else:
        names = ", ".join(gpu.name for gpu in host.gpus)
        yield Observation(topic=topic, state="ok", message=f"{names}, through {host.access.name}")


def _check_disk(topic: str, folder: Path, needed: int, alternative: str) -> Observation:
    free = shutil.disk_usage(nearest_existing(folder)).free
    message = f"{format_size(free)} free in {folder}"
    if free >= needed:
        return Observation(topic=topic, state="ok", message=message)
    remedy = f"A build takes up to {format_size(needed)} there. Free some space, or {alternative}."
    return Observation(topic=topic, state="problem", message=message, remedy=remedy)


def installed_frameworks(installed: dict[str, str], gpus: Sequence[HostGpu]) -> Iterator[Observation]:
    """Check each framework among these distributions and versions. None is imported: a broken one may crash."""
    versions = {str(canonicalize_name(name)): version for name, version in installed.items()}

    def matching(*patterns: str) -> list[str]:
        return sorted(name for name in versions if any(fnmatchcase(name, pattern) for pattern in patterns))

    cuda, cudnn = (next(map(versions.get, matching(wheels)), None) for wheels in (_CUDA_WHEELS, _CUDNN_WHEELS))
    # The longest name says the most, as jax-cuda12-plugin does beside jax.
    names = [max(matches, key=len) for framework in frameworks() if (matches := matching(*framework.distributions))]
    for name in names:
        request = Request(
            framework=f"{name}=={versions[name]}",
            gpus=tuple(dict.fromkeys(gpu.compute_capability or gpu.name for gpu in gpus)),
            driver=gpus[0].driver if gpus else None,
            driver_system="windows" if has_windows_driver() else "linux",
            cuda=cuda and ".".join(cuda.split(".")[:2]),
            cudnn=cudnn,
            python=platform.python_version(),
        )
        yield _check_framework(f"{name} {versions[name]}", request)
    if not names:
        yield Observation(topic="Frameworks", state="note", message="none is installed in the Python that runs gpuenv")


def _check_framework(topic: str, request: Request) -> Observation:
    try:
        judgement = check(request)
    except InputError as error:
        return Observation(topic=topic, state="note", message=error.message, remedy=error.hint)
    if judgement.verdict == "ok":
        return Observation(topic=topic, state="ok", message="no known problem")
    if judgement.verdict == "unknown":
        remedy = f"{judgement.question} Give that to `{command_line('gpuenv check', request)}`."
        return Observation(topic=topic, state="note", message="too few facts to tell", remedy=remedy)
    message = f"{judgement.verdict}: {' '.join(finding.message for finding in judgement.findings)}"
    return Observation(
        topic=topic, state="problem", message=message, remedy=judgement.command or "See `gpuenv list stacks`."
    )
