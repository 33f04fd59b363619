"""A reader for each key of a file that says something about the stack. Each raises InputError."""

from collections.abc import Callable
from functools import partial

from gpuenv.matrix import builtin, parse_driver
from gpuenv.resolver.auto_gpu import named_gpus
from gpuenv.resolver.request import read_framework, read_version

STACK_READERS: dict[str, Callable[[str], object]] = {
    "framework": lambda text: read_framework(text, builtin()),
    "gpus": lambda text: [builtin().gpus.read(name) for name in named_gpus([text])],
    "driver": parse_driver,
    **{option: partial(read_version, option) for option in ("cuda", "cudnn", "python")},
}
