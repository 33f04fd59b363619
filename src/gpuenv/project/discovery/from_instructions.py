"""Adding what a Dockerfile and a README name, and the files leave out."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import islice

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import without_tags
from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import padded
from gpuenv.project.discovery.commands import InstallCommand, Instructions, MentionedVersion
from gpuenv.project.discovery.decisions import Decisions
from gpuenv.project.discovery.packages import AskedPackages, framework_of

_MAX_PACKAGES = 500
_CONDA_SPEC = re.compile(r"(?:[\w-]+::)?([\w.-]+)(?:(==?|>=?|<=?)(\d[\d.]{0,20}?)\.?\*?(?:=.*)?)?")


def add_framework_bounds(
    asked: AskedPackages, instructions: Instructions, decisions: Decisions
) -> list[MentionedVersion]:
    """Bound each framework that the files leave open: by a command, or else by a stated version, which it returns."""
    used = []
    versions = [version for version in instructions.versions if version.name != "python"]
    for command, line in _requirements(instructions.commands, asked.matrix):
        framework = asked.framework_of(line.name)
        # "PyTorch 1.7.1 or later", with a command for 1.7.1, is no pin.
        later = (stated.version for stated in versions if (stated.name, stated.kind) == (framework, "or later"))
        is_bound = (
            framework and line.specifier and not command.optional and not any(map(line.specifier.contains, later))
        )
        if is_bound and asked.bound_framework(line):
            decisions.take("pip", str(line), command.place)
    for stated in sorted(versions, key=lambda stated: stated.kind == "tested"):
        if asked.bound_framework(line := _as_requirement(stated, asked.matrix)):
            decisions.take("pip", str(line), stated.place)
            used.append(stated)
    return used


def add_python_packages(
    asked: AskedPackages, commands: Sequence[InstallCommand], own_names: Container[str], decisions: Decisions
) -> list[InstallCommand]:
    """Add the packages of the commands that the code needs. Returns the commands that the environment comes from."""
    table, used = asked.matrix.import_names, []
    reached = asked.providers_of(found for found in asked.imports if found.is_reached)
    central = asked.providers_of(found for found in asked.imports if found.is_central)
    constrained = {line.name for line in asked.stated.constraints}
    for command, line in _requirements(commands, asked.matrix):
        name, framework = line.name, asked.framework_of(line.name)
        if name in table.tools or name in own_names:
            continue
        # An optional package that may not build must be one that the main code cannot do without.
        is_safe = name in table.packages and not (line.url or table.why_never_guessed(name))
        imported = central if command.optional and not is_safe else reached
        if not command.optional or name in imported:
            used.append(command)
        alternatives = {name}.union(*(others for others in table.modules.values() if name in others))
        if asked.names & alternatives or framework in asked.frameworks:
            continue
        if name not in imported and (asked.has_files or command.optional):
            decisions.ignore("pip", name, "an install command names it, but the main code does not import it")
        elif name not in imported and (obstacle := table.why_never_guessed(name)):
            decisions.ignore("pip", name, f"{command.place} names it, but {obstacle}. To have it: --pip {name}")
        elif not framework or asked.most_imported in (None, framework):  # The imports decide on a second framework.
            # A lock has its own pins, and a companion's version follows from the framework's.
            if name in constrained or framework or name in asked.matrix.companions:
                line.specifier = SpecifierSet()
            asked.added[name] = line
            decisions.take("pip", str(line), command.place)
    return used


def add_debian_packages(asked: AskedPackages, commands: Sequence[InstallCommand], decisions: Decisions) -> None:
    """Add the known programs and libraries of apt's and conda's commands."""
    present = {re.split("[ =<>]", spec)[0] for spec in (*asked.stated.apt, *asked.stated.conda)}
    for command in commands:
        for package in command.packages if command.installer != "pip" and not command.optional else ():
            if (name := package.partition("=")[0]) in asked.matrix.import_names.debian and name not in present:
                decisions.take("apt", name, command.place)


def _as_requirement(stated: MentionedVersion, matrix: Matrix) -> Requirement:
    framework, version = matrix.find_framework(stated.name), stated.version
    name, series = framework.distributions[0], padded(version)[:2]
    if stated.kind == "exact" and any(padded(build.version)[:2] == series for build in framework.builds):
        return Requirement(f"{name}=={version}" + ".*" * (version.count(".") < 2))
    breaking = matrix.import_names.breaking_releases.get(framework.name)
    return Requirement(f"{name}>={version}" + (f",<{breaking}" if breaking and series < padded(breaking)[:2] else ""))


def _requirements(commands: Sequence[InstallCommand], matrix: Matrix) -> Iterator[tuple[InstallCommand, Requirement]]:
    """Yield the Python packages of the commands, without CUDA variants. A word that is no requirement is skipped."""
    words = ((command, word) for command in commands if command.installer != "apt" for word in command.packages)
    for command, word in islice(words, _MAX_PACKAGES):
        try:
            line = parse_requirement(_from_conda(word, matrix) if command.installer == "conda" else word, command.place)
        except InputError:
            continue
        if line.name in matrix.framework_names and not framework_of(line.name, matrix):
            line.name = next(iter(matrix.find_framework(line.name).distributions), line.name)  # PyPI's pytorch is torch
        if not line.url or line.url.startswith("git+https:"):  # A wheel at a URL is for one Python and one CUDA.
            line.specifier = without_tags(line.specifier)
            yield command, line


def _from_conda(spec: str, matrix: Matrix) -> str:
    """Return a conda package as a requirement, or "" if it is not a known Python package."""
    if not (match := _CONDA_SPEC.fullmatch(spec)):
        return ""
    name, operator, version = match[1].lower(), match[2] or "", match[3] or ""
    if not (name in matrix.import_names.packages or name in matrix.framework_names or framework_of(name, matrix)):
        return ""
    if operator.startswith("="):
        return f"{name}=={version}" + ".*" * (version.count(".") < 2)
    return name + operator + version
