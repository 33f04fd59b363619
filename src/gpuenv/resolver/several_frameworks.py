"""One stack for several frameworks. One of them provides CUDA and cuDNN, and the others must accept those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NoReturn

from packaging.requirements import Requirement

from gpuenv.errors import RefusedError
from gpuenv.matrix import Build, Framework, Matrix
from gpuenv.matrix.cuda import LibrarySet
from gpuenv.matrix.versions import maybe_within, minor_of, number, within
from gpuenv.resolver.build_command import BUILD_COMMAND
from gpuenv.resolver.candidates import Candidate
from gpuenv.resolver.no_solution import raise_no_solution
from gpuenv.resolver.recipes import merged_recipe
from gpuenv.resolver.request import Request
from gpuenv.resolver.search import JudgedCandidate, Search, read_search
from gpuenv.stack import Stack

_Choice = tuple[Search, JudgedCandidate]


def read_searches(request: Request, matrix: Matrix) -> tuple[Search, ...]:
    """Return a search for each of the request's frameworks, the primary one first."""
    others = (request.model_copy(update={"framework": text}) for text in request.alongside)
    return tuple(read_search(one, matrix) for one in (request, *others))


def best_stack(searches: Sequence[Search]) -> Stack | None:
    """Return the best stack that holds all of these frameworks. Its fields describe the first."""
    if len(searches) == 1:
        return searches[0].best()
    best = min(_combinations(searches), key=_distance, default=None)
    return _joined(best, searches[0]) if best else None


def raise_no_stack(searches: Sequence[Search], command: str = BUILD_COMMAND) -> NoReturn:
    """Raise RefusedError with the reason why `best_stack` found nothing, and a way out."""
    for search in searches:
        if not search.fitting:
            raise_no_solution(search, command)
    primary, *others = searches
    other = next((other for other in others if not best_stack([primary, other])), others[-1])
    needs = "".join(f"\n  {_needs(search)}" for search in (primary, other))
    ways = [
        f"{search.framework.title} on the CPU, by asking for {cpu_package} in its place"
        for search in (other, primary)
        if (cpu_package := search.framework.cpu_package(search.fitting[0].candidate.build.version))
    ]
    run = f"Run {ways[0]} (under `overrides` in gpuenv.yaml, if a file names it). Or allow" if ways else "Allow"
    raise RefusedError(
        f"{primary.framework.title} and {other.framework.title} cannot share one image. The nearest builds are:{needs}",
        f"{run} other releases of one of the two, or give each a project of its own.",
    )


def frameworks_in(stack: Stack, matrix: Matrix) -> list[tuple[Framework, str]]:
    """Return the frameworks of a stack, each with its release, the primary one first."""
    primary = matrix.find_framework(stack.framework)
    its_own = {text for part in primary.recipe for text in part.pip}
    pins = [Requirement(text) for text in stack.recipe.pip[1:] if text not in its_own]
    others = (
        (framework, next(iter(pin.specifier)).version.partition("+")[0])
        for pin in pins
        if pin.specifier and not matrix.build_tools.is_nvidia(pin.name)
        for framework in matrix.frameworks()
        if framework != primary and framework.has_distribution(pin.name)
    )
    return [(primary, stack.version), *others]


def _combinations(searches: Sequence[Search]) -> Iterator[list[_Choice]]:
    """Yield, for each candidate of the provider, the best candidates of the others that agree with it."""
    provider = min(searches, key=_rank_as_provider)
    for trial in provider.fitting:
        chosen: list[_Choice] = [(provider, trial)]
        for search in searches:
            if search is not provider and (other := _best_beside(search, chosen)):
                chosen.append((search, other))
        if len(chosen) == len(searches):
            yield chosen


def _rank_as_provider(search: Search) -> tuple[bool, bool, bool]:
    """Return a sort key whose first is the provider: one that must bring its own libraries, else one that has cuDNN."""
    build = search.fitting[0].candidate.build if search.fitting else search.framework.builds[-1]
    supply = search.framework.supply(build)
    return supply != "own", not build.cudnn, supply != "set"


def _best_beside(search: Search, chosen: Sequence[_Choice]) -> JudgedCandidate | None:
    provider, provided = chosen[0][0].framework, chosen[0][1].candidate
    for trial in search.fitting:
        if not _shared_pythons([*chosen, (search, trial)]):
            continue
        if candidate := _on_libraries_of(provided, provider, trial.candidate, search):
            judged = search.judged(candidate)
            if not judged.refusal:
                return judged
    return None


def _on_libraries_of(provided: Candidate, provider: Framework, other: Candidate, search: Search) -> Candidate | None:
    """Return a candidate as it would be installed beside the provider's, or None if it rejects those libraries."""
    build = other.build
    if search.framework.supply(build) == "own" or not maybe_within(provided.cuda, build.cuda_range):
        return None
    if within(provided.build.version, provider.bundles_libraries.get(provided.build.index, "<0")):
        return other
    if build.cudnn_range and not (provided.cudnn and within(provided.cudnn, build.cudnn_range)):
        return None
    libraries = provided.libraries or _matching_libraries(provided, search.matrix)
    # An extra would pin libraries of its own.
    plain = {"package": search.framework.distribution(build), "libraries": "set"}
    build = build.model_copy(update=plain) if search.framework.supply(build) == "extra" else build
    return (
        Candidate(build, provided.cuda, provided.cudnn if build.cudnn_range else build.cudnn, libraries)
        if libraries
        else None
    )


def _matching_libraries(provided: Candidate, matrix: Matrix) -> LibrarySet | None:
    """Return a library set that leaves the versions to a build which pins NVIDIA's wheels by itself."""
    of_its_cuda = (
        known for known in matrix.library_sets if known.pip and number(known.cuda)[0] == number(provided.cuda)[0]
    )
    if not (model := next(of_its_cuda, None)):
        return None

    def loosened(pin: str) -> str:
        name, _, version = pin.partition("==")
        # The compiler is not among a framework's own, and must not be newer than its nvJitLink.
        return (
            f"{name}=={minor_of(provided.cuda)}.*" if version.startswith(f"{model.cuda}.") and "cuda" in name else name
        )

    cudnn = {provided.cudnn: next(iter(model.cudnn.values())).partition("==")[0]} if provided.cudnn else {}
    pip = {component: loosened(pin) for component, pin in model.pip.items()}
    return model.model_copy(update={"name": "", "cuda": provided.cuda, "pip": pip, "cudnn": cudnn, "min_driver": None})


def _shared_pythons(chosen: Sequence[_Choice]) -> list[str]:
    first, *others = (search.pythons_for(trial.candidate.build) for search, trial in chosen)
    return [python for python in first if all(python in allowed for allowed in others)]


def _distance(chosen: Sequence[_Choice]) -> tuple[int, int]:
    """Return how far a combination is from each framework's own best: in doubts, and then in minor releases."""
    steps = 0
    for search, trial in chosen:
        releases = (minor_of(fit.candidate.build.version) for fit in search.fitting)
        steps += [release for release, _ in groupby(releases)].index(minor_of(trial.candidate.build.version))
    return sum(sum(trial.doubts) for _, trial in chosen), steps


def _joined(chosen: Sequence[_Choice], primary: Search) -> Stack:
    python = _shared_pythons(chosen)[0]
    in_order = sorted(chosen, key=lambda choice: choice[0] is not primary)
    first, *others = stacks = [replace(search, python=python).stack(trial) for search, trial in in_order]
    names = " and ".join(f"{other.package} {other.version}" for other in others)
    return first.model_copy(
        update={
            "why": f"{first.version} is the best {primary.framework.title} that can share its libraries with {names}.",
            "warnings": tuple(dict.fromkeys(warning for stack in stacks for warning in stack.warnings)),
            "min_driver": max((stack.min_driver for stack in stacks), key=number),
            # No certificate stands behind the pair.
            "evidence": in_order[0][1].candidate.build.evidence or "recalled",
            "recipe": merged_recipe([stack.recipe for stack in stacks]),
        }
    )


def _needs(search: Search) -> str:
    candidate = search.fitting[0].candidate
    build: Build = candidate.build
    if search.framework.supply(build) == "own":
        libraries = f"brings CUDA {candidate.cuda} and cuDNN {candidate.cudnn}"
    else:
        libraries = f"needs CUDA {build.cuda_range}" + (f" and cuDNN {build.cudnn_range}" if build.cudnn_range else "")
    return f"{search.framework.label(build)}, which {libraries}, on Python {build.pythons}"
