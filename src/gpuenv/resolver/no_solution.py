"""When no stack fits: the reason, and what would work."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NoReturn

from gpuenv.errors import RefusedError
from gpuenv.matrix import Gpu
from gpuenv.matrix.versions import padded
from gpuenv.resolver.build_command import command_for
from gpuenv.resolver.search import JudgedCandidate, Search


def no_solution_error(search: Search) -> NoReturn:
    if not search.trials:
        raise RefusedError(no_solution_reason(search), _nearest_releases(search))
    framework = search.framework
    hints = [next(_alternatives(search), "See `gpuenv list stacks` with the same --gpu."), framework.ending]
    cards = f"the {search.gpus[0]}" if len(search.gpus) == 1 else "these cards"
    subject = f"No {framework.title} stack fits {cards}"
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
    """Why a search found nothing, in a sentence or two."""
    if not search.trials:
        return f"No known {search.framework.title} release is {search.bounds}."
    if len(search.gpus) > 1 and all(replace(search, gpus=(gpu,)).fitting for gpu in search.gpus):
        for pair in combinations(search.gpus, 2):
            if not replace(search, gpus=pair).fitting:
                return f"The {_names(pair)} cannot share one, though each has its own."
    trial = _closest(search)
    label = search.framework.label(trial.candidate.build)
    return str(trial.refusal) if label in str(trial.refusal) else f"{label} comes closest. {trial.refusal}"


def _closest(search: Search) -> JudgedCandidate:
    """The refused build that explains most: one that wants only --allow-ptx or a later driver, if there is one."""
    some_need_ptx = any(objection.needs_ptx for trial in search.trials for objection in trial.objections)
    if some_need_ptx and (on_ptx := replace(search, allow_ptx=True).fitting):
        return next(trial for trial in search.trials if trial.candidate == on_ptx[0].candidate)
    if search.driver and (fitting := [trial.candidate for trial in replace(search, driver=None).fitting]):
        trials = [trial for trial in search.trials if trial.candidate in fitting]
        return min(trials, key=lambda trial: padded(trial.candidate.cuda))

    def distance(trial: JudgedCandidate) -> tuple[object, ...]:
        build = trial.candidate.build
        unwished = not trial.misfit and trial.refusal != trial.candidate.obstacle
        faults = len({flaw.cause for flaw in trial.flaws if flaw.severity != "note"})
        # Of builds that have all dropped a card, the one with the oldest CUDA is the nearest to it.
        too_late = padded(trial.candidate.cuda) if any(flaw.cause == "arch-dropped" for flaw in trial.flaws) else ()
        return unwished, build.unverified, build.sass is None, faults, bool(trial.candidate.obstacle), too_late

    return min(search.trials, key=distance)


def _alternatives(search: Search) -> Iterator[str]:
    """What would work, the smallest departure from the request first."""
    asked = search.trials[0].candidate.build.version
    unwished = replace(search, built_for=None, cuda=None, cudnn=None, python=None)
    relaxations = (
        ("With the default Python", replace(search, python=None)),
        ("With another CUDA or cuDNN", unwished),
        ("With another index", replace(search, usual_index_only=False)),
        ("With another release", replace(search, bounds="")),
        ("With another release", replace(unwished, bounds="")),
        ("With another driver", replace(search, driver=None)),
        ("With another release and driver", replace(unwished, bounds="", driver=None)),
        ("At your own risk, on PTX", replace(search, allow_ptx=True)),
    )
    for change, relaxed in relaxations:
        if relaxed != search and relaxed.fitting:
            stack = relaxed.stack(min(relaxed.fitting, key=lambda trial: (trial.risky, *relaxed.steps(trial, asked))))
            fits = f"{stack.package} {stack.version} fits, from driver {stack.min_driver}"
            given_up = [name for name in ("cudnn", "driver") if getattr(search, name) != getattr(relaxed, name)]
            yield f"{change}, {fits}:\n  {command_for(stack, search.matrix, naming=given_up)}"
    if len(search.gpus) > 1:
        singly = [own for gpu in search.gpus if (own := replace(search, gpus=(gpu,)).best())]
        if singly:
            yield "Build for each card apart:\n" + "\n".join(
                f"  {command_for(stack, search.matrix)}" for stack in singly
            )
    others = [
        framework.name
        for framework in search.matrix.frameworks()
        if not framework.ended and Search(search.matrix, framework, search.gpus, driver=search.driver).fitting
    ]
    if others:
        yield f"These frameworks do fit: {', '.join(others)}."
