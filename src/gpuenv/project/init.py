"""Writing a first gpuenv.yaml."""

import os
from dataclasses import replace
from pathlib import Path

import yaml

from gpuenv.errors import InputError
from gpuenv.progress import SILENT, Progress
from gpuenv.project.inputs import DEFAULT_REQUIREMENTS, read_inputs
from gpuenv.project.project import FILE_NAME, Project, project_files
from gpuenv.project.pyproject import Pyproject
from gpuenv.project.pythons import pinned_python, with_required_python
from gpuenv.project.settings import FORMAT, Settings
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


def discover(project: Project, progress: Progress = SILENT) -> Project:
    """Fills in what the folder shows: its requirements file, its Python, and so its framework."""
    if existing := project_files(project.folder):
        raise InputError(f"{existing[0]} exists already.", "Edit it, or remove it first.")
    settings, folder = project.settings, project.folder
    present = {path.name.lower(): path for path in sorted(folder.iterdir(), reverse=True)}
    pyproject = Pyproject.read(present[_PYPROJECT]) if _PYPROJECT in present else None
    usual = [present[DEFAULT_REQUIREMENTS]] if DEFAULT_REQUIREMENTS in present else []
    usual += [pyproject.path] if pyproject and pyproject.describes_a_project else []
    files = [project.locate(name) for name in settings.requirements] or usual[:1]
    if not settings.requirements and usual[1:]:
        progress.note(f"The packages of {usual[1]} are not used, since there is {usual[0]}. -r names either or both.")
    names = tuple(Path(os.path.relpath(path, folder)).as_posix() for path in files)
    found = {"requirements": names, "python": settings.python or pinned_python(folder / ".python-version", progress)}
    project = replace(project, path=folder / FILE_NAME, settings=settings.model_copy(update=found))
    request = read_inputs(project, progress=progress, upgrade=True).request
    if pyproject and _PYPROJECT not in names:
        request = with_required_python(request, pyproject.requires_python(), progress=progress)
    chosen = {"framework": request.framework or None, "python": request.python}
    return replace(project, settings=project.settings.model_copy(update=chosen))


def write_project(project: Project) -> None:
    write_text(project.path or Path(FILE_NAME), format_settings(project.settings))


def format_settings(settings: Settings) -> str:
    given = {"format": FORMAT, **settings.model_dump(mode="json", exclude_defaults=True)}
    left = {f"# {key}: {example}": why for key, (example, why) in _SUGGESTIONS.items() if key not in given}
    width = max(map(len, left), default=0)
    hints = "".join(f"{line:{width}}  # {why}\n" for line, why in left.items())
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=10_000) + "\n" + hints
