"""Readers for the keys of a project or fleet file that describe the stack."""

from collections.abc import Callable
from functools import partial

from gpuenv.matrix import Matrix, builtin
from gpuenv.resolver.auto_gpu import named_gpus
from gpuenv.resolver.request import read_framework, read_version


def stack_readers(matrix: Matrix | None = None) -> dict[str, Callable[[str], object]]:
    """Return a reader for each key. A reader raises InputError for a value that it cannot read."""
    return {
        "framework": lambda text: read_framework(text, matrix or builtin()),
        "gpus": lambda text: [(matrix or builtin()).gpus.read(name) for name in named_gpus([text])],
        "driver": lambda text: (matrix or builtin()).platform.parse_driver(text),
        **{name: partial(read_version, name) for name in ("cuda", "cudnn", "python")},
    }
