"""The smallest move that lets a project's pins run on its GPUs, written down as overrides."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import Requirement

from gpuenv.errors import RefusedError
from gpuenv.lock import Sources
from gpuenv.lock.choose_stack import is_out_of_reach, on_pypi
from gpuenv.lock.context import Context
from gpuenv.lock.model import DROP
from gpuenv.lock.python.conflicts import library_name, pin_of, without_tags
from gpuenv.lock.python.overrides import PYTHON
from gpuenv.matrix import Framework, Matrix
from gpuenv.matrix.versions import minor_of, number, padded
from gpuenv.project.discovery.packages import framework_of
from gpuenv.project.framework_breaks import find_framework_breaks, find_unmet_needs
from gpuenv.project.frameworks import releases_for
from gpuenv.project.inputs import read_inputs
from gpuenv.project.overrides import ANY
from gpuenv.project.project import Project, parse_settings
from gpuenv.project.read_requirements import read_requirements
from gpuenv.resolver import Request, command_for
from gpuenv.resolver.candidates import OLDEST_PYTHON
from gpuenv.resolver.no_solution import no_solution_reason
from gpuenv.resolver.request import read_framework
from gpuenv.resolver.search import Search
from gpuenv.resolver.several_frameworks import best_stack, read_searches
from gpuenv.stack import Stack


@dataclass(frozen=True)
class Override:
    """An entry of `overrides`, with the reason for it."""

    name: str
    value: str
    reason: str


def overrides_to_fit(project: Project, matrix: Matrix, bounded_by_user: Collection[str | None] = ()) -> list[Override]:
    """Return the overrides that the project needs to run on its GPUs. What the user chose is never moved.

    Raises RefusedError where only a release that the code was not written for would fit.
    """
    found: dict[str, Override] = {}
    for step in (_for_supported_python, _for_primary, _for_known_breaks, _for_others, _for_the_stacks_bounds):
        for override in step(with_overrides(project, list(found.values())), matrix):
            if override.name not in (*project.settings.overrides, *bounded_by_user):
                found[override.name] = override
    return list(found.values())


def with_overrides(project: Project, overrides: Sequence[Override]) -> Project:
    """Return the project with these overrides added."""
    entries = project.settings.overrides | {override.name: override.value for override in overrides}
    return replace(project, settings=parse_settings(dict(project.settings) | {"overrides": entries}))


def _lines(project: Project, matrix: Matrix) -> list[Requirement]:
    """Return the requirements and constraints that no override replaces yet."""
    requirements = read_requirements(project, matrix)
    return [
        line
        for line in (*requirements.wanted, *requirements.constraints)
        if line.name not in project.settings.overrides
    ]


def _for_supported_python(project: Project, matrix: Matrix) -> Iterator[Override]:
    for required in read_requirements(project, matrix).requires_python:
        if not (required.minors or project.settings.python) and any(map(required.allows_some, ("2.7", "3.4", "3.5"))):
            yield Override(PYTHON, OLDEST_PYTHON, f"{required}, and gpuenv builds on {OLDEST_PYTHON} and later")


def _for_primary(project: Project, matrix: Matrix) -> Iterator[Override]:
    inputs, settings = read_inputs(project, matrix=matrix), project.settings
    if not inputs.request.framework:
        return
    request, search = inputs.request, read_searches(inputs.request, matrix)[0]
    lines, framework = _lines(project, matrix), search.framework
    chosen = read_framework(settings.framework or framework.name, matrix)
    stack, reason = _reachable(search, request, inputs.sources)
    if stack:
        _refuse_rewrite(search, stack)
        unmet = [
            line for line in lines if framework.has_distribution(line.name) and not _is_met(line, stack, framework)
        ]
        if not unmet:
            return
        is_another_release = any(not releases_for(framework, line).contains(stack.version, True) for line in unmet)
        reason = f"you ask for {settings.framework}" if is_another_release else "the stack provides the GPU build"
        yield from _moved_to(stack, framework, lines, reason, is_another_release, matrix)
        return
    freed = replace(search, built_for=chosen.cuda, pythons=(), python=settings.python)
    if stack := _nearest(freed, search, chosen.bounds, request, inputs.sources):
        _refuse_rewrite(search, stack)
        is_another_release = minor_of(stack.version) != minor_of(_release_asked_for(search) or "")
        yield from _moved_to(stack, framework, lines, reason, is_another_release, matrix)
        if stack.python and stack.python not in (request.pythons or [request.python or stack.python]):
            yield Override(
                PYTHON, stack.python, f"the nearest Python that {stack.package} {stack.version} is built for"
            )


def _reachable(search: Search, request: Request, sources: Sources) -> tuple[Stack | None, str]:
    """Return the stack that locking would take, or else the reason why there is none."""
    if not (stack := search.best()):
        return None, no_solution_reason(search).rstrip(".")
    if not is_out_of_reach(stack, request, Context.of(sources, matrix=search.matrix)):
        return stack, ""
    reason = f"{stack.package} {stack.version} fits only as {stack.variant}, from an index that does not answer"
    return best_stack(on_pypi([search])), reason


def _nearest(freed: Search, asked: Search, bounds: str, request: Request, sources: Sources) -> Stack | None:
    """Return the stack of the nearest release that fits, on the Python nearest to the project's."""
    release, newest = _release_asked_for(asked), max(padded(build.version) for build in asked.framework.builds)
    if not release or padded(release) > newest:
        return None  # A later release than any that is known is no old code.
    search, context = (
        replace(freed, bounds=bounds or freed.framework.workloads_need),
        Context.of(sources, matrix=freed.matrix),
    )
    for attempt in (search, *on_pypi([search])):
        if not (
            trial := min(
                attempt.fitting, key=lambda fit: (fit.doubts, attempt.steps(fit, release), fit.risky), default=None
            )
        ):
            return None
        pythons = attempt.pythons_for(trial.candidate.build)
        wanted = [asked.python] if asked.python else asked.pythons or pythons
        python = min(
            pythons, key=lambda one: min(abs(number(one)[1] - number(other)[-1]) for other in wanted), default=None
        )
        stack = replace(attempt, python=python).stack(trial)
        if not is_out_of_reach(stack, request, context):
            return stack
    return None


def _release_asked_for(search: Search) -> str | None:
    """Return the release that the project would have on a GPU that fits."""
    if search.trials:
        return search.trials[0].candidate.build.version
    return match[0] if (match := re.search(r"\d+(\.\d+)*", search.bounds)) else None


def _refuse_rewrite(search: Search, stack: Stack) -> None:
    framework, release = search.framework, _release_asked_for(search)
    if (first := framework.rewritten_in) and release and padded(release) < padded(first) <= padded(stack.version):
        before = replace(search, bounds=f"<{first}", built_for=None, python=None, pythons=())
        command = command_for(stack, search.matrix, command="gpuenv init")
        raise RefusedError(
            f"The project is for {framework.title} {release}, and no release before {first} fits your GPUs. "
            f"{no_solution_reason(before)} Code for those releases does not run on {first} or later unchanged.",
            f"Use an older GPU. Or, if you will port the code:\n  {command}",
        )


def _is_met(line: Requirement, stack: Stack, framework: Framework) -> bool:
    is_gpu_build = not (line.url or line.name.endswith("-cpu") or "+cpu" in str(line.specifier))
    return is_gpu_build and releases_for(framework, line).contains(stack.version, True)


def _moved_to(
    stack: Stack,
    framework: Framework,
    lines: Sequence[Requirement],
    reason: str,
    is_another_release: bool,
    matrix: Matrix,
) -> Iterator[Override]:
    """Yield the overrides that put the stack's build in place of the project's, and lift the pins that follow that."""
    follows = f"follows {stack.package}"
    names = dict.fromkeys(line.name for line in lines if framework.has_distribution(line.name)) or [stack.package]
    for position, name in enumerate(names):
        value = stack.version if name == stack.package else f"{stack.package}=={stack.version}"
        yield Override(name, value, follows if position else reason)
    for line in (line for line in lines if line.specifier or line.url):
        companion = matrix.companions.get(line.name)
        if (companion and framework.has_distribution(companion.follows)) or (
            is_another_release and line.name in framework.moves_with
        ):
            yield Override(line.name, ANY, follows)


def _for_known_breaks(project: Project, matrix: Matrix) -> Iterator[Override]:
    """Take an earlier framework for a package that is too old for it or, where none fits, a later package."""
    inputs = read_inputs(project, matrix=matrix)
    if not inputs.request.framework:
        return
    search, lines = read_searches(inputs.request, matrix)[0], _lines(project, matrix)
    if not (stack := _reachable(search, inputs.request, inputs.sources)[0]):
        return
    if stack.package in project.settings.overrides:  # The pins were chosen for another release.
        for needs, reason in find_unmet_needs(lines, stack, matrix.known_breaks):
            yield Override(needs.name, str(needs.specifier), reason)
    for found in find_framework_breaks(lines, stack, matrix.known_breaks):
        held = replace(search, bounds=f"{search.bounds},{found.framework_bounds}".lstrip(","))
        if earlier := _reachable(held, inputs.request, inputs.sources)[0]:
            search = held
            yield Override(earlier.package, earlier.version, found.reason)
        elif found.first_fixed:
            yield Override(found.package, found.first_fixed, found.reason)


def _for_others(project: Project, matrix: Matrix) -> Iterator[Override]:
    """Move each further framework to its CPU build if it cannot share the GPU, or if the project names that too."""
    inputs = read_inputs(project, matrix=matrix)
    if not (request := inputs.request).alongside:
        return
    sharing, *others = read_searches(request, matrix)
    searches = [sharing]
    for other in others if sharing.fitting else ():
        release = _release_asked_for(other)
        stack = best_stack([*searches, other])
        if stack and is_out_of_reach(stack, request, Context.of(inputs.sources, matrix=matrix)):
            stack = best_stack(on_pypi([*searches, other]))
        is_near = (
            stack
            and release
            and f"=={minor_of(release)}."
            in " ".join(text for text in stack.recipe.pip if other.framework.has_distribution(Requirement(text).name))
        )
        lines = [line for line in _lines(project, matrix) if other.framework.has_distribution(line.name)]
        cpu_package = release and other.framework.cpu_package(release)
        names_both = any(line.name == cpu_package for line in lines) and str(cpu_package).endswith("-cpu")
        if not cpu_package or (is_near and not names_both):
            searches.append(other)
            continue
        reason = f"{other.framework.title} {release} cannot share the GPU with {sharing.framework.title}"
        reason = f"the project also asks for {cpu_package}, which has the same files" if names_both else reason
        for line in (line for line in lines if not (names_both and line.name == cpu_package)):
            yield Override(line.name, f"{cpu_package}{without_tags(line.specifier)}", reason)


def _for_the_stacks_bounds(project: Project, matrix: Matrix) -> Iterator[Override]:
    """Lift the pins that the stack is known to refuse: those on its NVIDIA libraries, and those past its bounds."""
    request = read_inputs(project, matrix=matrix).request
    if not (request.framework and (stack := best_stack(read_searches(request, matrix)))):
        return
    framework = matrix.find_framework(stack.framework)
    of_recipe = {line.name: line for line in map(Requirement, (*stack.recipe.pip, *stack.recipe.constraints))}
    pins = (pin for known in matrix.library_sets for pin in (*known.pip.values(), *known.cudnn.values()))
    libraries = {library_name(re.split(r"[= ]", pin)[0]) for pin in pins}
    # A framework that pins its own libraries had those that the project names, unless it has moved.
    has_the_same = framework.libraries == "own" and not any(map(framework.has_distribution, project.settings.overrides))
    for line in _lines(project, matrix):
        bound = of_recipe.get(line.name)
        fits = bound and bound.specifier and not (bound.specifier & line.specifier).is_unsatisfiable()
        if line.name.startswith("nvidia-") and library_name(line.name) in libraries:
            if (
                line.specifier
                and not fits
                and (not has_the_same or line.name in matrix.build_tools.left_open_by_frameworks)
            ):
                yield Override(line.name, DROP, "the stack provides NVIDIA's libraries")
        elif bound and bound.specifier and not fits and pin_of(line.specifier) and not framework_of(line.name, matrix):
            yield Override(line.name, ANY, f"{stack.package} {stack.version} works only with {bound}")
