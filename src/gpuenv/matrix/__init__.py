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
    """By a card's name as people spell it, a capability (8.6, sm_86) or a cloud instance. Raises InputError."""
    return builtin().gpus.find(text)


def frameworks() -> tuple[Framework, ...]:
    return builtin().frameworks()


def find_framework(name: str) -> Framework:
    """By its name, an alias or a distribution's name. Raises InputError."""
    return builtin().find_framework(name)


def architecture(capability: str) -> Architecture:
    """The CUDA, cuDNN and driver floors and ceilings of a compute capability. Raises InputError."""
    return builtin().platform.architecture(capability)


def lowest_driver(cuda: str, *, ptx: bool = False, windows: bool = False) -> str:
    """The first driver that runs this CUDA's machine code or, with `ptx`, that compiles its PTX."""
    return builtin().platform.lowest_driver(cuda, ptx=ptx, windows=windows)


def parse_driver(text: str) -> Driver:
    """A Linux or Windows driver number, to compare with `.reaches(floor)`. Raises InputError."""
    return builtin().platform.parse_driver(text)


keep_released_names(__name__)
