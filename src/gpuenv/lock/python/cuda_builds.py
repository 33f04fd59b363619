"""Deciding which packages with no wheel compile CUDA code, and how each is made to."""

import re
from fnmatch import filter as matching

from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.model import Additions, CudaBuild, Lock
from gpuenv.lock.python.archive_metadata import read_archive_files
from gpuenv.matrix import Matrix
from gpuenv.matrix.toolchains import FrameworkHeaders, PackageBuild

_BUILDS_CUDA = {
    "setup.py": re.compile(r"CUDAExtension|\bnvcc\b"),
    "CMakeLists.txt": re.compile(r"^\s*(?i:project)\s*\([^)]*\bCUDA\b", re.MULTILINE),
}


def plan_cuda_build(archive: LockedFile, lock: Lock, matrix: Matrix) -> CudaBuild | None:
    """Return how to compile a cached source archive's CUDA code, or None if its build compiles none."""
    table, asked = matrix.toolchains, (lock.additions or Additions()).build_env
    files, _ = read_archive_files(archive)
    if asked.get("CUDA_HOME") == "" or not any(path.endswith(".cu") for path in files):
        return None
    listed, addon = table.packages.get(archive.name), matrix.addons.find(archive.name)
    if listed and listed.only_if:
        compiles = bool(matching(asked, listed.only_if))
    elif listed and addon and addon.kernels == "compiled":
        compiles = addon.must_hold_kernels(archive.version)
    else:
        compiles = bool(listed) or any(pattern.search(files.get(name, "")) for name, pattern in _BUILDS_CUDA.items())
    if not compiles:
        return None
    listed = listed or PackageBuild()
    return CudaBuild(
        env=table.env | listed.env,
        gigabytes_per_job=listed.gigabytes_per_job or table.gigabytes_per_job,
        cxx_standard=max((row.cxx_standard for row in _headers(lock, matrix)), default=0),
    )


def cuda_builders(lock: Lock, matrix: Matrix) -> list[str]:
    """Return the build requirements that every CUDA extension has on this stack, whatever it declares."""
    return [*matrix.toolchains.builders, *(text for row in _headers(lock, matrix) for text in row.builders)]


def _headers(lock: Lock, matrix: Matrix) -> list[FrameworkHeaders]:
    return matrix.toolchains.headers_of(lock.stack.framework, lock.stack.version)
