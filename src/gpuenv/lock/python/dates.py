"""Solving as of a date. Where the date cannot hold for a package, it is lifted for that one and kept for the rest."""

import re
from dataclasses import replace

from gpuenv.lock.python.problem import PipProblem
from gpuenv.lock.python.uv import UvResult, UvSolver
from gpuenv.progress import Progress
from gpuenv.text import some_of

_HELD_BACK = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer`|([\w.-]+)\S* ha(?:s|ve) no publish time")
_NOT_BUILT = re.compile(r"Failed to (?:download and )?build `([\w.-]+)((?:==| @ )[^`]+)`")
_NO_SOLUTION = "No solution found"


def solve_as_of_date(problem: PipProblem, solver: UvSolver, progress: Progress) -> UvResult:
    answer = solver.solve(problem)
    if not problem.released_before:
        return answer
    reasons: dict[str, str] = {}
    tried: set[str] = set()
    while answer.failed:
        output = "\n".join(answer.finished.lines)
        unbuilt = _NOT_BUILT.search(output)
        if unbuilt and (archive := unbuilt[1] + unbuilt[2]) not in tried:
            # uv takes the build tools as of the date too, and old ones may not run on this host's Python.
            # With today's, it may learn what the archive needs, and it keeps that in its cache.
            tried.add(archive)
            solver.solve(PipProblem([archive], excluded=problem.excluded))
        elif lifted := _to_lift(problem, output, solver, {*problem.undated, *reasons}):
            reasons |= lifted
        else:
            return _without_the_date(problem, answer, solver, progress)
        answer = solver.solve(replace(problem, undated={*problem.undated, *reasons}))
    locked = sorted(package["name"] for package in answer.packages if package["name"] in reasons)
    for reason in dict.fromkeys(map(reasons.get, locked)):
        names = some_of([name for name in locked if reasons[name] == reason], 12)
        progress.note(f"Packages are as of {problem.released_before}, but for {names}: {reason}.")
    return answer


def _to_lift(problem: PipProblem, output: str, solver: UvSolver, free: set[str]) -> dict[str, str]:
    """The packages that the date stands in the way of, each with why."""
    if unbuilt := _NOT_BUILT.search(output):
        reason = f"{unbuilt[1] + unbuilt[2]} has only a source archive, whose build fails on this host"
        return {} if unbuilt[1] in free else {unbuilt[1]: reason}
    if _NO_SOLUTION not in output or not problem.date_yields:
        return {}
    held = {found[1] or found[2] for found in _HELD_BACK.finditer(output)} - free
    if not held:
        # uv does not always blame the date. Of the packages that it names, those that a solution needs are tried.
        needed = {package["name"] for package in solver.solve(replace(problem, released_before=None)).packages}
        held = needed.intersection(re.findall(r"[\w.-]*\w", output.partition(_NO_SOLUTION)[2])) - free
    return dict.fromkeys(held, "your requirements need later releases")


def _without_the_date(problem: PipProblem, failed: UvResult, solver: UvSolver, progress: Progress) -> UvResult:
    output = "\n".join(failed.finished.lines)
    unbuilt = _NOT_BUILT.search(output)
    if not (unbuilt or (problem.date_yields and _NO_SOLUTION in output)):
        return failed
    answer = solver.solve(replace(problem, released_before=None))
    if not answer.failed:
        cause = f"{unbuilt[1]} cannot be built with the tools" if unbuilt else "no set fits among the releases"
        progress.note(f"Packages are the newest that fit, since {cause} of before {problem.released_before}.")
    return answer
