"""Refusing an add-on that cannot run on the stack's GPUs, before hours go into compiling it."""

from gpuenv.errors import RefusedError
from gpuenv.lock.model import Additions, Lock
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import number


def check_addons(lock: Lock, additions: Additions, matrix: Matrix) -> None:
    """Raise RefusedError if one of the lock's packages needs a newer GPU, unless the project excuses it."""
    for file in lock.pip:
        addon = None if additions.excuses(file.name) else matrix.addons.find(file.name)
        if not (addon and (floor := addon.oldest_gpu(file.version))):
            continue
        if gpu := next((gpu for gpu in lock.stack.gpus if number(gpu.compute_capability) < number(floor)), None):
            raise RefusedError(
                f"{file.name} {file.version} needs compute capability {floor}, "
                f"and the {gpu.name} has {gpu.compute_capability}.",
                f"{addon.instead} To leave it out, write `{file.name}: drop` under `overrides`.",
            )
