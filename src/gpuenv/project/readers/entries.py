"""One entry of a requirements file or of `pip`: a requirement, an editable one, or a path."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from packaging.utils import parse_sdist_filename, parse_wheel_filename

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import applies
from gpuenv.lock.python.requirement import MAX_REQUIREMENT_CHARACTERS, parse_requirement, split_editable
from gpuenv.matrix.versions import latest_patch
from gpuenv.project.pythons import LIKELY_PYTHONS
from gpuenv.project.readers.corrections import add_requirement
from gpuenv.text import shortened

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_NAMED = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[([^\]]*+)\])?\s*+@\s*+(.+)")
_PATH = re.compile(r"[./~\\]|[a-z]:[\\/]|file:|[\w.-]++[/\\][^:@]*+$|[^:@]*\.(?:whl|tar\.gz|zip)$", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/~]|[a-z]:/", re.IGNORECASE)
_EXTRAS = re.compile(r"\[([\w\s.,-]*+)\]$")


@dataclass(frozen=True)
class PathEntry:
    """An entry that names a folder or a file instead of a package."""

    path: str
    extras: tuple[str, ...] = ()
    marker: str = ""
    name: str | None = None

    def __str__(self) -> str:
        path = self.path if self.path.startswith((".", "/")) else f"./{self.path}"
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return "-e " * (not path.endswith(_ARCHIVES)) + path + extras + f" ; {self.marker}" * bool(self.marker)


def parse_path_entry(text: str) -> PathEntry | None:
    """Return the path that an entry names, or None if it is not that kind of entry."""
    if len(text) > MAX_REQUIREMENT_CHARACTERS or not text.strip().replace("\t", " ").isprintable():
        return None
    editable, text = split_editable(text)
    text, _, marker = (part.strip() for part in text.partition(";"))
    name, extras, target = named.groups("") if (named := _NAMED.fullmatch(text)) else (None, "", text)
    target = re.sub(r"^(?:file:/*)?(?:\$\{PROJECT_ROOT\}|\{root:uri\})", ".", target)  # PDM's and Hatch's
    if not (_PATH.match(target) or (editable and re.fullmatch(r"[\w.-]+(\[.*\])?", target))):
        return None
    if match := _EXTRAS.search(target):
        target, extras = target[: match.start()], match[1]
    target = target.partition("#")[0].strip().strip("'\"")
    if target.startswith("file:"):
        target = unquote(target.removeprefix("file:").removeprefix("//"))
    return PathEntry(target.replace("\\", "/") or ".", tuple(extras.replace(",", " ").split()), marker, name)


def normalized_pip_entry(text: str, place: str, relative_to: Path | None = None) -> str:
    """Check an entry of `pip`, and return it as `Settings` holds it.

    With `relative_to`, a path is taken from the current folder, and is returned relative to that one.
    """
    if entry := parse_path_entry(text):
        if relative_to:
            entry = replace(entry, path=os.path.relpath(os.path.expanduser(entry.path) or ".", relative_to))  # noqa: PTH111
        if _ABSOLUTE.match(entry.path) or os.path.normpath(entry.path).split("/")[0] == "..":
            raise outside_error(text, place)
        return str(entry)
    requirement = parse_requirement(text, place)
    return "-e " * (split_editable(text)[0] and (requirement.url or "").startswith("git+")) + str(requirement)


def package_name(text: str) -> str | None:
    """Return the package that an entry of `pip` names, or None for a path."""
    return None if parse_path_entry(text) else parse_requirement(text, "pip").name


def outside_error(text: str, place: str) -> InputError:
    return InputError(
        f"{place}: '{shortened(text)}' is a path outside the project's folder, which an image cannot hold.",
        "Move it into the project, or name its Git repository as NAME @ git+URL.",
    )


def add_entry(found: "Requirements", text: str, base: Path, place: str, as_constraint: bool = False) -> None:
    """Add one entry of a file in the folder `base`."""
    if not (entry := parse_path_entry(text)):
        requirement = parse_requirement(text, place)
        if split_editable(text)[0] and (requirement.url or "").startswith("git+") and not as_constraint:
            found.editable.append(requirement.name)
        add_requirement(found, requirement, place, as_constraint)
    elif entry.name and _ABSOLUTE.match(entry.path) and not found.holds(Path(entry.path)):
        found.note(
            f"{place.rpartition(', line ')[0] or place} names paths on the machine that wrote it, as `pip freeze` does "
            "under conda. Those packages come from the index, by their names."
        )
        add_requirement(found, parse_requirement(entry.name + _version_in(entry.path), place), place, as_constraint)
    elif as_constraint:
        found.note(f"{place}: a path is no constraint, and is skipped.")
    elif _applies(entry, place):
        add_path(found, entry, base, place)


def add_path(found: "Requirements", entry: PathEntry, base: Path, place: str) -> None:
    """Add a local package or archive. It is looked for beside its file, and then in the project's folder."""
    from gpuenv.project.readers.packages import add_local_package, is_package  # A package has entries in turn.

    candidates = [path for path in (base / entry.path, found.folder / entry.path) if found.holds(path)]
    if not candidates or re.match(r"~|[A-Za-z]:/", entry.path):
        raise outside_error(entry.path, place)
    is_archive = entry.path.endswith(_ARCHIVES)
    if not (target := next(filter(os.path.isfile if is_archive else is_package, candidates), None)):
        what = "no file" if is_archive else "no setup.py or pyproject.toml in"
        raise InputError(
            f"{place}: there is {what} '{shortened(entry.path)}'.",
            "Check the path. If it is in a Git submodule, run `git submodule update --init --recursive`.",
        )
    if not is_archive:
        add_local_package(found, target, entry.extras, place, entry.name)
        return
    try:
        name, version = (parse_wheel_filename if target.suffix == ".whl" else parse_sdist_filename)(target.name)[:2]
    except ValueError:
        raise InputError(
            f"{place}: the name of '{shortened(entry.path)}' does not give a package and its version.",
            "Name it as in ourlib-1.0.tar.gz, or unpack it and name the folder.",
        ) from None
    marker = f" ; {entry.marker}" if entry.marker else ""
    found.wanted.append(parse_requirement(f"{name}[{','.join(entry.extras)}]=={version}{marker}", place))
    if target.parent not in found.link_folders:
        found.link_folders.append(target.parent)


def _applies(entry: PathEntry, place: str) -> bool:
    if not entry.marker:
        return True
    requirement = parse_requirement(f"path ; {entry.marker}", place)
    return any(applies(requirement, latest_patch(minor)) for minor in LIKELY_PYTHONS)


def _version_in(path: str) -> str:
    """Return the pin that a wheel's file name gives, or nothing."""
    try:
        return f"=={parse_wheel_filename(path.rpartition('/')[2])[1].public}"
    except ValueError:
        return ""
