"""Reading all that a project's `requirements` and `pip` ask for."""

from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement

from gpuenv.lock.model import DROP
from gpuenv.lock.python.requirement import parse_requirement, split_editable
from gpuenv.matrix import Matrix
from gpuenv.project.overrides import read_overrides
from gpuenv.project.project import Project
from gpuenv.project.readers.entries import add_entry, package_name
from gpuenv.project.readers.locks import is_lock
from gpuenv.project.readers.packages import expand_local_names
from gpuenv.project.requirements_file import Requirements, split_extras


def read_requirements(project: Project, matrix: Matrix | None = None) -> Requirements:
    """Read the project's requirements. One under `pip` replaces a file's for the same package."""
    found, settings = Requirements(matrix=matrix, folder=project.folder), project.settings
    found.has_project_file = bool(project.path and project.path.is_file())
    found.dropped = {name for name, value in read_overrides(settings.overrides).items() if value == DROP}
    locks = [name for name in settings.requirements if is_lock(split_extras(project.locate(name).name)[0])]
    for name in settings.requirements:
        if name not in locks:
            _read_file(found, project, name)
    found.confined = True
    for text in settings.pip:
        if not package_name(text):
            add_entry(found, text, project.folder, project.place("pip", text) or "pip")
    expand_local_names(found)
    bounds_before_locks = list(found.constraints)
    for name in locks:  # Last, since a lock is compared with all that the other files ask for.
        _read_file(found, project, name)
    locked = [line for line in found.constraints if line not in bounds_before_locks]
    _add_inline(found, [text for text in settings.pip if package_name(text)], locked)
    expand_local_names(found)
    found.editable = [line.name for line in found.wanted if line.url and line.name in found.editable]
    return found


def _read_file(found: Requirements, project: Project, name: str) -> None:
    # An option's file has an absolute path by now. It may be anywhere, as may one that is named with `..`.
    found.confined = not Path(name).is_absolute() and ".." not in PurePosixPath(name.replace("\\", "/")).parts
    found.require_reachable(
        project.locate(split_extras(name)[0]), project.place("requirements", name) or name, as_pip=True
    )
    found.read(project.locate(name))


def _add_inline(found: Requirements, texts: list[str], locked: list[Requirement]) -> None:
    inline = [parse_requirement(text, "pip") for text in texts]
    names = {line.name for line in inline}
    bounded = {line.name for line in inline if line.specifier or line.url}
    replaced = [line for line in found.wanted if line.name in names and line not in inline]
    unlocked = [line for line in locked if line.name in bounded and not _allows(inline, line)]
    for line in (*replaced, *unlocked):
        if str(line) != line.name:  # A bare name asks for nothing that could be lost.
            found.note(f"`pip` or --pip takes the place of {line} in the requirements files.")
    found.wanted = [*(line for line in found.wanted if line.name not in names), *inline]
    found.constraints = [line for line in found.constraints if line not in unlocked]
    found.editable = [name for name in found.editable if name not in names]
    found.editable += [line.name for text, line in zip(texts, inline, strict=True) if split_editable(text)[0]]


def _allows(lines: list[Requirement], pin: Requirement) -> bool:
    on_it = [line for line in lines if line.name == pin.name]
    return not any(line.url or (line.specifier & pin.specifier).is_unsatisfiable() for line in on_it)
