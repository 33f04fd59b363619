"""Solving again where a valid solution would not work, or would compile what has a wheel a little later."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import Requirement

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.lock.python.conflicts import ConflictChecker, pin_of
from gpuenv.lock.python.known_breaks import find_breaks
from gpuenv.lock.python.problem import PipProblem
from gpuenv.lock.python.solve import Solution, solve_with
from gpuenv.lock.python.uv import UvSolver
from gpuenv.matrix.known_breaks import KnownBreaks
from gpuenv.matrix.versions import minor_of, number
from gpuenv.resolver.addon_rules import AddonOnStack
from gpuenv.text import some_of

AddonFinder = Callable[[Iterable[LockedFile]], list[AddonOnStack]]


class Adjuster:
    """A problem and its solution, which each method improves where it can."""

    def __init__(self, problem: PipProblem, solver: UvSolver, checker: ConflictChecker, addons_in: AddonFinder) -> None:
        """Solve the problem. Raises RefusedError if it has no solution that leaves the stack as it is."""
        self._solver, self._checker, self._addons_in = solver, checker, addons_in
        self._misfits: dict[str, str] = {}
        self.problem, self.solution = self._solve(problem)
        self.notes: list[str] = []

    def attempt(self, problem: PipProblem) -> bool:
        """Take this problem and its solution instead, and tell whether it has one."""
        try:
            self.problem, self.solution = self._solve(problem)
        except RefusedError:
            return False
        return True

    def keep_one_of_each(self, table: KnownBreaks, asked_for: Collection[str]) -> None:
        """Of packages that would overwrite each other, keep one that was asked for, or else the most complete."""
        for group in table.same_files:
            files = [self.solution.files[name] for name in group if name in self.solution.files]
            if len({file.version for file in files}) > 1:
                kept = min(files, key=lambda file: file.name not in asked_for)
                others = [file.name for file in files if file.version != kept.version]
                if self.attempt(replace(self.problem, excluded=[*self.problem.excluded, *others])):
                    self.notes.append(
                        f"{kept.name} {kept.version} stands for {some_of(others)}, which would overwrite it."
                    )

    def take_wheels(self, may_move_pins: bool) -> None:
        """Move each release that is older than the image's Python to the first that has a wheel for it."""
        python, tried = minor_of(self._solver.target.python), set()
        while name := next((name for name in self._older_than(python) if name not in tried), None):
            tried.add(name)
            problem, version = self.problem, self.solution.files[name].version
            bounds = (*problem.requirements, *problem.constraints, *problem.overrides)
            is_pinned = any(bound.name == name and pin_of(bound.specifier) for bound in map(Requirement, bounds))
            if is_pinned and not may_move_pins:
                continue
            moved = replace(
                problem,
                constraints=[text for text in problem.constraints if Requirement(text).name != name],
                overrides=[*problem.overrides, f"{name}>{version}"] if is_pinned else problem.overrides,
                needs_wheel=[*problem.needs_wheel, name],
                undated=set(problem.undated) - {name},
            )
            if self.attempt(replace(moved, constraints=[*moved.constraints, f"{name}>{version}"])):
                taken = self.solution.files[name].version
                self.notes.append(f"{name} {version} has no wheel for Python {python}, so {taken} is taken.")

    def avoid_breaks(self, table: KnownBreaks, overridden: Collection[str]) -> None:
        """Add the bounds that the solved packages need and do not state, except on packages that are overridden."""
        seen: set[str] = set()
        while found := next(
            (one for one in find_breaks(self.solution.files, table) if str(one.needs) not in seen), None
        ):
            seen.add(str(found.needs))
            problem, name = self.problem, found.needs.name
            bounded = replace(problem, requirements=[*problem.requirements, str(found.needs)])
            if name not in overridden and self.attempt(bounded):
                self.notes.append(f"{found.sentence}. So {name} {self.solution.files[name].version} is taken.")
            else:
                self.notes.append(
                    f"{found.sentence}. No such release fits your requirements, so it may fail. "
                    f'To force it, write `{name}: "{found.needs.specifier or "any"}"` under `overrides`.'
                )

    def complete_addons(self, overridden: Collection[str]) -> None:
        """Add the libraries that the add-ons load and do not declare, and say why an add-on is held back."""
        for bound in (bound for bound in self.problem.constraints if bound in self._misfits):
            if file := self.solution.files.get(Requirement(bound).name):
                self.notes.append(f"{self._misfits[bound]} So {file.name} {file.version} is taken.")
        for addon in self._addons_in(self.solution.files.values()):
            lines = map(Requirement, self.problem.requirements)
            extras = (f"{line.name}[{extra}]" for line in lines for extra in line.extras)
            present = {*self.solution.files, *overridden, *extras}
            missing = {name: text for name, text in addon.requirements().items() if name not in present}
            if missing and not addon.misfit:
                is_added = self.attempt(
                    replace(self.problem, requirements=[*self.problem.requirements, *missing.values()])
                )
                outcome = "That is added" if is_added else "No release of that fits, so it may fail"
                self.notes.append(f"{addon.label} needs {some_of(list(missing))} to use the GPU. {outcome}.")

    def _older_than(self, python: str) -> list[str]:
        return [name for name, pythons in self.solution.wheels_for.items() if number(pythons[-1]) < number(python)]

    def _solve(self, problem: PipProblem) -> tuple[PipProblem, Solution]:
        """Solve until no other build of a framework, or wrong variant of a companion, is left."""
        while True:
            solution = solve_with(self._solver, problem)
            files = list(solution.files.values())
            other_builds, pins = self._checker.rivals(files), self._checker.retagged(files)
            if not other_builds and not pins:
                return self._with_older_addon(problem, files) or self._checked(problem, solution)
            problem = replace(
                problem, excluded=[*problem.excluded, *other_builds], constraints=[*problem.constraints, *pins]
            )

    def _with_older_addon(self, problem: PipProblem, files: list[LockedFile]) -> tuple[PipProblem, Solution] | None:
        """Solve again with an older release of an add-on that does not fit the stack, if one does."""
        for addon in self._addons_in(files):
            misfit = addon.is_decisive and addon.misfit
            for bound in (bound for bound in addon.older_releases() if misfit and bound not in problem.constraints):
                with suppress(RefusedError):
                    self._misfits[bound] = str(misfit)
                    return self._solve(replace(problem, constraints=[*problem.constraints, bound]))
        return None

    def _checked(self, problem: PipProblem, solution: Solution) -> tuple[PipProblem, Solution]:
        self._checker.check_solution(list(solution.files.values()))
        return problem, solution
