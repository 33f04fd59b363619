"""A trial solve of a project's own packages, which shows what they need of the frameworks and of Python."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from gpuenv.download.index_pages import IndexFile
from gpuenv.lock.context import Context
from gpuenv.lock.model import Additions
from gpuenv.lock.python.asked_for import AskedFor
from gpuenv.lock.python.backend_metadata import BackendReader
from gpuenv.lock.python.conflicts import applies, pin_of
from gpuenv.lock.python.dates import solve_as_of_date
from gpuenv.lock.python.merged_page import version_of
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import failure_of_solve, pythons_with_wheels
from gpuenv.lock.python.source_packages import SourcePackage
from gpuenv.lock.python.uv import uv_solver
from gpuenv.lock.python.uv_output import with_override_hint
from gpuenv.matrix.versions import latest_patch, minor_of, number
from gpuenv.progress import SILENT
from gpuenv.resolver.search import Search


@dataclass(frozen=True)
class TrialSolution:
    """The result of a trial solve."""

    python: str
    versions: dict[str, str]
    """By package."""
    no_wheel: dict[str, list[str]]
    """By package that would be compiled: the Pythons for which that release has a wheel."""
    newer: dict[str, SpecifierSet]
    """By package that is asked for: the Pythons that its newest release needs, where this one is not among them."""
    held_back: list[str]
    """The packages that are asked for, and are older than their bounds and the date allow."""

    def unsuited_to(self, python: str) -> list[str]:
        """Name those packages of `no_wheel` and `newer` that a Python would not suit either."""
        no_wheel = (name for name, pythons in self.no_wheel.items() if python not in pythons)
        return [*no_wheel, *(name for name, bounds in self.newer.items() if latest_patch(python) not in bounds)]


@dataclass(frozen=True)
class TrialSolver:
    """Trial solves of one project's packages."""

    additions: Additions
    source_packages: Sequence[SourcePackage]
    preferred_versions: Mapping[str, str]
    context: Context
    backend: BackendReader | None = None

    def solve(
        self, python: str, cutoff: date | None, searches: Sequence[Search] = (), *, any_release: bool = False
    ) -> TrialSolution:
        """Solve for a Python, with each framework of `searches` held to the releases that fit.

        With `any_release`, those frameworks are ignored. Raises NoSolutionError if nothing fits.
        """
        target = PipTarget(latest_patch(python), self.context.matrix.build_tools.debian.glibc)
        asked = AskedFor.of(self.additions, self.source_packages, target.python)
        requirements = [line for line in self._own(asked.requirements, searches) if applies(line, target.python)]
        constraints, overrides = self._own(asked.constraints, searches), self._own(asked.overrides, searches)
        decided = [search for search in searches if self._is_decided(search)]
        ignored = searches if any_release else decided
        problem = PipProblem(
            requirements=[*map(str, requirements)],
            constraints=[*map(str, constraints), *(bound for search in searches for bound in _fitting_bounds(search))],
            released_before=cutoff,
            undated={line.name for line in (*requirements, *constraints, *overrides) if pin_of(line.specifier)},
            date_yields=True,
            excluded=[*asked.excluded, *(name for search in ignored for name in self._packages_of(search))],
            preferred_versions=self.preferred_versions,
            overrides=[*map(str, overrides)],
            from_source=asked.stated,
        )
        ask_backend = partial(self.backend.of_archive, python=python) if self.backend else None
        with uv_solver(target, self.context.sources, needs_dates=bool(cutoff), ask_backend=ask_backend) as solver:
            result = solve_as_of_date(problem, solver, SILENT)
        if result.failed:
            raise with_override_hint(failure_of_solve(result, solver))
        versions = {package["name"]: package["version"] for package in result.packages if "version" in package}
        compiled = (package["name"] for package in result.packages if "sdist" in package and not package.get("wheels"))
        no_wheel = {
            name: pythons for name in compiled if (pythons := pythons_with_wheels(name, versions[name], solver))
        }
        # Beside a pinned framework or an earlier lock, the newest releases are no reason to change Python.
        open_lines = (
            [] if decided or self.preferred_versions else [line for line in requirements if line.name in versions]
        )
        newest = {
            line.name: file
            for line in open_lines
            if not line.url and (file := solver.index.newest_release(line, cutoff))
        }
        held_back = [name for name, file in newest.items() if Version(version_of(file)) > Version(versions[name])]
        return TrialSolution(python, versions, no_wheel, dict(_for_other_pythons(newest, target.python)), held_back)

    def _own(self, lines: Sequence[Requirement], searches: Sequence[Search]) -> list[Requirement]:
        """Leave out the lines that the stack answers: those on its frameworks, their companions and their libraries."""
        of_stack = {name for search in searches for name in self._packages_of(search)}
        return [
            line
            for line in lines
            if line.name not in of_stack
            and not any(search.framework.has_distribution(line.name) for search in searches)
            and not self.context.matrix.build_tools.is_nvidia(line.name)
        ]

    def _packages_of(self, search: Search) -> list[str]:
        names = _plain_names(search)
        return [*names, *(name for name, row in self.context.matrix.companions.items() if row.follows in names)]

    def _is_decided(self, search: Search) -> bool:
        """Tell whether the packages have no say in a framework's release."""
        builds = [trial.candidate.build for trial in search.fitting]
        is_overridden = any(map(search.framework.has_distribution, self.additions.overrides))
        return is_overridden or search.is_after_date(builds[0]) or len({build.version for build in builds}) == 1


def _plain_names(search: Search) -> list[str]:
    return [name for name in search.framework.distributions if "*" not in name]


def _fitting_bounds(search: Search) -> list[str]:
    """Return constraints that leave the framework the releases that fit, and their unlisted patch releases."""
    fitting = {trial.candidate.build.version for trial in search.fitting if trial.doubts == search.fitting[0].doubts}
    series = set(map(minor_of, fitting))
    unfit = (build.version for build in search.framework.builds if build.version not in fitting)
    major, minor = number(max(series, key=number))
    bounds = {
        *(f">={min(series, key=number)}", f"<{major}.{minor + 1}"),
        *(f"!={release}" if minor_of(release) in series else f"!={minor_of(release)}.*" for release in unfit),
    }
    return [name + ",".join(sorted(bounds)) for name in _plain_names(search)]


def _for_other_pythons(files: Mapping[str, IndexFile], python: str) -> Iterator[tuple[str, SpecifierSet]]:
    for name, file in files.items():
        with suppress(InvalidSpecifier):
            if python not in (bounds := SpecifierSet(file.requires_python or "")):
                yield name, bounds
