"""What a test needs of the machine. A lack skips the test and says why, except in CI, where it fails."""

import os
import shutil

import pytest

from gpuenv.matrix import find_gpu
from gpuenv.system.host_gpus import detect_gpus


def lacking(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must run every test, but {reason}", pytrace=False)
    pytest.skip(reason)


def program(name):
    return (
        shutil.which(name)
        or shutil.which(name, path="/usr/sbin:/sbin")
        or lacking(f"{name} is not installed (`make setup` installs it)")
    )


def has_gpu_like(*gpus):
    """Whether a build for these GPUs must end `certified` here. nvidia-smi says so, not the build under test."""
    present = {gpu.compute_capability for gpu in detect_gpus()}
    return any(find_gpu(gpu).compute_capability in present for gpu in gpus)
