"""Reading a repository, from what can be trusted most to what can be trusted least."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name

from gpuenv.matrix import Matrix
from gpuenv.progress import Progress
from gpuenv.project.discovery.code import read_imports
from gpuenv.project.discovery.commands import Instructions, MentionedVersion
from gpuenv.project.discovery.dating import choose_date
from gpuenv.project.discovery.decisions import Decision, Decisions
from gpuenv.project.discovery.dockerfile import read_dockerfile
from gpuenv.project.discovery.environment_files import choose_files
from gpuenv.project.discovery.from_imports import add_from_imports
from gpuenv.project.discovery.from_instructions import add_debian_packages, add_framework_bounds, add_python_packages
from gpuenv.project.discovery.own_package import PACKAGE_FILES, choose_own_package
from gpuenv.project.discovery.packages import AskedPackages, choose_main_framework
from gpuenv.project.discovery.readme import read_readme
from gpuenv.project.discovery.repository import Repository
from gpuenv.project.project import Project, parse_settings
from gpuenv.project.pythons import LIKELY_PYTHONS, allowed_minors, pinned_python
from gpuenv.project.read_requirements import read_requirements
from gpuenv.project.requirements_file import Requirements, split_extras

_PYTHON_VERSION = ".python-version"


@dataclass(frozen=True)
class Survey:
    """A project with the settings that its folder shows, and how each was decided."""

    project: Project
    decisions: tuple[Decision, ...]

    def without_python(self, reason: str) -> "Survey":
        """Return it without the Python that the repository names."""
        settings = self.project.settings.model_copy(update={"python": None})
        ignored = (
            made.model_copy(update={"kind": "ignored", "reason": f"{made.reason} names it, but {reason}"})
            if made.key == "python" and made.kind != "ignored"
            else made
            for made in self.decisions
        )
        return Survey(replace(self.project, settings=settings), tuple(ignored))


def survey(project: Project, progress: Progress, matrix: Matrix) -> Survey:
    """Fill in what a project's settings leave open from its folder. Raises InputError for a malformed file."""
    given, repository, decisions = project.settings, Repository(project.folder), Decisions()

    def read(files: Sequence[str], pip: Sequence[str]) -> Requirements:
        settings = given.model_copy(update={"requirements": tuple(files), "pip": tuple(pip)})
        return read_requirements(replace(project, settings=settings), matrix)

    readme, dockerfile = read_readme(repository, matrix), read_dockerfile(repository, matrix)
    named = [Path(os.path.relpath(project.locate(name), project.folder)).as_posix() for name in given.requirements]
    if not named:
        choose_files(repository, (readme + dockerfile).commands, decisions)
    if not any(re.fullmatch(r"-e \./?(\[.*\])?", entry) for entry in given.pip):
        files = [*named, *decisions.values("requirements")]
        choose_own_package(repository, files, (readme + dockerfile).commands, read, decisions)
    files = [*named, *decisions.values("requirements")]
    pip = decisions.values("pip")
    of_the_files, stated = read(files, pip), read(files, [*pip, *given.pip])
    has_files = bool(of_the_files.wanted) or any(package.metadata_digest for package in of_the_files.local)

    imports = read_imports(repository, readme.scripts, matrix.import_names.providers)
    asked, instructions = AskedPackages(stated, has_files, imports, matrix), dockerfile + readme
    versions = [] if given.framework else add_framework_bounds(asked, instructions, decisions)
    commands = add_python_packages(asked, instructions.commands, _own_names(repository), decisions)
    add_debian_packages(asked, instructions.commands, decisions)
    add_from_imports(asked, decisions)
    if not given.framework:
        choose_main_framework(asked, decisions)
    if not given.python:
        _choose_python(repository, instructions, stated, decisions, progress)
    if not given.as_of:
        lines = [*of_the_files.wanted, *of_the_files.constraints, *asked.added.values()]
        environment = _environment_files(repository, files, of_the_files)
        # The files of a package that lists no requirements say nothing of their age.
        sources = (environment, versions) if has_files else ([], commands or versions)
        choose_date(repository, *sources, lines, decisions, matrix)

    found = {
        "requirements": files,
        "pip": (*given.pip, *pip, *map(str, asked.added.values())),
        "apt": tuple(dict.fromkeys((*given.apt, *decisions.values("apt")))),
        **{key: value for key in ("framework", "python", "as_of") for value in decisions.values(key)},
    }
    return Survey(replace(project, settings=parse_settings(dict(given) | found)), decisions.all())


def _own_names(repository: Repository) -> set[str]:
    """Return the names under which a README may install the project itself."""
    packages = (re.fullmatch(r"(?:src/)?(\w+)/__init__\.py", file) for file in repository.files)
    metadata = "\n".join(repository.text(file) for file in PACKAGE_FILES if file in repository.files)
    declared = re.findall(r"""\bname *= *["']?([\w.-]+)""", metadata)[:1]
    names = (repository.folder.resolve().name, *declared, *(match[1] for match in packages if match))
    return set(map(canonicalize_name, names))


def _environment_files(repository: Repository, files: Sequence[str], requirements: Requirements) -> list[str]:
    """Return the files in `requirements`, with those that they include and those of local packages."""
    read = requirements.files
    included = (Path(os.path.relpath(path, repository.folder.resolve())).as_posix() for path in read)
    of_packages = (Path(package.path, name).as_posix() for package in requirements.local for name in PACKAGE_FILES)
    files, present = [split_extras(name)[0] for name in files], set(repository.files)
    names = (name for name in dict.fromkeys((*files, *included, *of_packages)) if name in present or name in files)
    # A submodule's files are in another history.
    return [
        name for name in names if not any(f"{parent}/.git" in present for parent in PurePosixPath(name).parents[:-1])
    ]


def _choose_python(
    repository: Repository, instructions: Instructions, stated: Requirements, decisions: Decisions, progress: Progress
) -> None:
    allowed = allowed_minors(stated.requires_python)
    has_pin_file = _PYTHON_VERSION in repository.files
    if has_pin_file and (pinned := pinned_python(repository.folder / _PYTHON_VERSION, progress)):
        version, place = pinned, _PYTHON_VERSION
    elif len(allowed) > 1 and (named := next(iter(_named_pythons(instructions)), None)):
        version, place = ".".join(named.version.split(".")[:2]), named.place
    else:
        for loose in (one for one in instructions.versions if one.name == "python" and one.kind != "exact"):
            decisions.ignore("python", loose.version, f"{loose.place} names it, but does not require exactly that")
        return
    if version in allowed:
        decisions.take("python", version, place)
    else:
        reason = "the files ask for another" if version in LIKELY_PYTHONS else "gpuenv does not build on it"
        decisions.ignore("python", version, f"{place} names it, but {reason}")


def _named_pythons(instructions: Instructions) -> list[MentionedVersion]:
    """Return the exact Pythons: those of commands such as `conda create python=3.8`, and then the others."""
    of_commands = [
        MentionedVersion("python", match[1], "exact", command.file, command.line)
        for command in instructions.commands
        for package in command.packages
        if not command.optional and (match := re.fullmatch(r"python==?(\d\.\d{1,2})[\d.*]*", package))
    ]
    return of_commands + [named for named in instructions.versions if (named.name, named.kind) == ("python", "exact")]
