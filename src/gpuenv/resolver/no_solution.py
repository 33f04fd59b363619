"""The explanation when no stack fits: the reason, and what would work."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NoReturn

from gpuenv.errors import RefusedError
from gpuenv.matrix import Gpu
from gpuenv.matrix.versions import padded
from gpuenv.resolver.build_command import BUILD_COMMAND, command_for
from gpuenv.resolver.search import JudgedCandidate, Search


def raise_no_solution(search: Search, command: str = BUILD_COMMAND) -> NoReturn:
    """Raise RefusedError with the reason that a search found nothing, and the nearest request that would work."""
    if not search.trials:
        raise RefusedError(no_solution_reason(search), _nearest_releases(search))
    framework = search.framework
    hints = [next(_alternatives(search, command), "See `gpuenv list stacks` for the same GPU."), framework.ending]
    target = f"the {search.gpus[0]}" if len(search.gpus) == 1 else "these GPUs"
    subject = f"No {framework.title} stack fits {target}"
    raise RefusedError(f"{subject}. {no_solution_reason(search)}", "\n".join(filter(None, hints)))


def _nearest_releases(search: Search) -> str:
    known = sorted({build.version for build in search.framework.builds}, key=padded)
    asked = padded(search.bounds.lstrip("<>=!~ rR"))
    position = sum(padded(version) < asked for version in known)
    nearest = ", ".join(known[max(0, position - 2) : position + 2])
    return f"The nearest are {nearest}. `gpuenv list builds --framework {search.framework.name}` shows all."


def _names(gpus: tuple[Gpu, ...]) -> str:
    return " and the ".join(map(str, gpus))


def no_solution_reason(search: Search) -> str:
    """Return why a search found nothing, in a sentence or two."""
    if not search.trials:
        return f"No known {search.framework.title} release is {search.bounds}."
    if len(search.gpus) > 1 and all(replace(search, gpus=(gpu,)).fitting for gpu in search.gpus):
        for pair in combinations(search.gpus, 2):
            if not replace(search, gpus=pair).fitting:
                return f"The {_names(pair)} cannot share one, though each has its own."
    judged = _closest(search)
    label = search.framework.label(judged.candidate.build)
    return str(judged.refusal) if label in str(judged.refusal) else f"{label} comes closest. {judged.refusal}"


def _closest(search: Search) -> JudgedCandidate:
    """Return the refused build that explains most: one that needs only PTX or a later driver, if there is one."""
    some_need_ptx = any(objection.needs_ptx for judged in search.trials for objection in judged.objections)
    if some_need_ptx and (on_ptx := replace(search, allow_ptx=True).fitting):
        return next(judged for judged in search.trials if judged.candidate == on_ptx[0].candidate)
    if search.driver and (fitting := [judged.candidate for judged in replace(search, driver=None).fitting]):
        trials = [judged for judged in search.trials if judged.candidate in fitting]
        return min(trials, key=lambda judged: padded(judged.candidate.cuda))

    def distance(judged: JudgedCandidate) -> tuple[object, ...]:
        build = judged.candidate.build
        unconstrained = not judged.misfit and judged.refusal != judged.candidate.obstacle
        faults = len({flaw.cause for flaw in judged.flaws if flaw.severity != "note"})
        # Of builds that have all dropped a GPU, the one with the oldest CUDA is the nearest to it.
        too_late = padded(judged.candidate.cuda) if any(flaw.cause == "arch-dropped" for flaw in judged.flaws) else ()
        return unconstrained, build.unverified, build.sass is None, faults, bool(judged.candidate.obstacle), too_late

    return min(search.trials, key=distance)


def _alternatives(search: Search, command: str) -> Iterator[str]:
    """Yield what would work, the smallest departure from the request first."""
    asked = search.trials[0].candidate.build.version
    unconstrained = replace(search, built_for=None, cuda=None, cudnn=None, python=None, pythons=())
    relaxations = (
        ("With the default Python", replace(search, python=None, pythons=())),
        ("With another CUDA or cuDNN", unconstrained),
        ("With another index", replace(search, usual_index_only=False)),
        ("With another release", replace(search, bounds="")),
        ("With another release", replace(unconstrained, bounds="")),
        ("With another driver", replace(search, driver=None)),
        ("With another release and driver", replace(unconstrained, bounds="", driver=None)),
        ("At your own risk, on PTX", replace(search, allow_ptx=True)),
    )
    for change, relaxed in relaxations:
        if relaxed != search and relaxed.fitting:
            stack = relaxed.stack(
                min(relaxed.fitting, key=lambda judged: (judged.risky, *relaxed.steps(judged, asked)))
            )
            fits = f"{stack.package} {stack.version} fits, from driver {stack.min_driver}"
            given_up = [name for name in ("cudnn", "driver") if getattr(search, name) != getattr(relaxed, name)]
            yield f"{change}, {fits}:\n  {command_for(stack, search.matrix, naming=given_up, command=command)}"
    if len(search.gpus) > 1:
        separate = [single for gpu in search.gpus if (single := replace(search, gpus=(gpu,)).best())]
        if separate:
            yield "Build for each GPU separately:\n" + "\n".join(
                f"  {command_for(stack, search.matrix, command=command)}" for stack in separate
            )
    others = [
        framework.name
        for framework in search.matrix.frameworks()
        if not framework.ended and Search(search.matrix, framework, search.gpus, driver=search.driver).fitting
    ]
    if others:
        yield f"These frameworks do fit: {', '.join(others)}."
