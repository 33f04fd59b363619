"""A project: its folder, its settings, and the name of its image."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement

from gpuenv.errors import InputError
from gpuenv.image.names import default_name, name_in_project
from gpuenv.lock import Lock
from gpuenv.project.project_file import read_with_locations
from gpuenv.project.requirement import parse_requirement
from gpuenv.project.settings import Settings

FILE_NAME = "gpuenv.yaml"
_FILE_NAMES = (FILE_NAME, "gpuenv.yml")


@dataclass(frozen=True)
class Project:
    path: Path | None = None
    """Its file. None: it is made of options alone, in the current folder."""
    settings: Settings = field(default_factory=Settings)
    places: Mapping[tuple[str, str], str] = field(default_factory=dict, compare=False)
    """By key and value: the file and line where that is written."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """One for each requirement of the file that an option has replaced."""

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def lock_path(self) -> Path:
        return self.folder / "gpuenv.lock"

    def locate(self, name: str) -> Path:
        """A path that the settings name, with either kind of slash."""
        return self.folder / name.replace("\\", "/")

    def place(self, key: str, value: str) -> str | None:
        """None for what an option gave."""
        return self.places.get((key, value))

    def overridden(self, options: Settings) -> "Project":
        """What `options` sets takes the place of the file's. Packages and requirements files add to the file's."""
        own, changes = self.settings, options.model_dump(exclude_defaults=True)
        pip = [parse_requirement(text, "--pip") for text in options.pip]
        names = {new.name for new in pip}
        kept = [text for text in own.pip if Requirement(text).name not in names]
        replaced = [text for text in own.pip if text not in (*kept, *map(str, pip))]
        notes = tuple(f"--pip takes the place of {text} in {self.path}." for text in replaced)
        changes |= {
            "pip": (*kept, *map(str, pip)),
            "apt": (*own.apt, *options.apt),
            "requirements": (*own.requirements, *(str(Path(name).absolute()) for name in options.requirements)),
        }
        return replace(self, settings=own.model_copy(update=changes), notes=self.notes + notes)


def find_project(path: Path | None = None) -> Project | None:
    """Reads that file, or the gpuenv.yaml of that folder or of the current one. None where the folder has none."""
    path = path or Path()
    if not path.is_dir():
        return Project(path, *read_with_locations(path))
    found = project_files(path)
    if len(found) > 1:
        raise InputError(f"There are two project files, {found[0]} and {found[1]}.", "Keep one.")
    return Project(found[0], *read_with_locations(found[0])) if found else None


def project_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.lower() in _FILE_NAMES)


def image_name(project: Project | None, lock: Lock) -> str:
    """The name that `gpuenv build` gives the image. It is never that of the stack's own image, if it adds to it."""
    if project and project.settings.image:
        return project.settings.image
    if not (project and project.path):
        return default_name(lock.stack, lock.additions)
    return name_in_project(project.folder, lock.stack)
