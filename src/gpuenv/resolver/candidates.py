"""Every way to install a framework: each build, with each set of NVIDIA's libraries that it can load."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from gpuenv.matrix import Build, Framework, Matrix
from gpuenv.matrix.cuda import LibrarySet
from gpuenv.matrix.framework import DEFAULT_INDEX, TORCH_INDEX
from gpuenv.matrix.versions import number, padded, within

OLDEST_PYTHON = "3.6"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A build with the CUDA and cuDNN that it would be installed with."""

    build: Build
    cuda: str
    cudnn: str | None
    libraries: LibrarySet | None = None
    obstacle: str | None = None
    """Why gpuenv cannot install it on any GPU."""


@lru_cache(maxsize=256)
def candidates(name: str, matrix: Matrix) -> tuple[Candidate, ...]:
    """Return a framework's candidates: the newest release first, then the newest CUDA, then PyPI's.

    Searches share them by identity.
    """
    framework = matrix.find_framework(name)
    options = [candidate for build in framework.builds for candidate in _candidates_of(framework, build, matrix)]
    return tuple(sorted(options, key=_preference, reverse=True))


def _preference(candidate: Candidate) -> tuple[object, ...]:
    build = candidate.build
    return padded(build.version), padded(candidate.cuda), padded(build.cuda), build.index == DEFAULT_INDEX


def _candidates_of(framework: Framework, build: Build, matrix: Matrix) -> Iterator[Candidate]:
    obstacle = _obstacle(framework, build)
    if obstacle or framework.supply(build) != "set":
        yield Candidate(build, build.cuda, build.cudnn, obstacle=obstacle)
        return
    installable = [
        Candidate(build, libraries.cuda, cudnn, libraries)
        for libraries in _library_sets(framework, build, matrix)
        for cudnn in (libraries.cudnn_within(build.cudnn_range) if build.cudnn_range else [build.cudnn])
    ]
    needs = f"CUDA {build.cuda}" + (f" with cuDNN {build.cudnn}" if build.cudnn else "")
    yield from installable or [
        Candidate(build, build.cuda, build.cudnn, obstacle=f"No package of {needs} is available.")
    ]


def _library_sets(framework: Framework, build: Build, matrix: Matrix) -> list[LibrarySet]:
    for releases, names in framework.library_sets.items():
        if within(build.version, releases):
            return [
                library_set
                for library_set in matrix.library_sets
                if library_set.name in names and within(library_set.cuda, build.cuda_range)
            ]
    return [
        library_set
        for library_set in matrix.library_sets
        if within(library_set.cuda, build.cuda_range) and number(library_set.cuda) >= number(build.cuda)
    ]


def _obstacle(framework: Framework, build: Build) -> str | None:
    if build.unverified:
        return f"It is not confirmed that the {framework.title} project published {framework.distribution(build)}."
    if build.index not in (DEFAULT_INDEX, TORCH_INDEX):
        return f"It is only in {build.index}, from which gpuenv does not install."
    if not framework.image and not build.python:
        return "Which Python to install it on is not known."
    if build.python and not within(build.python, f">={OLDEST_PYTHON}"):
        return f"It has no wheel for Python {OLDEST_PYTHON} or later."
    if build.sass is None:
        return "Which GPUs it has code for is not known."
    if framework.supply(build) == "own" and not build.cudnn and not framework.image:
        return "Which cuDNN it brings is not known."
    return None
