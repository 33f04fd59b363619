"""Locking the nvcc and the C++ compiler that compile the project's CUDA extensions."""

from fnmatch import fnmatchcase

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.context import Context
from gpuenv.lock.model import Lock, Toolchain
from gpuenv.lock.system_packages.conda import nvcc_files
from gpuenv.lock.system_packages.in_base import InBase
from gpuenv.matrix.toolchains import NvccRelease
from gpuenv.matrix.versions import minor_of


def with_toolchain(lock: Lock, base: InBase, context: Context) -> Lock:
    """Return the lock with a toolchain if it has CUDA builds. One that it has already is kept.

    Where none can be had, a package that is of no use without its GPU code is refused. Others are built without it.
    """
    if not lock.cuda_builds:
        return lock.model_copy(update={"toolchain": None})
    if lock.toolchain:
        return lock
    cuda, names = minor_of(lock.stack.cuda), ", ".join(lock.cuda_builds)
    release = context.matrix.toolchains.nvcc_for(cuda)
    if release and not context.sources.offline:
        with context.progress.step(f"Lock nvcc {release.cuda}"):
            files = release.debs or _from_conda_forge(release, lock, context)
        toolchain = Toolchain(cuda=release.cuda, compiler=release.compiler, files=files)
    elif base.has_nvcc:
        toolchain = Toolchain()
    else:
        reason = "nvcc cannot be locked offline" if release else f"gpuenv has no nvcc for CUDA {cuda}"
        return _without_cuda(lock, reason, context)
    nvcc = f"nvcc {toolchain.cuda} and {toolchain.compiler}" if toolchain.cuda else "the base image's nvcc"
    context.progress.note(f"The CUDA code of {names} will be compiled with {nvcc}, for the named GPUs alone.")
    return lock.model_copy(update={"toolchain": toolchain})


def _from_conda_forge(release: NvccRelease, lock: Lock, context: Context) -> tuple[LockedFile, ...]:
    table = context.matrix.toolchains
    has_headers = any(fnmatchcase(file.name, table.headers_wheel) for file in lock.pip)
    files = nvcc_files(release.cuda, lock, context, () if has_headers else table.headers)
    # Some builds link to the driver, whose interface only grows, so one release of its stubs serves every CUDA.
    names = {file.name for file in files}
    return (*files, *(stub for stub in context.matrix.build_tools.stubs if stub.name not in names))


def _without_cuda(lock: Lock, reason: str, context: Context) -> Lock:
    hint = "Name one of NVIDIA's devel images as the base, or give a folder with a wheel."
    for file in (file for file in lock.pip if file.name in lock.cuda_builds):
        if (addon := context.matrix.addons.find(file.name)) and addon.must_hold_kernels(file.version):
            message = f"{file.name} {file.version} has no wheel, so its CUDA code must be compiled, but {reason}."
            raise RefusedError(message, hint, settings=("base_image", "find_links"))
    names = ", ".join(lock.cuda_builds)
    context.progress.note(f"The CUDA code of {names} will not be compiled, since {reason}. {hint}")
    return lock.model_copy(update={"cuda_builds": {}})
