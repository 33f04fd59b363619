"""Writing a first gpuenv.yaml."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from packaging.requirements import Requirement

from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.progress import SILENT, Progress
from gpuenv.project.inputs import DEFAULT_REQUIREMENTS, conflicting_requirement, read_inputs
from gpuenv.project.project import FILE_NAME, Project, parse_settings, project_files
from gpuenv.project.pyproject import Pyproject
from gpuenv.project.pythons import pinned_python, with_required_python
from gpuenv.project.settings import FORMAT, Settings
from gpuenv.resolver import Request, default_to_host_gpus
from gpuenv.resolver.no_solution import raise_no_solution
from gpuenv.resolver.search import read_search
from gpuenv.stack import Stack
from gpuenv.system.files import write_text

_PYPROJECT = "pyproject.toml"
_SUGGESTIONS = {
    "driver": ("535", "the oldest driver that the image must run on"),
    "pip": ("[pandas]", "Python packages"),
    "apt": ("[git]", "Debian packages"),
    "devel": ("true", "keep compilers in the image, as torch.compile needs"),
    "env": ("{OMP_NUM_THREADS: 4}", "variables"),
    "files": ("[train.py]", "copied into /app"),
    "scripts": ("[check.py]", "your own workloads"),
}


@dataclass(frozen=True)
class NewProject:
    """The result of `init_project`."""

    project: Project
    stack: Stack
    """The stack that it resolves to."""
    conflict: Requirement | None
    """A requirement of the project that asks for another release of the framework than the stack's."""


def init_project(
    settings: Settings | None = None, *, progress: Progress = SILENT, matrix: Matrix | None = None
) -> NewProject:
    """Write a gpuenv.yaml in the current folder. Raises RefusedError, and writes nothing, if no stack fits.

    What `settings` leaves open comes from the folder's requirements.txt or pyproject.toml, and from this host's GPUs.
    """
    settings = settings or Settings()
    # The GPUs are written by name, so that the file means the same on a machine that has none.
    host = default_to_host_gpus(Request(gpus=settings.gpus, driver=settings.driver), matrix)
    settings = parse_settings(dict(settings) | {"gpus": host.gpus, "driver": host.driver})
    project = discover(Project().overridden(settings), progress, matrix=matrix)
    request = Request(**project.settings.model_dump(include=set(Request.model_fields), exclude_none=True))
    search = read_search(request, matrix or builtin())
    # A suggested `gpuenv build` would leave out this folder's packages.
    stack = search.best() or raise_no_solution(search, "gpuenv init")
    write_project(project)
    return NewProject(project, stack, conflicting_requirement(project, stack, matrix))


def discover(project: Project, progress: Progress = SILENT, *, matrix: Matrix | None = None) -> Project:
    """Fill in the settings that a new project's folder shows: its requirements file, its Python and its framework."""
    if existing := project_files(project.folder):
        raise InputError(f"{existing[0]} exists already.", "Edit it, or remove it first.")
    settings, folder = project.settings, project.folder
    present = {path.name.lower(): path for path in sorted(folder.iterdir(), reverse=True)}
    pyproject = Pyproject.read(present[_PYPROJECT], matrix) if _PYPROJECT in present else None
    default_files = [present[DEFAULT_REQUIREMENTS]] if DEFAULT_REQUIREMENTS in present else []
    default_files += [pyproject.path] if pyproject and pyproject.describes_a_project else []
    files = [project.locate(name) for name in settings.requirements] or default_files[:1]
    if not settings.requirements and default_files[1:]:
        used, unused = default_files
        progress.note(f"The packages of {unused} are not used, since there is {used}. -r names either or both.")
    names = tuple(Path(os.path.relpath(path, folder)).as_posix() for path in files)
    discovered = {
        "requirements": names,
        "python": settings.python or pinned_python(folder / ".python-version", progress),
    }
    project = replace(project, path=folder / FILE_NAME, settings=parse_settings(dict(settings) | discovered))
    request = read_inputs(project, progress=progress, upgrade=True, matrix=matrix).request
    if pyproject and _PYPROJECT not in names:
        request = with_required_python(request, pyproject.requires_python(), progress=progress, matrix=matrix)
    chosen = {"framework": request.framework or None, "python": request.python}
    return replace(project, settings=parse_settings(dict(project.settings) | chosen))


def write_project(project: Project) -> None:
    """Write the project's settings to its gpuenv.yaml."""
    write_text(project.path or Path(FILE_NAME), format_settings(project.settings))


def format_settings(settings: Settings) -> str:
    """Return the text of a gpuenv.yaml, with common keys that are not set as comments."""
    values = {"format": FORMAT, **settings.model_dump(mode="json", exclude_defaults=True)}
    unset = {f"# {key}: {example}": why for key, (example, why) in _SUGGESTIONS.items() if key not in values}
    width = max(map(len, unset), default=0)
    hints = "".join(f"{line:{width}}  # {why}\n" for line, why in unset.items())
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=10_000) + "\n" + hints
