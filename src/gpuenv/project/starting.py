"""Writing a first gpuenv.yaml."""

import os
from dataclasses import replace
from pathlib import Path

import yaml

from gpuenv.errors import InputError
from gpuenv.files import read_text, write_text
from gpuenv.project.inputs import USUAL_REQUIREMENTS, read_inputs
from gpuenv.project.project import FILE_NAME, Project, project_files
from gpuenv.project.settings import FORMAT, Settings

_USUAL_FILES = (USUAL_REQUIREMENTS, "pyproject.toml")
_SUGGESTIONS = {
    "driver": ("535", "the oldest driver that the image must run on"),
    "pip": ("[pandas]", "Python packages"),
    "apt": ("[git]", "Debian packages"),
    "devel": ("true", "keep compilers in the image, as torch.compile needs"),
    "env": ("{OMP_NUM_THREADS: 4}", "variables"),
    "files": ("[train.py]", "copied into /app"),
    "scripts": ("[check.py]", "your own workloads"),
}


def discover(project: Project) -> Project:
    """Fills in what the folder shows: its requirements file, its .python-version, and so its framework."""
    if existing := project_files(project.folder):
        raise InputError(f"{existing[0]} exists already.", "Edit it, or remove it first.")
    settings, folder = project.settings, project.folder
    usual = [each for name in _USUAL_FILES for each in sorted(folder.iterdir()) if each.name.lower() == name]
    usual = [each for each in usual if each.suffix != ".toml" or "[project]" in read_text(each)]
    files = [project.locate(each) for each in settings.requirements] or usual[:1]
    found = {
        "requirements": tuple(Path(os.path.relpath(each, folder)).as_posix() for each in files),
        "python": settings.python or _pinned_python(folder / ".python-version"),
    }
    project = replace(project, path=folder / FILE_NAME, settings=settings.model_copy(update=found))
    framework = read_inputs(project).request.framework
    return replace(project, settings=project.settings.model_copy(update={"framework": framework or None}))


def write_project(project: Project) -> None:
    write_text(project.path or Path(FILE_NAME), format_settings(project.settings))


def format_settings(settings: Settings) -> str:
    given = {"format": FORMAT, **settings.model_dump(mode="json", exclude_defaults=True)}
    left = {f"# {key}: {example}": why for key, (example, why) in _SUGGESTIONS.items() if key not in given}
    width = max(map(len, left), default=0)
    hints = "".join(f"{line:{width}}  # {why}\n" for line, why in left.items())
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=10_000) + "\n" + hints


def _pinned_python(path: Path) -> str | None:
    """pyenv's file may name an environment instead."""
    first = next(iter(read_text(path).split()), "") if path.is_file() else ""
    return ".".join(first.split(".")[:2]) if first[:2] == "3." else None
