"""Solving a project's Python packages together with the stack's, changing as few pins as possible."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from packaging.requirements import Requirement
from packaging.version import Version

from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.context import Context
from gpuenv.lock.model import Additions, Lock
from gpuenv.lock.python.addons import addons_in
from gpuenv.lock.python.adjustments import Adjuster
from gpuenv.lock.python.asked_for import AskedFor, cutoff_after
from gpuenv.lock.python.backend_metadata import BackendReader
from gpuenv.lock.python.conflicts import ConflictChecker, applies, pin_of
from gpuenv.lock.python.merged_page import version_of
from gpuenv.lock.python.old_pins import STRICT_PIP, without_contradicted_pin
from gpuenv.lock.python.overrides import PYTHON, left_out, replacements
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.source_packages import SourcePackage
from gpuenv.lock.python.uv import UvSolver, uv_solver
from gpuenv.lock.python.uv_output import NoSolutionError
from gpuenv.resolver.several_frameworks import frameworks_in
from gpuenv.text import some_of

_ByName = Mapping[str, LockedFile]


def solve_added_pip(
    stack_lock: Lock,
    additions: Additions,
    earlier: Lock | None,
    target: PipTarget,
    context: Context,
    source_packages: Sequence[SourcePackage] = (),
    released_before: date | None = None,
    backend: BackendReader | None = None,
) -> tuple[LockedFile, ...]:
    """Return every Python package of the image: the stack's and the added ones.

    `stack_lock` has no additions. `earlier` is a lock of the same stack, whose pins are kept where they still fit.
    With no `as_of`, packages are those from before `released_before`, or else of the stack's time.
    """
    checker, asked = (
        ConflictChecker(stack_lock, context.matrix, target.python),
        AskedFor.of(additions, source_packages, target.python),
    )
    asked = replace(
        asked,
        requirements=checker.admit(map(str, asked.requirements), context.progress),
        constraints=checker.admit_constraints(map(str, asked.constraints), context.progress),
        overrides=checker.admit_overrides(asked.overrides),
    )
    if not (asked.requirements or asked.constraints or additions.overrides or additions.as_of or asked.from_source):
        return stack_lock.pip
    in_stack = {file.name: file for file in stack_lock.pip}
    pins = (
        _pins_to_keep(earlier, additions, [*asked.requirements, *asked.constraints, *asked.overrides])
        if earlier
        else {}
    )
    problem = _problem(stack_lock, asked, pins, checker)
    if additions.as_of:
        problem = _as_of(additions.as_of, problem, stack_lock, asked, pins, checker, target, context)
    elif released_before:
        problem = replace(problem, released_before=released_before)
    ask_backend = partial(backend.of_archive, python=target.python) if backend else None
    with uv_solver(
        target, context.sources, needs_dates=bool(problem.released_before), ask_backend=ask_backend
    ) as solver:
        addons = partial(addons_in, stack=stack_lock.stack, additions=additions, matrix=context.matrix)
        adjuster = _solved(
            problem, additions, partial(Adjuster, solver=solver, checker=checker, addons_in=addons), checker
        )
        rivals = [name for name in adjuster.problem.excluded if name not in problem.excluded]
        adjuster.keep_one_of_each(
            context.matrix.known_breaks, {line.name for line in asked.requirements} | set(in_stack)
        )
        if _pin_changes(pins, adjuster.solution.files):
            _keep_pins(adjuster, pins)
        if additions.as_of or PYTHON in additions.overrides:
            adjuster.take_wheels(may_move_pins=PYTHON in additions.overrides)
        adjuster.avoid_breaks(context.matrix.known_breaks, additions.overrides)
        adjuster.complete_addons(additions.overrides)
    from_git = {package.name: package.file for package in asked.from_source if package.file}
    solved = dict(sorted((adjuster.solution.files | from_git).items()))
    for note in (
        *adjuster.solution.notes,
        *adjuster.notes,
        *_held_back(asked, adjuster.problem, solved, solver),
        *_notes(stack_lock, additions, solved, rivals, context),
    ):
        context.progress.note(note)
    return tuple(
        file.model_copy(update={"added": True}) if in_stack.get(name) != file else file for name, file in solved.items()
    )


def _solved(
    problem: PipProblem, additions: Additions, solve: Callable[[PipProblem], Adjuster], checker: ConflictChecker
) -> Adjuster:
    """Solve the problem. An old project loses the pins that stand in the way.

    It is old if pip did not yet check for conflicts, or if it has had to move to another Python or framework.
    """
    has_moved = not {PYTHON, *checker.protected}.isdisjoint(additions.overrides)
    is_old, notes, first = additions.as_of and (has_moved or additions.as_of < STRICT_PIP), list[str](), None
    while True:
        try:
            adjuster = solve(problem)
        except NoSolutionError as refusal:
            first, kept = first or refusal, {*checker.protected, *additions.overrides}
            if not (is_old and (lifted := without_contradicted_pin(problem, refusal.message, kept))):
                raise checker.explain(first) from refusal
            problem, notes = lifted[0], [*notes, lifted[1]]
        else:
            adjuster.notes += notes
            return adjuster


def _problem(stack_lock: Lock, asked: AskedFor, pins: _ByName, checker: ConflictChecker) -> PipProblem:
    stack, in_stack = stack_lock.stack, {file.name: file for file in stack_lock.pip}
    bounds = [*asked.requirements, *asked.constraints, *asked.overrides]
    preferred = {name: file for name, file in {**in_stack, **pins}.items() if _satisfies(file, bounds)}
    caps = checker.companion_caps(
        {line.name for line in asked.overrides}, {line.name for line in bounds if line.specifier or line.url}
    )
    return PipProblem(
        # Where two packages cannot both have their preferred version, uv favours the one named first.
        requirements=[
            *(_at_locked_url(requirement, pins) for requirement in asked.requirements),
            *stack.recipe.pip,
            *in_stack,
        ],
        constraints=[*checker.constraints, *map(str, (*asked.constraints, *caps))],
        released_before=stack.recipe.released_before,
        undated={*preferred, *checker.followers},
        date_yields=True,
        preferred=preferred,
        excluded=[name for name in asked.excluded if name not in in_stack],
        overrides=[_at_locked_url(requirement, pins) for requirement in asked.overrides],
        from_source=asked.stated,
    )


def _as_of(
    as_of: date,
    problem: PipProblem,
    stack_lock: Lock,
    asked: AskedFor,
    pins: _ByName,
    checker: ConflictChecker,
    target: PipTarget,
    context: Context,
) -> PipProblem:
    """Return the problem with every open requirement bounded by the date, the stack's dependencies too.

    Where the framework is later than the date, what only it needs is as of its own day.
    """
    table, cutoff, recipe = context.matrix.known_breaks, cutoff_after(as_of), stack_lock.stack.recipe
    bounds = [*asked.requirements, *asked.constraints, *asked.overrides]
    named = {bound.name for bound in bounds}
    window = timedelta(days=context.matrix.platform.dependency_window_days)
    frameworks_day = cutoff_after(recipe.released_before - window) if recipe.released_before else cutoff
    frameworks_own = {file.name for file in stack_lock.pip} - named - set(table.keep_project_date)
    # Past the stack's own date, a package that the user names may have a newer release than the stack's.
    outdated = named - set(pins) - checker.protected if cutoff > (recipe.released_before or date.max) else set()
    if frameworks_day > cutoff:  # If these must pass the date, they move to the first that fits, not to the stack's.
        outdated |= set(table.keep_project_date) - set(pins)
    preinstalled = (line.name for line in map(Requirement, table.preinstalled) if applies(line, target.python))
    return replace(
        problem,
        requirements=[*problem.requirements, *preinstalled],
        released_before=cutoff,
        later=dict.fromkeys(frameworks_own, frameworks_day) if frameworks_day > cutoff else {},
        undated={
            *(name for name in problem.preferred if name in pins),
            *(bound.name for bound in bounds if pin_of(bound.specifier)),
            *(*checker.protected, *checker.followers, *context.matrix.build_tools.pinned_by_frameworks, "pip"),
        },
        preferred={name: file for name, file in problem.preferred.items() if name not in outdated},
    )


def _held_back(asked: AskedFor, problem: PipProblem, solved: _ByName, solver: UvSolver) -> Iterator[str]:
    """Name the packages that were asked for and newly chosen, and are older than their bounds and the date allow."""
    bounds, older = [*asked.requirements, *map(Requirement, (*problem.constraints, *problem.overrides))], []
    for name in sorted(
        {line.name for line in asked.requirements if not line.url} & set(solved) - set(problem.preferred)
    ):
        allowed = Requirement(
            name + ",".join(str(bound.specifier) for bound in bounds if bound.name == name and bound.specifier)
        )
        newest = solver.index.newest_release(allowed, problem.released_before)
        if newest and Version(version_of(newest)) > Version(solved[name].version):
            older.append(f"{name} {solved[name].version} (not {version_of(newest)})")
    if older:
        yield f"The stack, its Python or other packages hold back {some_of(older, 8)}."


def _notes(
    stack_lock: Lock,
    additions: Additions,
    solved: _ByName,
    rivals: Sequence[str],
    context: Context,
) -> Iterator[str]:
    for name in rivals:
        yield f"One of your packages needs {name}. The stack's {_gpu_build(name, stack_lock, context)} is used instead."
    dropped = (name for name in left_out(additions.overrides) if not context.matrix.build_tools.is_nvidia(name))
    if kept := [name for name in dropped if any(file.name == name for file in stack_lock.pip)]:
        yield f"`overrides` cannot drop what comes with {stack_lock.stack.package}: {some_of(kept)}."
    unused = [name for name, line in replacements(additions.overrides).items() if line.name not in solved]
    if unused := [name for name in unused if name not in {stack_lock.stack.package, *rivals}]:
        yield f"`overrides` names {some_of(unused)}, which nothing needs. To add a package, use `pip`."


def _gpu_build(rival: str, stack_lock: Lock, context: Context) -> str:
    frameworks = frameworks_in(stack_lock.stack, context.matrix)
    framework = next(framework for framework, _ in frameworks if framework.has_distribution(rival))
    return next(
        (file.name for file in stack_lock.pip if framework.has_distribution(file.name)), stack_lock.stack.package
    )


def _pins_to_keep(earlier: Lock, additions: Additions, bounds: Sequence[Requirement]) -> dict[str, LockedFile]:
    """Return the earlier lock's pins, except those that the user asks to change."""
    before = earlier.additions or Additions()
    if before.as_of != additions.as_of:
        return {}
    unchanged = {Requirement(text).name for text in additions.pip if text in before.pip}
    unchanged |= {name for name, text in additions.overrides.items() if before.overrides.get(name) == text}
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


def _keep_pins(adjuster: Adjuster, pins: _ByName) -> None:
    """Look for older releases of the added packages that change no pin."""
    problem, newest = adjuster.problem, adjuster.solution.files
    exact = [f"{name}==={file.version}" for name, file in pins.items() if not file.url]
    changes = ", ".join(_pin_changes(pins, newest))
    if not adjuster.attempt(replace(problem, constraints=[*problem.constraints, *exact])):
        adjuster.notes.append(f"What you ask for fits only if these pins change: {changes}.")
        return
    solved = adjuster.solution.files
    older = [f"{name} {file.version}" for name, file in solved.items() if name not in pins and newest.get(name) != file]
    choice = f"Took {', '.join(older)}" if older else "Kept the pins"
    adjuster.notes.append(f"{choice}, since newer releases would change {changes}. Use --upgrade to allow that.")


def _pin_changes(pins: _ByName, solved: _ByName) -> list[str]:
    return [
        f"{name} from {pins[name].version} to {file.version}"
        for name, file in solved.items()
        if name in pins and pins[name].version != file.version
    ]
