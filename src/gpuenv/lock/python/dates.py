"""Solving with only the releases from before a date. A package that cannot meet it moves as little as possible."""

import re
from bisect import bisect_left
from dataclasses import replace
from datetime import date, timedelta

from gpuenv.lock.python.problem import PipProblem
from gpuenv.lock.python.uv import UvResult, UvSolver
from gpuenv.lock.python.uv_output import NOT_BUILT
from gpuenv.progress import Progress
from gpuenv.text import some_of

_EXCLUDED_BY_DATE = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer`|([\w.-]+)\S* ha(?:s|ve) no publish time")
_NO_SOLUTION = "No solution found"
_NEEDS_LATER = "your requirements need later releases"
_DAY = timedelta(days=1)
_STEP = timedelta(days=14)
"""How exactly the first day with a solution is found. Each halving costs one more run of uv."""


def solve_as_of_date(problem: PipProblem, solver: UvSolver, progress: Progress) -> UvResult:
    """Solve the problem, exempting as few packages as possible from its date, and tell the user which.

    An exempt package keeps its preferred version. With none, it is taken as of the first day that has a solution.
    """
    result = solver.solve(problem)
    if not (cutoff := problem.released_before):
        return result
    search = _DateSearch(problem, solver, cutoff)
    while result.failed:
        if not search.relax("\n".join(result.finished.lines)):
            return search.last_resort(result, progress)
        result = solver.solve(search.relaxed)
    moved = sorted(package["name"] for package in result.packages if package["name"] in search.reasons)
    for reason in dict.fromkeys(map(search.reasons.get, moved)):
        names = some_of([name for name in moved if search.reasons[name] == reason], 12)
        progress.note(f"Packages are as of {cutoff - _DAY}, except for {names}: {reason}.")
    return result


class _DateSearch:
    """The exemptions from a problem's date, which grow until it has a solution."""

    def __init__(self, problem: PipProblem, solver: UvSolver, cutoff: date) -> None:
        self._problem, self._solver, self._cutoff = problem, solver, cutoff
        self._retried: set[str] = set()
        self._first: tuple[date | None, UvResult] | None = None
        self.relaxed = problem
        self.reasons: dict[str, str] = {}
        """By package: why it is exempt."""

    def relax(self, output: str) -> bool:
        """Change what uv's output blames, and tell whether there was anything to change."""
        if not_built := NOT_BUILT.search(output):
            return self._relax_build(not_built[1], not_built[1] + not_built[2])
        if _NO_SOLUTION not in output or not self._problem.date_yields:
            return False
        exempt = {*self._problem.undated, *self.reasons}
        if not (blocked := {match[1] or match[2] for match in _EXCLUDED_BY_DATE.finditer(output)} - exempt):
            # uv does not always blame the date. Of the packages that it names, those that a solution needs are tried.
            needed = {package["name"] for package in self._first_solution()[1].packages}
            blocked = needed.intersection(re.findall(r"[\w.-]*\w", output.partition(_NO_SOLUTION)[2])) - exempt
        for name in blocked:
            self._exempt(name, None if name in self._problem.preferred else self._first_solution()[0], _NEEDS_LATER)
        return bool(blocked)

    def last_resort(self, failed: UvResult, progress: Progress) -> UvResult:
        """Move the date of all packages. If that does not help either, return the failure with the true cause."""
        output = "\n".join(failed.finished.lines)
        if not_built := NOT_BUILT.search(output):
            day, result = None, self._solve_on(None)
            cause = f"{not_built[1]} cannot be built with the tools"
        elif self._problem.date_yields and _NO_SOLUTION in output:
            (day, result), cause = self._first_solution(), "no set fits among the releases"
        else:
            return failed
        if not result.failed:
            taken = f"as of {day - _DAY}" if day else "the newest that fit"
            progress.note(f"Packages are {taken}, since {cause} from before {self._cutoff}.")
        return result

    def _relax_build(self, name: str, archive: str) -> bool:
        if archive not in self._retried:
            # uv chooses the build tools as of the date too, and old ones may not run on this host's Python.
            # With the newest tools, it may learn what the archive needs, and it keeps that in its cache.
            self._retried.add(archive)
            self._solver.solve(PipProblem([archive], excluded=self._problem.excluded))
            return True
        if name in self.relaxed.undated:
            return False
        self._exempt(name, None, f"{archive} has only a source archive, whose build fails on this host")
        return True

    def _exempt(self, name: str, day: date | None, reason: str) -> None:
        self.reasons[name], problem = reason, self.relaxed
        if day:
            self.relaxed = replace(problem, later={**problem.later, name: max(day, problem.later.get(name, day))})
        else:
            self.relaxed = replace(problem, undated={*problem.undated, name})

    def _first_solution(self) -> tuple[date | None, UvResult]:
        """Return about the first date that has a solution, and that solution. None stands for no date at all."""
        # A lock solves one problem several times, with small changes that seldom move the day.
        for day in () if self._first else self._solver.first_days[-1:]:
            if day > self._cutoff and not (result := self._solve_on(day)).failed and self._solve_on(day - _STEP).failed:
                self._first = day, result
        if not self._first:
            days = [self._cutoff + _STEP * steps for steps in range(1, (date.today() - self._cutoff) // _STEP + 1)]
            results: dict[date | None, UvResult] = {None: self._solve_on(None)}
            has_none = results[None].failed and _NO_SOLUTION in "\n".join(results[None].finished.lines)

            def has_solution(day: date) -> bool:
                results[day] = self._solve_on(day)
                return not results[day].failed

            position = len(days) if has_none else bisect_left(days, True, key=has_solution)
            first = days[position] if position < len(days) else None
            self._first = first, results[first]
            self._solver.first_days.extend([first] if first else [])
        return self._first

    def _solve_on(self, day: date | None) -> UvResult:
        later = {name: other for name, other in self._problem.later.items() if day and other > day}
        return self._solver.solve(replace(self._problem, released_before=day, later=later))
