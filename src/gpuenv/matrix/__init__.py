"""What is known of GPUs, CUDA and frameworks: the files of matrices/ as typed values."""

from gpuenv._compat import keep_released_names
from gpuenv.matrix.cuda import Architecture, Driver
from gpuenv.matrix.framework import Build, Framework
from gpuenv.matrix.gpu_targets import code_support, ptx_serves, sass_serves
from gpuenv.matrix.gpus import Gpu
from gpuenv.matrix.loader import Matrix, builtin

__all__ = [
    "Architecture",
    "Build",
    "Driver",
    "Framework",
    "Gpu",
    "Matrix",
    "architecture",
    "builtin",
    "code_support",
    "find_framework",
    "find_gpu",
    "frameworks",
    "lowest_driver",
    "parse_driver",
    "ptx_serves",
    "sass_serves",
]


def find_gpu(text: str) -> Gpu:
    """Find a GPU by its name as people spell it, a capability (8.6, sm_86) or a cloud instance.

    Raise InputError if the text is unknown or ambiguous.
    """
    return builtin().gpus.find(text)


def frameworks() -> tuple[Framework, ...]:
    """Return all known frameworks, in order of name."""
    return builtin().frameworks()


def find_framework(name: str) -> Framework:
    """Find a framework by its name, an alias or a distribution's name. Raise InputError if there is none."""
    return builtin().find_framework(name)


def architecture(capability: str) -> Architecture:
    """Return the CUDA, cuDNN and driver limits of a compute capability. Raise InputError if it is unknown."""
    return builtin().platform.architecture(capability)


def lowest_driver(cuda: str, *, ptx: bool = False, windows: bool = False) -> str:
    """Return the first driver that runs this CUDA's machine code or, with `ptx`, that compiles its PTX."""
    return builtin().platform.lowest_driver(cuda, ptx=ptx, windows=windows)


def parse_driver(text: str) -> Driver:
    """Parse a Linux or Windows driver version, to compare with `.reaches(floor)`. Raise InputError if it is none."""
    return builtin().platform.parse_driver(text)


keep_released_names(__name__)
