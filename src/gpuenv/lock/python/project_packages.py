"""The user's Python packages, solved together with the stack's and moving as few pins as possible."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from packaging.requirements import Requirement

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import RefusedError
from gpuenv.lock.model import Additions, Lock
from gpuenv.lock.python.conflicts import ConflictChecker
from gpuenv.lock.python.solve import NoSolutionError, PipProblem, PipTarget, solve_pip
from gpuenv.progress import SILENT, Progress

_ByName = Mapping[str, LockedFile]


def solve_added_pip(
    alone: Lock, additions: Additions, earlier: Lock | None, target: PipTarget, sources: Sources, progress: Progress
) -> tuple[LockedFile, ...]:
    """Every Python package of the image. `earlier` is a lock of the same stack."""
    guards = ConflictChecker(alone, target.python)
    wanted, bounds = guards.admit(additions.pip, progress), guards.admit_constraints(additions.constraints, progress)
    if not wanted and not bounds:
        return alone.pip
    own = {file.name: file for file in alone.pip}
    pins = _standing_pins(earlier, additions, [*wanted, *bounds]) if earlier else {}
    preferred = {name: file for name, file in (own | pins).items() if _allowed(file, [*wanted, *bounds])}
    problem = PipProblem(
        # Where two packages cannot both have the version that they would like, uv favours the one named first.
        requirements=[*(_at_its_commit(requirement, pins) for requirement in wanted), *alone.stack.recipe.pip, *own],
        constraints=[*guards.constraints, *map(str, bounds)],
        released_before=alone.stack.recipe.released_before,
        undated={*preferred, *guards.followers},
        date_yields=True,
        preferred=preferred,
    )
    try:
        solved, problem = _solve_guarded(problem, guards, target, sources, progress)
    except NoSolutionError as refusal:
        raise guards.explain(refusal) from refusal
    if _moved(pins, solved):
        solved = _hold_pins(problem, pins, solved, guards, target, sources, progress)
    for rival in problem.excluded:
        progress.note(f"One of your packages needs {rival}. The stack's {alone.stack.package} stands for it.")
    return tuple(
        file.model_copy(update={"added": True}) if own.get(name) != file else file for name, file in solved.items()
    )


def _standing_pins(earlier: Lock, additions: Additions, wanted: Sequence[Requirement]) -> dict[str, LockedFile]:
    """The earlier lock's pins, less those that the user now asks to change."""
    before = earlier.additions.pip if earlier.additions else ()
    unchanged = {Requirement(text).name for text in additions.pip if text in before}
    return {file.name: file for file in earlier.pip if (file.name in unchanged if file.url else _allowed(file, wanted))}


def _allowed(file: LockedFile, wanted: Sequence[Requirement]) -> bool:
    named = (requirement for requirement in wanted if requirement.name == file.name)
    return all(
        bool(requirement.url) == bool(file.url) and requirement.specifier.contains(file.version, True)
        for requirement in named
    )


def _at_its_commit(wanted: Requirement, pins: _ByName) -> str:
    if not (wanted.url and wanted.name in pins):
        return str(wanted)
    return f"{wanted.name}[{','.join(sorted(wanted.extras))}] @ {pins[wanted.name].url}"


def _solve_guarded(
    problem: PipProblem, guards: ConflictChecker, target: PipTarget, sources: Sources, progress: Progress = SILENT
) -> tuple[_ByName, PipProblem]:
    while True:
        solved = solve_pip(problem, target, sources, progress)
        rivals, pins = guards.rivals(solved), guards.retagged(solved)
        if not rivals and not pins:
            guards.check_solution(solved)
            return {file.name: file for file in solved}, problem
        problem = replace(problem, excluded=[*problem.excluded, *rivals], constraints=[*problem.constraints, *pins])


def _hold_pins(
    problem: PipProblem,
    pins: _ByName,
    newest: _ByName,
    guards: ConflictChecker,
    target: PipTarget,
    sources: Sources,
    progress: Progress,
) -> _ByName:
    """The newest release of what was added would move a pin, so an older one is looked for."""
    exact = [f"{name}==={file.version}" for name, file in pins.items() if not file.url]
    moves = ", ".join(_moved(pins, newest))
    try:
        held, _ = _solve_guarded(replace(problem, constraints=[*problem.constraints, *exact]), guards, target, sources)
    except RefusedError:
        progress.note(f"What you ask for fits only if these move: {moves}.")
        return newest
    older = [f"{name} {file.version}" for name, file in held.items() if name not in pins and newest.get(name) != file]
    took = f"Took {', '.join(older)}" if older else "Kept the pins"
    progress.note(f"{took}, since newer releases would move {moves}. --upgrade lets them.")
    return held


def _moved(pins: _ByName, solved: _ByName) -> list[str]:
    return [
        f"{name} from {pins[name].version} to {file.version}"
        for name, file in solved.items()
        if name in pins and pins[name].version != file.version
    ]
