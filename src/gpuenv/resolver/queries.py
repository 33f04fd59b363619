"""Searching the matrices' GPUs and builds."""

from gpuenv.errors import InputError
from gpuenv.matrix import Build, Gpu, Matrix, builtin
from gpuenv.matrix.versions import within
from gpuenv.resolver.request import read_framework


def list_gpus(text: str = "", matrix: Matrix | None = None) -> list[Gpu]:
    """Return the GPUs with `text` in their name, capability or architecture. Raises InputError if there are none."""
    matrix = matrix or builtin()

    def matches(gpu: Gpu) -> bool:
        fields = gpu.name, gpu.compute_capability, matrix.platform.architecture(gpu.compute_capability).name
        return any(_folded(text) in _folded(field) for field in fields)

    if not (gpus := list(filter(matches, matrix.gpus.by_name.values()))):
        raise InputError(f"No GPU has '{text}' in its name.", "`gpuenv list gpus` shows them all.")
    return gpus


def list_builds(framework: str, matrix: Matrix | None = None) -> list[Build]:
    """Return the builds of a framework, such as 'pytorch>=2.8'. Raises InputError if there are none."""
    spec = read_framework(framework, matrix or builtin())
    if not (builds := [build for build in spec.framework.builds if within(build.version, spec.bounds)]):
        hint = f"Try {spec.framework.name} without versions."
        raise InputError(f"No known release is {framework}.", hint, settings=("framework",))
    return builds


def _folded(text: str) -> str:
    return text.lower().replace(" ", "")
