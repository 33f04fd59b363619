"""Which frameworks and builds a command is about."""

from collections.abc import Sequence

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.matrix import Build, Framework, Matrix
from gpuenv.matrix.framework import DEFAULT_INDEX
from gpuenv.matrix.gpus import ARM
from gpuenv.resolver.request import read_framework
from gpuenv.resolver.search import Search


def asked_for(texts: Sequence[str], matrix: Matrix) -> list[tuple[Framework, str]]:
    """Each framework with the range of its releases, which may be empty. By default, all that have wheels."""
    if not texts:
        return [(framework, "") for framework in matrix.frameworks() if not framework.image]
    asked = [read_framework(text, matrix) for text in dict.fromkeys(texts)]
    for spec in asked:
        if spec.framework.image:
            raise InputError(f"{spec.framework.title} has no wheels to read.", "Edit its rows from its makers' notes.")
    return [(spec.framework, spec.bounds) for spec in asked]


def in_default_index(framework: Framework) -> list[Build]:
    return [build for build in framework.builds if build.index == DEFAULT_INDEX]


def chosen_by_default(framework: Framework, matrix: Matrix) -> set[tuple[str, str]]:
    """The version and variant of each build that `resolve` gives some GPU, from any index or the usual one alone."""
    kinds = {(gpu.compute_capability, gpu.traits): gpu for gpu in matrix.gpus.by_name.values() if ARM not in gpu.traits}
    searches = (
        Search(matrix, framework, (gpu,), usual_index_only=only) for gpu in kinds.values() for only in (False, True)
    )
    builds = (search.fitting[0].candidate.build for search in searches if search.fitting)
    return {(build.version, build.variant) for build in builds}


keep_released_names(__name__)
