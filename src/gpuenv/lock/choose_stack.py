"""Choosing the stack that a project's own packages allow: its frameworks, their releases and its Python."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from gpuenv.errors import RefusedError
from gpuenv.lock.choose_for_addons import AddonsOfSolution, framework_for_addons
from gpuenv.lock.context import Context
from gpuenv.lock.python.asked_for import cutoff_after
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.solve import framework_index_answers
from gpuenv.lock.python.trial_solve import TrialSolution, TrialSolver
from gpuenv.lock.python.uv_output import NoSolutionError
from gpuenv.matrix import Framework, Matrix
from gpuenv.matrix.versions import latest_patch, minor_of, minors_between, number, padded
from gpuenv.resolver import Request
from gpuenv.resolver.candidates import OLDEST_PYTHON
from gpuenv.resolver.request import read_version
from gpuenv.resolver.search import Search, python_of_the_day, read_search
from gpuenv.resolver.several_frameworks import best_stack, frameworks_in, raise_no_stack, read_searches
from gpuenv.stack import Stack
from gpuenv.text import some_of

_Searches = tuple[Search, ...]


@dataclass(frozen=True)
class StackChoice:
    """A stack, with the date as of which the packages chose it."""

    stack: Stack
    released_before: date | None = None
    notes: tuple[str, ...] = ()
    is_solved: bool = False
    """Whether a trial solve of the packages succeeded."""


def choose_for_packages(request: Request, solver: TrialSolver | None, context: Context) -> StackChoice:
    """Return the best stack that the packages allow, their newest releases first. With no `solver`, there are none.

    If the request names no framework, it is the one that the packages need.
    """
    if solver and request.gpus and not request.framework:
        request = _with_needed_framework(request, solver, context)
    searches = read_searches(request, context.matrix)
    choice = _allowed_by_packages(searches, request, solver)
    if is_out_of_reach(choice.stack, request, context):
        choice = _from_pypi(choice, searches, request, solver)
    for note in choice.notes:
        context.progress.note(note)
    return choice


def needs_another_stack(locked: Stack, request: Request, solver: TrialSolver) -> bool:
    """Tell whether packages that are added to a lock need another framework, release of one, or CUDA."""
    if not locked.python:
        return False
    matrix = solver.context.matrix
    searches = read_searches(request.model_copy(update={"framework": request.framework or locked.framework}), matrix)
    on_its_python = [replace(search, python=locked.python) for search in searches]
    if not all(search.fitting for search in on_its_python):
        return False  # Other matrices chose it.
    cutoff = cutoff_after(request.as_of) if request.as_of else locked.recipe.released_before
    try:
        versions = solver.solve(locked.python, cutoff, on_its_python).versions
    except RefusedError:
        return True
    needed = (
        _needed_framework(versions, matrix) if searches[0].framework.is_cuda_alone and not request.framework else None
    )
    if (needed and not needed.is_cuda_alone) or AddonsOfSolution(versions, solver.additions, matrix).need_another_cuda(
        locked
    ):
        return True
    return any(
        name in versions and minor_of(versions[name]) != minor_of(release)
        for framework, release in frameworks_in(locked, matrix)
        for name in framework.distributions
    )


def is_out_of_reach(stack: Stack, request: Request, context: Context) -> bool:
    """Tell whether a stack is on an index that does not answer, and the request would take PyPI's build instead."""
    backend, sources = stack.recipe.torch_backend, context.sources
    if not (backend and stack.python and request.pypi_fallback):
        return False
    requirement = next((text for text in stack.recipe.pip if f"+{backend}" in text), stack.recipe.pip[0])
    target = PipTarget(latest_patch(stack.python), context.matrix.build_tools.debian.glibc, backend)
    # With no index at all, the build may be in a find-links folder.
    return not (sources.uses_no_index or framework_index_answers(requirement, target, sources))


def on_pypi(searches: Sequence[Search]) -> _Searches:
    """Return the searches for the builds on PyPI alone, whichever variant of another index they asked for."""
    return tuple(
        replace(search, usual_index_only=True, built_for=None if search.framework.has_own_index else search.built_for)
        for search in searches
    )


def _from_pypi(choice: StackChoice, searches: _Searches, request: Request, solver: TrialSolver | None) -> StackChoice:
    """Take PyPI's build of the same release or else, as far as the requirements allow, of the next best."""
    wanted, searches = choice.stack, on_pypi(searches)
    releases = {framework.name: release for framework, release in frameworks_in(wanted, searches[0].matrix)}
    same = [replace(search, bounds=f"=={releases[search.framework.name]}", python=wanted.python) for search in searches]
    if len(releases) == len(searches) and (stack := best_stack(same)):
        instead, fits = replace(choice, stack=stack), ""
    elif best_stack(searches):
        instead, fits = (
            _allowed_by_packages(searches, request, solver),
            ", and that release has no build on PyPI that fits",
        )
    else:
        return choice  # Locking it gives the index's own error.
    stack = instead.stack
    note = (
        f"The index that has the {wanted.recipe.torch_backend} build of {wanted.package} {wanted.version} does not "
        f"answer{fits}. So PyPI's {stack.package} {stack.version}, with CUDA {stack.cuda}, is taken."
    )
    return replace(instead, notes=(*instead.notes, note))


def _with_needed_framework(request: Request, solver: TrialSolver, context: Context) -> Request:
    frameworks, wanted = context.matrix.frameworks(), read_version("python", request.python)
    usual = python_of_the_day(frameworks, request.as_of)
    allowed = (
        [minor_of(wanted)] if wanted and "." in wanted else request.pythons or minors_between(OLDEST_PYTHON, usual)
    )
    pythons = sorted(allowed, key=lambda minor: abs(number(minor)[1] - number(usual)[1]))
    with context.progress.step("Find the framework that your packages need"):
        versions = _first_solution(solver, pythons, request.as_of and cutoff_after(request.as_of)).versions
    needed = _needed_framework(versions, context.matrix)
    return request.model_copy(update={"framework": needed.name}) if needed else request


def _first_solution(solver: TrialSolver, pythons: Sequence[str], cutoff: date | None) -> TrialSolution:
    """Solve on the first Python or, if that is the obstacle, on the next that works. The error is the first one's."""
    try:
        return solver.solve(pythons[0], cutoff)
    except NoSolutionError as error:
        for python in pythons[1:] if "Python" in error.message.partition("\n")[2] else ():
            with suppress(RefusedError):
                return solver.solve(python, cutoff)
        raise


def _needed_framework(versions: Mapping[str, str], matrix: Matrix) -> Framework | None:
    names = [name for name in versions if not name.endswith("-cpu")]
    needed = [framework for framework in matrix.frameworks() if any(map(framework.has_distribution, names))]
    best = min(needed, key=lambda framework: framework.rank_as_primary(names), default=None)
    # faster-whisper brings ONNX Runtime for the CPU, and computes with CTranslate2.
    if not best or best.rank_as_primary(names)[0]:
        return framework_for_addons(versions, matrix) or best
    return best


def _allowed_by_packages(searches: _Searches, request: Request, solver: TrialSolver | None) -> StackChoice:
    stack = best_stack(searches) or raise_no_stack(searches)
    if not (solver and stack.python):
        return StackChoice(stack)
    cutoff = cutoff_after(request.as_of) if request.as_of else stack.recipe.released_before
    with solver.context.progress.step("Find the releases that your packages allow"):
        solution = _best_solution(solver, _pythons(searches, stack), cutoff, searches)
    if not solution:
        return StackChoice(stack)  # The real solve gives the reason, with the stack's side of it.
    with_indirect, notes = _with_indirect_frameworks(searches, request, solution)
    narrowed = [_narrowed(search, solution.versions) for search in with_indirect]
    on_python = [replace(search, python=solution.python) for search in narrowed]
    fitting = next(filter(best_stack, (on_python, narrowed, with_indirect)), searches)
    addons = AddonsOfSolution(solution.versions, solver.additions, solver.context.matrix)
    chosen = addons.best_stack(fitting, notes)
    for misfit, bound in addons.moves_of_the_framework(chosen):
        additions = solver.additions.model_copy(update={"constraints": (*solver.additions.constraints, bound)})
        older = _allowed_by_packages(searches, request, replace(solver, additions=additions))
        if older.is_solved:
            return replace(older, notes=(f"{misfit} So the stack is chosen for {bound}.", *older.notes))
    if found := addons.release_that_suits(searches[0], chosen):
        (misfit, release), (first, *others) = found, searches
        other = _allowed_by_packages((replace(first, bounds=f"=={release}"), *others), request, solver)
        if other.is_solved:
            return replace(other, notes=(f"{misfit} So {first.framework.title} {release} is taken.", *other.notes))
    if chosen.version != stack.version:
        why = f"{chosen.version} is the best {searches[0].framework.title} that fits the GPUs and your packages."
    else:
        why = chosen.why if len(chosen.recipe.pip) > len(stack.recipe.pip) else stack.why
    if chosen.python == solution.python != stack.python:
        notes.append(f"Python {solution.python} is taken in place of {stack.python}, to suit your packages.")
    return StackChoice(chosen.model_copy(update={"why": why}), cutoff, tuple(notes), is_solved=True)


def _pythons(searches: _Searches, stack: Stack) -> list[str]:
    """List the Pythons that every framework has some build for: the stack's, and then the nearest."""
    each_allows = (
        {python for trial in search.fitting for python in search.pythons_for(trial.candidate.build)}
        for search in searches
    )
    usual = number(stack.python or "")[1]
    return sorted(set.intersection(*each_allows), key=lambda python: (abs(number(python)[1] - usual), number(python)))


def _best_solution(
    solver: TrialSolver, pythons: Sequence[str], cutoff: date | None, searches: _Searches
) -> TrialSolution | None:
    """Solve on the first Python that has a solution, and take another if that leaves less to compile or hold back."""

    def solve_on(python: str, *, any_release: bool = False) -> TrialSolution:
        on_python = [replace(search, python=python) for search in searches]
        return solver.solve(python, cutoff, on_python, any_release=any_release)

    for_other_releases, remaining = _with_further_releases(pythons, searches), list(pythons)
    while True:
        if not remaining:
            return None
        try:
            best = solve_on(remaining.pop(0))
            break
        except NoSolutionError as error:
            if "Python" not in error.message.partition("\n")[2]:
                remaining = [python for python in remaining if python in for_other_releases]
        except RefusedError:
            return None
    others = [min(pythons, key=lambda other: (len(best.unsuited_to(other)), other != best.python))]
    with suppress(RefusedError):
        if best.held_back and len(solve_on(best.python, any_release=True).held_back) < len(best.held_back):
            others += [python for python in remaining if python in for_other_releases]
    for python in dict.fromkeys(other for other in others if other != best.python):
        with suppress(RefusedError):
            best = min(best, solve_on(python), key=lambda solution: len(solution.no_wheel) + len(solution.held_back))
    return best


def _with_further_releases(pythons: Sequence[str], searches: _Searches) -> list[str]:
    """List each Python that has a release of a framework which no Python before it has."""
    builds = [(search, trial.candidate.build) for search in searches for trial in search.fitting]
    firsts = {next((one for one in pythons if one in search.pythons_for(build)), None) for search, build in builds}
    return [python for python in pythons if python in firsts]


def _with_indirect_frameworks(
    searches: _Searches, request: Request, solution: TrialSolution
) -> tuple[_Searches, list[str]]:
    """Add the GPU frameworks that the packages bring in, so that these get libraries that they accept."""
    notes, matrix = [], searches[0].matrix
    for framework, name in _gpu_builds_in(solution.versions, matrix.frameworks()):
        if searches[0].framework.is_cuda_alone:
            message = f"Your packages need {name}, and the framework is none."
            raise RefusedError(message, f"Leave the framework out, or name {framework.name}.", settings=("framework",))
        if all(search.framework != framework for search in searches):
            search = read_search(request.model_copy(update={"framework": name}), matrix)
            search = _narrowed(replace(search, usual_index_only=searches[0].usual_index_only), solution.versions)
            if best_stack([*searches, search]):
                searches = (*searches, search)
            else:
                others = some_of([search.framework.title for search in searches])
                notes.append(f"Your packages need {name}, which cannot use the GPU with the libraries of {others}.")
    return searches, notes


def _gpu_builds_in(versions: Mapping[str, str], frameworks: Sequence[Framework]) -> Iterator[tuple[Framework, str]]:
    for framework in frameworks:
        for name, version in versions.items():
            builds = (build for build in framework.builds if minor_of(build.version) == minor_of(version))
            if framework.has_distribution(name) and any(framework.is_gpu_package(name, build) for build in builds):
                yield framework, name


def _narrowed(search: Search, versions: Mapping[str, str]) -> Search:
    """Hold a search to the release that a solution has, or to the one that stands for that in the matrices."""
    solved = next((versions[name] for name in search.framework.distributions if name in versions), None)
    releases = {trial.candidate.build.version for trial in search.fitting}
    series = [release for release in releases if solved and minor_of(release) == minor_of(solved)]
    if not (solved and series):
        return search
    release = min((one for one in series if padded(one) >= padded(solved)), key=padded, default=max(series, key=padded))
    return replace(search, bounds=f"=={'.'.join(map(str, padded(release)[:4]))}")
