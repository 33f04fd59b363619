"""The verdict on a whole environment: its framework's stack, and the packages beside that."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from gpuenv.errors import InputError
from gpuenv.matrix import Matrix
from gpuenv.resolver.assess import Assessment, StackFacts, Verdict, assess
from gpuenv.resolver.installed import Environment
from gpuenv.resolver.request import FrameworkSpec, read_framework, read_version

_OTHER_BUILD = re.compile(r"\+(?!cu|cpu)")


def with_environment(facts: StackFacts, environment: Environment | None) -> StackFacts:
    """Fill in what the options leave open from an environment's folder."""
    if not environment:
        return facts
    return replace(
        facts,
        packages={**environment.packages, **{name: pin for name, pin in facts.packages.items() if pin}},
        python=facts.python or environment.python,
        installer=environment.installer,
        environment=environment,
    )


def with_stack_from_packages(facts: StackFacts, matrix: Matrix) -> StackFacts:
    """Fill in the framework's release, CUDA and cuDNN from the packages that hold them."""
    if not facts.packages:
        return facts
    wanted = facts.wanted if facts.wanted and facts.wanted.bounds else _framework_in(facts, matrix) or facts.wanted
    libraries = matrix.addons.libraries
    return replace(
        facts,
        wanted=wanted,
        cuda=facts.cuda or _version_among("cuda", libraries.get("cuda", ()), facts.packages),
        cudnn=facts.cudnn or _version_among("cudnn", libraries.get("cudnn", ()), facts.packages),
    )


def assess_all(facts: StackFacts, matrix: Matrix) -> tuple[Assessment, Assessment]:
    """Return the assessment of the framework's stack, and that of the whole environment."""
    stack = assess(facts, matrix)
    if not facts.packages:
        return stack, stack
    from gpuenv.resolver.package_faults import package_faults

    faults = package_faults(facts, stack.reading, matrix)
    if not faults:
        # An add-on that needs no framework is judged by its row alone.
        is_judged = (
            not facts.wanted
            and facts.gpus
            and not stack.objections
            and any(map(matrix.addon_builds.of, facts.packages))
        )
        return stack, replace(stack, verdict="ok", question=None) if is_judged and any(
            facts.packages.values()
        ) else stack
    certain = [one for one in stack.objections if stack.faulty or one.severity == "note"]
    objections = sorted([*certain, *faults], key=lambda one: ("broken", "risky", "note").index(one.severity))
    verdict: Verdict = "broken" if objections[0].severity == "broken" else "risky"
    return stack, replace(
        stack, verdict=verdict, objections=objections, question=stack.question if stack.faulty else None
    )


def _framework_in(facts: StackFacts, matrix: Matrix) -> FrameworkSpec | None:
    """Return the installed framework that is likeliest to use the GPU, or the release of the one that is named."""
    frameworks = [facts.wanted.framework] if facts.wanted else matrix.frameworks()
    for framework in sorted(frameworks, key=lambda one: one.rank_as_primary(facts.packages)):
        # tensorflow-gpu and cupy-cuda12x say more than a plain name beside them.
        for name in sorted(filter(framework.has_distribution, facts.packages), key=len, reverse=True):
            is_cpu_dependency = not facts.wanted and framework.rank_as_primary(facts.packages)[0]
            # NVIDIA's, AMD's and people's own builds have other code than the release of the same number.
            if _OTHER_BUILD.search(facts.packages[name]):
                return FrameworkSpec(framework)
            with suppress(InputError):
                if facts.packages[name] and not is_cpu_dependency:
                    return read_framework(f"{name}=={facts.packages[name]}", matrix)
    return None


def _version_among(option: str, names: tuple[str, ...], packages: Mapping[str, str]) -> str | None:
    """Return the version of the first of these packages, unless another is of another major version."""
    versions = list(filter(None, map(packages.get, names)))
    if len({version.partition(".")[0] for version in versions}) == 1:
        with suppress(InputError):
            return read_version(option, versions[0])
    return None
