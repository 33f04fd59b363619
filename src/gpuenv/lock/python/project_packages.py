"""Solving a project's Python packages together with the stack's, changing as few pins as possible."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from packaging.requirements import Requirement

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.context import Context
from gpuenv.lock.model import Additions, Lock
from gpuenv.lock.python.conflicts import ConflictChecker
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import solve_pip
from gpuenv.lock.python.uv_output import NoSolutionError

_ByName = Mapping[str, LockedFile]


def solve_added_pip(
    stack_lock: Lock, additions: Additions, earlier: Lock | None, target: PipTarget, context: Context
) -> tuple[LockedFile, ...]:
    """Return every Python package of the image: the stack's and the added ones.

    `stack_lock` has no additions. `earlier` is a lock of the same stack, whose pins are kept where they still fit.
    """
    checker = ConflictChecker(stack_lock, context.matrix, target.python)
    requirements = checker.admit(additions.pip, context.progress)
    constraints = checker.admit_constraints(additions.constraints, context.progress)
    if not (bounds := [*requirements, *constraints]):
        return stack_lock.pip
    stack, in_stack = stack_lock.stack, {file.name: file for file in stack_lock.pip}
    pins = _pins_to_keep(earlier, additions, bounds) if earlier else {}
    preferred = {name: file for name, file in (in_stack | pins).items() if _satisfies(file, bounds)}
    problem = PipProblem(
        # Where two packages cannot both have their preferred version, uv favours the one named first.
        requirements=[
            *(_at_locked_url(requirement, pins) for requirement in requirements),
            *stack.recipe.pip,
            *in_stack,
        ],
        constraints=[*checker.constraints, *map(str, constraints)],
        released_before=stack.recipe.released_before,
        undated={*preferred, *checker.followers},
        date_yields=True,
        preferred=preferred,
    )
    try:
        solved, problem = _solve_without_conflicts(problem, checker, target, context)
    except NoSolutionError as refusal:
        raise checker.explain(refusal) from refusal
    if _pin_changes(pins, solved):
        solved = _solve_keeping_pins(problem, pins, solved, checker, target, context)
    for excluded in problem.excluded:
        context.progress.note(f"One of your packages needs {excluded}. The stack's {stack.package} is used instead.")
    return tuple(
        file.model_copy(update={"added": True}) if in_stack.get(name) != file else file for name, file in solved.items()
    )


def _pins_to_keep(earlier: Lock, additions: Additions, bounds: Sequence[Requirement]) -> dict[str, LockedFile]:
    """Return the earlier lock's pins, except those that the user asks to change."""
    before = earlier.additions.pip if earlier.additions else ()
    unchanged = {Requirement(text).name for text in additions.pip if text in before}
    return {
        file.name: file for file in earlier.pip if (file.name in unchanged if file.url else _satisfies(file, bounds))
    }


def _satisfies(file: LockedFile, bounds: Sequence[Requirement]) -> bool:
    return all(
        bool(bound.url) == bool(file.url) and bound.specifier.contains(file.version, prereleases=True)
        for bound in bounds
        if bound.name == file.name
    )


def _at_locked_url(requirement: Requirement, pins: _ByName) -> str:
    """Spell the requirement with the URL that was locked for it, so that a Git branch stays at its commit."""
    if not (requirement.url and requirement.name in pins):
        return str(requirement)
    return f"{requirement.name}[{','.join(sorted(requirement.extras))}] @ {pins[requirement.name].url}"


def _solve_without_conflicts(
    problem: PipProblem, checker: ConflictChecker, target: PipTarget, context: Context
) -> tuple[_ByName, PipProblem]:
    """Solve until no other build of the framework, or wrong variant of a companion, is left.

    Returns the solution, and the problem with the exclusions and pins that this took.
    """
    while True:
        solved = solve_pip(problem, target, context.sources, context.progress)
        other_builds, pins = checker.rivals(solved), checker.retagged(solved)
        if not other_builds and not pins:
            checker.check_solution(solved)
            return {file.name: file for file in solved}, problem
        problem = replace(
            problem, excluded=[*problem.excluded, *other_builds], constraints=[*problem.constraints, *pins]
        )


def _solve_keeping_pins(
    problem: PipProblem, pins: _ByName, newest: _ByName, checker: ConflictChecker, target: PipTarget, context: Context
) -> _ByName:
    """Look for older releases of the added packages that change no pin. If there are none, return `newest`."""
    exact = [f"{name}==={file.version}" for name, file in pins.items() if not file.url]
    pinned_problem = replace(problem, constraints=[*problem.constraints, *exact])
    changes = ", ".join(_pin_changes(pins, newest))
    try:
        solved, _ = _solve_without_conflicts(pinned_problem, checker, target, context.silent())
    except RefusedError:
        context.progress.note(f"What you ask for fits only if these pins change: {changes}.")
        return newest
    older = [f"{name} {file.version}" for name, file in solved.items() if name not in pins and newest.get(name) != file]
    choice = f"Took {', '.join(older)}" if older else "Kept the pins"
    context.progress.note(f"{choice}, since newer releases would change {changes}. Use --upgrade to allow that.")
    return solved


def _pin_changes(pins: _ByName, solved: _ByName) -> list[str]:
    return [
        f"{name} from {pins[name].version} to {file.version}"
        for name, file in solved.items()
        if name in pins and pins[name].version != file.version
    ]
