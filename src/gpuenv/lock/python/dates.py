"""Solving with only the releases from before a date. A package that cannot meet the date is exempted from it."""

import re
from dataclasses import replace

from gpuenv.lock.python.problem import PipProblem
from gpuenv.lock.python.uv import UvResult, UvSolver
from gpuenv.progress import Progress
from gpuenv.text import some_of

_EXCLUDED_BY_DATE = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer`|([\w.-]+)\S* ha(?:s|ve) no publish time")
_NOT_BUILT = re.compile(r"Failed to (?:download and )?build `([\w.-]+)((?:==| @ )[^`]+)`")
_NO_SOLUTION = "No solution found"


def solve_as_of_date(problem: PipProblem, solver: UvSolver, progress: Progress) -> UvResult:
    """Solve the problem, exempting as few packages as possible from its date, and tell the user which."""
    result = solver.solve(problem)
    if not problem.released_before:
        return result
    reasons: dict[str, str] = {}
    tried: set[str] = set()
    while result.failed:
        output = "\n".join(result.finished.lines)
        not_built = _NOT_BUILT.search(output)
        if not_built and (archive := not_built[1] + not_built[2]) not in tried:
            # uv chooses the build tools as of the date too, and old ones may not run on this host's Python.
            # With the newest tools, it may learn what the archive needs, and it keeps that in its cache.
            tried.add(archive)
            solver.solve(PipProblem([archive], excluded=problem.excluded))
        elif exemptions := _packages_to_exempt(problem, output, solver, {*problem.undated, *reasons}):
            reasons |= exemptions
        else:
            return _solve_without_date(problem, result, solver, progress)
        result = solver.solve(replace(problem, undated={*problem.undated, *reasons}))
    locked = sorted(package["name"] for package in result.packages if package["name"] in reasons)
    for reason in dict.fromkeys(map(reasons.get, locked)):
        names = some_of([name for name in locked if reasons[name] == reason], 12)
        progress.note(f"Packages are as of {problem.released_before}, except for {names}: {reason}.")
    return result


def _packages_to_exempt(problem: PipProblem, output: str, solver: UvSolver, exempt: set[str]) -> dict[str, str]:
    """Return the packages that the date blocks, each with the reason."""
    if not_built := _NOT_BUILT.search(output):
        reason = f"{not_built[1] + not_built[2]} has only a source archive, whose build fails on this host"
        return {} if not_built[1] in exempt else {not_built[1]: reason}
    if _NO_SOLUTION not in output or not problem.date_yields:
        return {}
    blocked = {match[1] or match[2] for match in _EXCLUDED_BY_DATE.finditer(output)} - exempt
    if not blocked:
        # uv does not always blame the date. Of the packages that it names, those that a solution needs are tried.
        needed = {package["name"] for package in solver.solve(replace(problem, released_before=None)).packages}
        blocked = needed.intersection(re.findall(r"[\w.-]*\w", output.partition(_NO_SOLUTION)[2])) - exempt
    return dict.fromkeys(blocked, "your requirements need later releases")


def _solve_without_date(problem: PipProblem, failed: UvResult, solver: UvSolver, progress: Progress) -> UvResult:
    output = "\n".join(failed.finished.lines)
    not_built = _NOT_BUILT.search(output)
    if not (not_built or (problem.date_yields and _NO_SOLUTION in output)):
        return failed
    result = solver.solve(replace(problem, released_before=None))
    if not result.failed:
        cause = f"{not_built[1]} cannot be built with the tools" if not_built else "no set fits among the releases"
        progress.note(f"Packages are the newest that fit, since {cause} from before {problem.released_before}.")
    return result
