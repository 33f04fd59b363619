"""Solving Python packages with uv for the image's Python and platform, and finding their files' URLs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from gpuenv.download.downloader import Downloader
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.python.dates import solve_as_of_date
from gpuenv.lock.python.git import lock_commit
from gpuenv.lock.python.merged_page import version_of
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.uv import Package, UvResult, UvSolver, file_name, files_of, open_to_prereleases, uv_solver
from gpuenv.lock.python.uv_output import NoSolutionError, failure_of, warnings_of
from gpuenv.matrix.versions import latest_patch, minor_of
from gpuenv.net.urls import without_credentials
from gpuenv.progress import SILENT, NoteList, Progress
from gpuenv.text import some_of

INSTALLER_PYTHON = "3.12"
"""Any Python for which uv's own wheel can be found."""


@dataclass(frozen=True)
class Solution:
    """The locked files that solve a problem, with what the user should know about them."""

    files: dict[str, LockedFile]
    notes: tuple[str, ...]
    wheels_for: dict[str, list[str]]
    """By package that has no wheel for this Python: the Pythons for which that release has one, if there are any."""


def solve_pip(
    problem: PipProblem, target: PipTarget, sources: Sources, progress: Progress = SILENT
) -> tuple[LockedFile, ...]:
    """Solve the problem, and return one locked file for each package. Raises NoSolutionError if nothing fits."""
    with uv_solver(target, sources, needs_dates=bool(problem.released_before)) as solver:
        solution = solve_with(solver, problem)
    for note in solution.notes:
        progress.note(note)
    return tuple(solution.files.values())


def solve_with(solver: UvSolver, problem: PipProblem) -> Solution:
    """Do the work of `solve_pip` for a caller that solves several problems with one solver."""
    dates = NoteList()
    result = solve_as_of_date(problem, solver, dates)
    if result.failed:
        raise failure_of_solve(result, solver)
    solved = tuple(
        _preferred_file(package, problem.preferred) or _lock_package(package, solver.target, solver.sources)
        for package in result.packages
    )
    _check_stated_hashes(problem, solved)
    archives = (file for file in solved if file.is_source_archive and not file.url)
    return Solution(
        {file.name: file for file in solved},
        (*dates.notes, *warnings_of(result.finished), *_notes(problem, solved, solver)),
        {file.name: pythons for file in archives if (pythons := pythons_with_wheels(file.name, file.version, solver))},
    )


def pythons_with_wheels(name: str, version: str, solver: UvSolver) -> list[str]:
    """List the Pythons for which a release has a compiled wheel for Linux, oldest first."""
    names = " ".join(file.name for file in solver.index.files_of_release(name, version))
    minors = re.findall(r"-cp3(\d+)-cp3\1m?-[\w.]*manylinux\w*_x86_64", names)
    return [f"3.{minor}" for minor in sorted(set(map(int, minors)))]


def locate_pip(files: Sequence[LockedFile], target: PipTarget, sources: Sources) -> dict[str, list[str]]:
    """Return the URLs of these files, by file name, in the indexes that this host uses."""
    # A file may need a later patch release of Python than .0, and the image's was late enough when it was locked.
    target = replace(target, python=latest_patch(minor_of(target.python)))
    with uv_solver(target, sources, locked_hashes={file.sha256 for file in files}) as solver:
        result = solver.solve(PipProblem([f"{file.name}==={file.version}" for file in files]), "--no-deps")
    if result.failed:
        hint = "Check that your index serves the locked files, or run `gpuenv lock --upgrade`."
        raise HostError(failure_of(result.finished, sources).message, hint)
    return {file_name(entry): [entry["url"]] for package in result.packages for entry in files_of(package)}


def framework_index_answers(requirement: str, target: PipTarget, sources: Sources) -> bool:
    """Tell whether the framework's own index can be reached. It gives up sooner than a solve does."""
    with uv_solver(target, sources) as solver:
        impatient = replace(solver, env={**solver.env, "UV_HTTP_RETRIES": "0", "UV_HTTP_TIMEOUT": "10"})
        attempts = (impatient.solve(PipProblem([requirement]), "--no-deps") for _ in range(2))
        return not all(
            result.failed and isinstance(failure_of(result.finished, sources), HostError) for result in attempts
        )


def was_released(file: LockedFile, before: date, target: PipTarget, sources: Sources) -> bool:
    """Tell whether an index dates this release before that day."""
    if file.url:
        return False
    with uv_solver(target, sources, needs_dates=True) as solver:
        result = solver.solve(PipProblem([f"{file.name}==={file.version}"], released_before=before), "--no-deps")
    return not result.failed and file.file not in solver.index.undated


def pins_of(requirements: Iterable[str]) -> dict[str, str | None]:
    """Map each requirement's name to the version that it pins, or to None."""
    return {
        canonicalize_name(requirement.name): next(
            (bound.version for bound in requirement.specifier if "==" in bound.operator), None
        )
        for requirement in map(Requirement, requirements)
    }


def _check_stated_hashes(problem: PipProblem, solved: Sequence[LockedFile]) -> None:
    """Check each URL's #sha256= fragment, as pip does. uv does that only when it installs."""
    locked = {file.name: file.sha256 for file in solved}
    for requirement in map(Requirement, (*problem.requirements, *problem.constraints, *problem.overrides)):
        stated = parse_qs(urlsplit(requirement.url or "").fragment).get("sha256", [""])[0].lower()
        if stated and (actual := locked.get(canonicalize_name(requirement.name), stated)) != stated:
            raise RefusedError(
                f"The file of {requirement.name} has the SHA-256 {actual}, and its URL says {stated}.",
                "If you know why the file has changed, put the new hash in the URL.",
            )


def _notes(problem: PipProblem, solved: Sequence[LockedFile], solver: UvSolver) -> Iterator[str]:
    newly_locked = [file for file in solved if file != problem.preferred.get(file.name) and not file.url]
    bounded = (file for file in newly_locked if file.name not in problem.undated)
    if undated := [file.name for file in bounded if file.file in solver.index.undated]:
        yield (
            f"An index gives no upload dates for {some_of(undated)}, "
            f"so the matrix's version bounds apply there, and the date {problem.released_before} does not."
        )
    allowed = open_to_prereleases(problem)
    others = (file for file in newly_locked if file.name not in allowed)
    if prereleases := [f"{file.name} {file.version}" for file in others if Version(file.version).is_prerelease]:
        yield f"No final release fits, so a pre-release is locked: {some_of(prereleases)}."
    if solver.index.urls[1:]:
        for failure in solver.index.failures.values():
            yield f"{failure.message} So a package may come from the first index that has it, and not the best."
        for refusal in solver.index.refusals.values():
            yield f"{refusal.message} That index is skipped, as pip would skip it. Check its credentials."


def failure_of_solve(result: UvResult, solver: UvSolver) -> HostError | RefusedError:
    """Return uv's error, naming the files for older Pythons too, which uv never saw."""
    failure = failure_of(result.finished, solver.sources)
    mentioned = set(re.findall(r"[\w.-]*\w", failure.message))
    if unreadable := [
        name for (name, _), package in solver.local_archives.items() if not package and name in mentioned
    ]:
        return RefusedError(
            f"The repository's source archive of {unreadable[0]} states its needs only when its code runs.",
            "Unpack it, and name the folder under `pip`, so that it runs in a container. "
            "Or, if you trust it, name the archive's folder yourself.",
            settings=("find_links",),
        )
    lines = [
        f"{package} {version_of(files[-1])} is left out, since it requires Python {files[-1].requires_python}."
        for package, files in sorted(solver.index.left_out.items())
        if files and package in mentioned
    ]
    if not (lines and isinstance(failure, NoSolutionError)):
        return failure
    return NoSolutionError(
        "\n".join([failure.message, *lines]),
        "Loosen those bounds, or choose another Python version.",
        settings=("python",),
    )


def _preferred_file(package: Package, preferred: Mapping[str, LockedFile]) -> LockedFile | None:
    """Return the file that was locked before, if its version is unchanged. A release may gain files later."""
    file = preferred.get(package["name"])
    from_index = "vcs" not in package and "archive" not in package
    return file if file and from_index and not file.url and file.version == package["version"] else None


def _lock_url(package: Package, sources: Sources) -> LockedFile:
    name, version, archive = package["name"], package["version"], package["archive"]
    if "url" not in archive or "subdirectory" in archive:
        raise RefusedError(f"{name} is a local file, or a folder in an archive.", "Name a wheel, or a Git repository.")
    url, file = without_credentials(archive["url"]), file_name(archive)
    if not file.endswith(".whl"):
        file = f"{name.replace('-', '_')}-{version}{'.zip' if file.endswith('.zip') else '.tar.gz'}"
    sha256, size = Downloader(sources).adopt(url)
    return LockedFile(index="url", name=name, version=version, file=file, sha256=sha256, size=size, url=url)


def _lock_package(package: Package, target: PipTarget, sources: Sources) -> LockedFile:
    if "archive" in package:
        return _lock_url(package, sources)
    if git := package.get("vcs"):
        folder = f"#subdirectory={quote(git['subdirectory'])}" if "subdirectory" in git else ""
        return lock_commit(package["name"], package["version"], f"git+{git['url']}@{git['commit-id']}{folder}", sources)
    entry = _best_file(package, target)
    sha256, size = entry.get("hashes", {}).get("sha256"), entry.get("size")
    if not sha256:
        sha256, size = Downloader(sources).adopt(entry["url"])
    return LockedFile(
        index="pytorch" if target.torch_backend and "+" in package["version"] else "pip",
        name=package["name"],
        version=package["version"],
        file=file_name(entry),
        sha256=sha256,
        size=size,
    )


def _best_file(package: Package, target: PipTarget) -> Mapping[str, Any]:
    preference = {tag: -position for position, tag in reversed(list(enumerate(target.wheel_tags())))}
    ranked = []
    for wheel in package.get("wheels", ()):
        _, _, build, wheel_tags = parse_wheel_filename(file_name(wheel))
        ranked += [((preference[tag], build), wheel) for tag in wheel_tags if tag in preference]
    best: Mapping[str, Any] | None = max(ranked, key=lambda pair: pair[0])[1] if ranked else package.get("sdist")
    if not best:
        raise RefusedError(
            f"{package['name']} has no file for Python {target.python} on Linux x86-64 with glibc {target.glibc}.",
            "Choose another Python version, or a newer base image.",
            settings=("python", "base_image"),
        )
    return best
