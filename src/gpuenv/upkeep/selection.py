"""The frameworks and builds that a command is about."""

from collections.abc import Sequence
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.matrix import Build, Framework, Matrix
from gpuenv.matrix.addon_builds import ADDON_BUILDS
from gpuenv.matrix.framework import DEFAULT_INDEX
from gpuenv.matrix.gpus import ARM
from gpuenv.resolver.request import read_framework
from gpuenv.resolver.search import Search


def select_frameworks(texts: Sequence[str], matrix: Matrix) -> list[tuple[Framework, str]]:
    """Return each named framework with its range of releases, which may be empty. By default, all that have wheels."""
    if not texts:
        return [(framework, "") for framework in matrix.frameworks() if not framework.image]
    specs = [read_framework(text, matrix) for text in dict.fromkeys(texts)]
    for spec in specs:
        if spec.framework.image:
            raise InputError(
                f"{spec.framework.title} has no wheels to read.", "Edit its rows from upstream's release notes."
            )
    return [(spec.framework, spec.bounds) for spec in specs]


def split_addons(texts: Sequence[str], matrix: Matrix) -> tuple[list[str] | None, list[Requirement]]:
    """Return the texts that name frameworks, and the add-ons that the others name. No text stands for all of both.

    The first is None if only add-ons are named.
    """
    packages = dict.fromkeys(build.package for build in matrix.addon_builds.builds)
    if not texts:
        own = any((folder / ADDON_BUILDS).is_file() for folder in matrix.folders)
        return [], [Requirement(package) for package in packages if own]
    addons: dict[str, Requirement] = {}
    for text in texts:
        with suppress(InvalidRequirement):
            line = Requirement(text)
            line.name = canonicalize_name(line.name)
            addons |= {text: line} if line.name in packages else {}
    return [text for text in texts if text not in addons] or None, list(addons.values())


def in_default_index(framework: Framework) -> list[Build]:
    """Return a framework's builds that are on PyPI."""
    return [build for build in framework.builds if build.index == DEFAULT_INDEX]


def chosen_by_default(framework: Framework, matrix: Matrix) -> set[tuple[str, str]]:
    """Return the version and variant of each build that `resolve` gives some GPU, from any index or PyPI alone."""
    kinds = {(gpu.compute_capability, gpu.traits): gpu for gpu in matrix.gpus.by_name.values() if ARM not in gpu.traits}
    searches = (
        Search(matrix, framework, (gpu,), usual_index_only=only) for gpu in kinds.values() for only in (False, True)
    )
    builds = (search.fitting[0].candidate.build for search in searches if search.fitting)
    return {(build.version, build.variant) for build in builds}


keep_released_names(__name__)
