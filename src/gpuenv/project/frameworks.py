"""The framework, and the releases of it, that a project's requirements ask for.

Requirements follow PEP 440, where <=2.5 stops at 2.5.0. In `--framework`, 2.5 stands for all of 2.5.x. So the
requirements are judged by `packaging`, and the result is then written in the syntax of `--framework`.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from packaging.requirements import Requirement
from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import Version

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import applies, is_distribution_of, pin_of, without_tags
from gpuenv.matrix import Build, Framework, Matrix
from gpuenv.matrix.build_tools import Companion
from gpuenv.matrix.versions import (
    Number,
    latest_patch,
    maybe_within,
    minor_of,
    naming_one_release,
    number,
    padded,
    within,
)
from gpuenv.project.pythons import LIKELY_PYTHONS
from gpuenv.resolver.request import FrameworkSpec, read_framework, read_version


@dataclass(frozen=True)
class FrameworkLines:
    """A project's requirements and constraints, as far as they speak of frameworks."""

    wanted: Sequence[Requirement]
    constraints: Sequence[Requirement]
    python: str | None
    cuda: str | None
    matrix: Matrix

    def primary(self, named: str | None) -> str:
        """Return the framework to resolve, as `Request.framework` takes it, or "" if nothing names one.

        The requirements fill in what `named` leaves open: its versions and CUDA, or the framework itself.
        """
        if not self.wanted and not self.constraints:
            return named or ""
        for lines, bounds in self._by_python():
            likeliest = next(iter(_frameworks_in(lines, self.matrix)), None)
            if framework := read_framework(named, self.matrix).framework if named else likeliest:
                return _narrow_spec(named, framework, lines, bounds, self.cuda, self.matrix)
        return ""

    def alongside(self, primary: str, as_of: date | None) -> tuple[str, ...]:
        """Return the other frameworks whose requirement, as pip would read it, installs GPU code."""
        if not (primary and self.wanted):
            return ()
        (lines, bounds), first = next(self._by_python()), read_framework(primary, self.matrix).framework
        brought = {Requirement(text).name for part in first.recipe for text in part.pip}
        others = (framework for framework in _frameworks_in(lines, self.matrix) if framework != first)
        texts = []
        for framework in (other for other in others if not any(map(other.has_distribution, brought))):
            text = _narrow_spec(None, framework, lines, bounds, None, self.matrix)
            if _installs_gpu_code(read_framework(text, self.matrix), _named_packages(lines, self.matrix), as_of):
                texts.append(text)
        return tuple(texts)

    def _by_python(self) -> Iterator[tuple[list[Requirement], list[Requirement]]]:
        """Yield the requirements and constraints whose markers hold, for the likeliest Python first."""
        version = read_version("python", self.python)
        for python in map(latest_patch, [minor_of(version)] if version else LIKELY_PYTHONS):
            yield (
                [line for line in self.wanted if applies(line, python)],
                [line for line in self.constraints if applies(line, python)],
            )


def releases_for(framework: Framework, line: Requirement) -> SpecifierSet:
    """Return the framework's releases that a requirement allows.

    For some series the matrices hold only the last patch release, which then stands for a pin of another.
    """
    bounds = without_tags(line.specifier)
    if (pin := pin_of(bounds)) and all(Version(build.version) != pin for build in framework.builds):
        return SpecifierSet(f"=={'.'.join(map(str, pin.release[:2]))}.*")
    return bounds


def _named_packages(lines: Sequence[Requirement], matrix: Matrix) -> set[str]:
    return {matrix.companions[line.name].follows if line.name in matrix.companions else line.name for line in lines}


def _frameworks_in(lines: Sequence[Requirement], matrix: Matrix) -> list[Framework]:
    """Return the frameworks that the lines name, the one that is likeliest to use the GPU first."""
    names = _named_packages(lines, matrix)
    named = (framework for framework in matrix.frameworks() if any(map(framework.has_distribution, names)))
    return sorted(named, key=lambda framework: framework.rank_as_primary(names))


def _installs_gpu_code(spec: FrameworkSpec, names: Collection[str], as_of: date | None) -> bool:
    builds = [build for build in spec.framework.builds if within(build.version, spec.bounds)]
    of_the_day = [build for build in builds if build.available_from <= (as_of or date.max)] or builds[:1]
    newest = max((padded(build.version) for build in of_the_day), default=None)
    installed = [build for build in of_the_day if padded(build.version) == newest]
    return bool(spec.cuda) or any(spec.framework.is_gpu_package(name, build) for name in names for build in installed)


def _narrow_spec(
    named: str | None,
    framework: Framework,
    requirements: Sequence[Requirement],
    constraints: Sequence[Requirement],
    cuda_option: str | None,
    matrix: Matrix,
) -> str:
    spec = read_framework(named or framework.name, matrix)
    installed = {line.name for line in requirements}
    binding = [line for line in constraints if line.name in installed or line.name not in matrix.companions]
    lines = [*requirements, *(line for line in binding if not line.name.endswith("-cpu"))]
    framework_lines = [line for line in lines if is_distribution_of(framework, line.name)]
    companion_lines = [line for line in lines if _follows(line, framework, matrix)]
    plain_text = (named or framework.name) + (
        "" if spec.bounds or spec.cuda else _first_bounds(framework, requirements)
    )
    if not (framework_lines or companion_lines) or spec.cpu_only:
        return plain_text

    bounds = [bound for line in framework_lines for bound in releases_for(framework, line)]
    builds = [
        build
        for build in framework.builds
        if within(build.version, spec.bounds) and all(bound.contains(build.version, True) for bound in bounds)
    ]
    if named and not builds and spec.bounds:
        return plain_text  # Locking refuses it, and names both bounds.
    clauses = [spec.bounds, *map(_as_matrix_range, bounds)]
    newest = _newest_within(framework, clauses)
    if builds and (newest is None or newest > max(padded(build.version) for build in builds)):
        # The matrices' ranges know no post-release or epoch. To PEP 440, <=1.8.0 excludes 1.8.0.post0.
        clauses = [spec.bounds, *_bounds_selecting(builds, framework.builds)]
    suited = [
        build for build in builds if all(_companion_allows(build.version, line, matrix) for line in companion_lines)
    ]
    if suited and suited != builds:
        clauses += _bounds_selecting(suited, builds)
        builds = suited

    name, cuda = framework.name, spec.cuda
    for spelling, built_for in (
        () if cuda or cuda_option else _variants(framework, [*framework_lines, *companion_lines], matrix)
    ):
        if _of_cuda(builds, built_for):
            name, cuda = spelling, built_for
            break
    builds = _of_cuda(builds, cuda) or builds
    # A lock holds a digest of this text, so the plain one stays wherever it leads to the same stack.
    return plain_text if _selects(plain_text, builds, cuda, matrix) else _format_spec(name, clauses, cuda, matrix)


def _newest_within(framework: Framework, clauses: Sequence[str]) -> Number | None:
    releases = [build.version for build in framework.builds]
    bounds = naming_one_release(",".join(clauses), releases)
    return max((padded(release) for release in releases if within(release, bounds)), default=None)


def _follows(line: Requirement, framework: Framework, matrix: Matrix) -> bool:
    return line.name in matrix.companions and is_distribution_of(framework, matrix.companions[line.name].follows)


def _first_bounds(framework: Framework, requirements: Sequence[Requirement]) -> str:
    """Return the bounds of the first requirement that has any, as written. Most projects need no more."""
    line = next((line for line in requirements if is_distribution_of(framework, line.name) and line.specifier), None)
    if not line:
        return ""
    bounds = without_tags(line.specifier)
    if len(bounds) != 1 or not pin_of(bounds):
        return str(bounds)
    if (releases := releases_for(framework, line)) != bounds:
        return str(releases).removesuffix(".*")
    return str(line.specifier).replace("+cpu", "")


def _selects(text: str, builds: Sequence[Build], cuda: str | None, matrix: Matrix) -> bool:
    """Return whether `--framework TEXT` allows these builds and no others, except older releases, which rank last."""
    try:
        spec = read_framework(text, matrix)
    except InputError:
        return False
    allowed = [build for build in spec.framework.builds if within(build.version, spec.bounds)]
    allowed = _of_cuda(allowed, spec.cuda) if cuda else allowed
    oldest = min((padded(build.version) for build in builds), default=())
    others = (build for build in allowed if build not in builds and padded(build.version) >= oldest)
    return all(build in allowed for build in builds) and not any(others)


def _as_matrix_range(bound: Specifier) -> str:
    if bound.version.endswith(".*"):
        return str(bound)
    if not (version := pin_of(SpecifierSet(f"==={bound.version}"))):
        return ""  # Only === can name something that is no version.
    operator, release = bound.operator.replace("===", "=="), version.release
    if version.is_prerelease:
        operator = {">": ">=", "<=": "<", "!=": ""}.get(operator, operator)
    if version.is_postrelease:
        operator = {"<": "<=", "!=": ""}.get(operator, operator)
    if operator in ("==", "!=", "<=", ">"):
        release += (0,) * (3 - len(release))
    return operator and operator + ".".join(map(str, release))


def _companion_allows(release: str, line: Requirement, matrix: Matrix) -> bool:
    """Return whether a companion's requirement allows a version that is built for this release of its framework."""
    companion, bounds = matrix.companions[line.name], without_tags(line.specifier)
    if (pin := pin_of(bounds)) and (leader := companion.built_for.get(str(pin))):
        return leader == release
    return not bounds or any(not (bounds & versions).is_unsatisfiable() for versions in _built_for(companion, release))


def _built_for(companion: Companion, release: str) -> Iterator[str]:
    listed = [f"=={versions}" for versions, leader in companion.built_for.items() if leader == release]
    yield from listed
    for leaders, versions in companion.releases.items():
        if release in SpecifierSet(leaders) and not (listed and versions.endswith("*")):
            yield versions.replace("*", str(Version(release).micro)) if leaders.startswith("==") else versions


def _bounds_selecting(suited: Sequence[Build], builds: Sequence[Build]) -> list[str]:
    """Return the bounds that leave only `suited` of `builds`."""
    selected, releases = (sorted({build.version for build in group}, key=padded) for group in (suited, builds))
    if len(selected) == 1:
        return [f"=={selected[0]}"]
    between = releases[releases.index(selected[0]) : releases.index(selected[-1])]
    ends = [f">={selected[0]}"] * (selected[0] != releases[0]) + [f"<={selected[-1]}"] * (selected[-1] != releases[-1])
    return [*ends, *(f"!={release}" for release in between if release not in selected)]


def _variants(framework: Framework, lines: Sequence[Requirement], matrix: Matrix) -> Iterator[tuple[str, str]]:
    """Yield each CUDA that a name, an extra or a tag such as +cu118 asks for, with a name for the framework."""
    for line in lines:
        name = line.name if is_distribution_of(framework, line.name) else framework.name
        pin = pin_of(line.specifier)
        for spelling in (name, *(f"{name}[{extra}]" for extra in sorted(line.extras))):
            with suppress(InputError):
                if cuda := read_framework(spelling, matrix).cuda:
                    yield spelling, cuda
        with suppress(InputError):
            if pin and (cuda := read_framework(f"{framework.name}=={pin}", matrix).cuda):
                yield framework.name, cuda


def _of_cuda(builds: Sequence[Build], cuda: str | None) -> list[Build]:
    return [build for build in builds if not cuda or maybe_within(build.cuda, f"=={cuda}")]


def _format_spec(name: str, clauses: Sequence[str], cuda: str | None, matrix: Matrix) -> str:
    listed = list(dict.fromkeys(filter(None, clauses)))
    pin = next((clause for clause in listed if re.fullmatch(r"==\d+(\.\d+){2,}", clause)), None)
    if pin and within(pin[2:], ",".join(listed)):
        listed = [pin]
    bounds = ",".join(listed)
    if not cuda or read_framework(name, matrix).cuda:
        return name + bounds
    tag = f"cu{cuda.replace('.', '')}" if len(number(cuda)) > 1 else f"cuda{cuda}"
    return f"{name}{pin}+{tag}" if listed == [pin] else f"{name}[{tag}]{bounds}"
