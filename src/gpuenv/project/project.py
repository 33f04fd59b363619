"""A project: its folder, its settings, and the name of its image."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.utils import canonicalize_name
from pydantic import ValidationError

from gpuenv.errors import InputError
from gpuenv.image.names import default_name, name_in_project
from gpuenv.lock import Lock
from gpuenv.matrix import Matrix
from gpuenv.model import describe_problems
from gpuenv.project.project_file import read_with_locations
from gpuenv.project.readers.entries import normalized_pip_entry, package_name
from gpuenv.project.settings import Settings
from gpuenv.text import shortened

FILE_NAME = "gpuenv.yaml"
_FILE_NAMES = (FILE_NAME, "gpuenv.yml")


@dataclass(frozen=True)
class Project:
    """A project: its file, if it has one, and its settings."""

    path: Path | None = None
    """The project file. None for a project that is made of options alone, in the current folder."""
    settings: Settings = field(default_factory=Settings)
    """The file's keys, with the options applied."""
    places: Mapping[tuple[str, str], str] = field(default_factory=dict, compare=False)
    """The file and line of each setting, by its key and value."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """A note for each requirement of the file that an option has replaced."""

    @property
    def folder(self) -> Path:
        """The folder that the settings' paths are relative to."""
        return self.path.parent if self.path else Path()

    @property
    def lock_path(self) -> Path:
        """The path of the project's gpuenv.lock."""
        return self.folder / "gpuenv.lock"

    def locate(self, name: str) -> Path:
        """Return the path of a file that the settings name, with either kind of slash."""
        return self.folder / name.replace("\\", "/")

    def place(self, key: str, value: str) -> str | None:
        """Return the file and line of a setting's value, or None if it did not come from the file."""
        return self.places.get((key, value))

    def overridden(self, options: Settings) -> "Project":
        """Return the project with `options` on top.

        What `options` sets replaces the file's value. Packages and requirements files are added to the file's.
        """
        current, changes = self.settings, options.model_dump(exclude_defaults=True)
        pip = [normalized_pip_entry(text, "pip", relative_to=self.folder) for text in options.pip]
        names = {package_name(text) or text for text in pip}
        remaining = [text for text in current.pip if (package_name(text) or text) not in names]
        replaced = [text for text in current.pip if text not in (*remaining, *pip)]
        notes = tuple(f"--pip takes the place of {text} in {self.path}." for text in replaced)
        chosen = {package_name(text) for text in pip if text != package_name(text)} | (
            {"python"} if options.python else set()
        )
        overrides = {name: value for name, value in current.overrides.items() if canonicalize_name(name) not in chosen}
        notes += tuple(
            f"Your option takes the place of the override of {name}." for name in current.overrides.keys() - overrides
        )
        changes |= {
            "overrides": overrides | options.overrides,
            "pip": (*remaining, *pip),
            "apt": (*current.apt, *options.apt),
            "conda": (*current.conda, *options.conda),
            "requirements": (*current.requirements, *(str(Path(name).absolute()) for name in options.requirements)),
        }
        return replace(self, settings=parse_settings(dict(current) | changes), notes=self.notes + notes)


def parse_settings(values: Mapping[str, object]) -> Settings:
    """Validate settings that come from outside a project file. Raises InputError."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"][0] == "apt":
            message = f"{shortened(repr(problem['input']))} is not a Debian package's name."
            raise InputError(message, "Give a name such as libgl1.", settings=("apt",)) from None
        raise InputError(f"The settings are not valid: {describe_problems(error)}.", "Correct them.") from None


def find_project(path: Path | None = None, *, matrix: Matrix | None = None) -> Project | None:
    """Read a project file, or the gpuenv.yaml of a folder (by default the current one). None if the folder has none."""
    path = path or Path()
    if not path.is_dir():
        return Project(path, *read_with_locations(path, matrix=matrix))
    files = project_files(path)
    if len(files) > 1:
        raise InputError(f"There are two project files, {files[0]} and {files[1]}.", "Keep one.")
    return Project(files[0], *read_with_locations(files[0], matrix=matrix)) if files else None


def project_files(folder: Path) -> list[Path]:
    """Return a folder's gpuenv.yaml and gpuenv.yml, in any letter case."""
    return sorted(path for path in folder.iterdir() if path.name.lower() in _FILE_NAMES)


def image_name(project: Project | None, lock: Lock, *, matrix: Matrix | None = None) -> str:
    """Return the name that `gpuenv build` gives the image.

    An image that adds to its stack never gets the name of the stack's own image.
    """
    if project and project.settings.image:
        return project.settings.image
    if not (project and project.path):
        return default_name(lock.stack, lock.additions, matrix=matrix)
    return name_in_project(project.folder, lock.stack, matrix=matrix)
