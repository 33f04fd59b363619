"""The files that a project copies into its image."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath

from gpuenv.errors import InputError
from gpuenv.model import digest_of
from gpuenv.system.files import sha256_of
from gpuenv.system.tar import TarEntry

CONTEXT_MARK = ".gpuenv-context"

# Inside a folder these are passed over, since they are secrets or are made again. Named outright, they are copied.
_PASSED_OVER = (".*", "*.key", "*.pem", "__pycache__", "gpuenv.lock*")
_MARKS_OF_MADE_FOLDERS = ("pyvenv.cfg", "conda-meta", CONTEXT_MARK)


def collect_project_files(folder: Path, names: Sequence[str]) -> list[TarEntry]:
    """A lock may be anyone's, so nothing outside its folder is read."""
    top = folder.resolve()
    entries: list[TarEntry] = []
    for name in names:
        path = Path(os.path.normpath(top / name))
        if PureWindowsPath(name).anchor or not (path.is_relative_to(top) and path.resolve().is_relative_to(top)):
            raise InputError(f"`files` names {name}, which is outside {top}.", "Move it into the project's folder.")
        if not path.exists():
            raise InputError(f"`files` names {name}, which {top} lacks.", "Check the name. It is not a pattern.")
        entries += _under(path, top) if path.is_dir() else [_entry(path, top)]
    if names and not entries:
        raise InputError(f"`files` names {', '.join(names)}, where there is no file to copy.", "Check the names.")
    return _with_link_targets(entries, top)


def fingerprint(entries: Sequence[TarEntry]) -> str:
    return digest_of({entry.name: [entry.executable, entry.link or sha256_of(entry.source)] for entry in entries})


def _with_link_targets(entries: Sequence[TarEntry], top: Path) -> list[TarEntry]:
    """What a link leads to is copied too, at its own place, so that the link works in the image."""
    found = {entry.name: entry for entry in entries}
    links = [entry for entry in found.values() if entry.link]
    while links:
        link = links.pop()
        target = Path(os.path.realpath(link.source))
        _check_link(link, target, top, found)
        found[link.name] = replace(link, link=Path(os.path.relpath(target, link.source.parent)).as_posix())
        for entry in _under(target, top) if target.is_dir() else [_entry(target, top)]:
            if found.setdefault(entry.name, entry) is entry and entry.link:
                links.append(entry)
    return list(found.values())


def _check_link(link: TarEntry, target: Path, top: Path, copied: Collection[str]) -> None:
    leads = f"`files` takes in {link.name}, a symbolic link to {link.link}"
    if not os.path.exists(target):  # noqa: PTH110  # Path's own raises for a loop of links
        raise InputError(f"{leads}, which does not exist.", "Mend the link, or remove it.")
    if not target.is_relative_to(top):
        hint = "Move what it leads to into the project, or name only the other files. Mount data with `gpuenv run`."
        raise InputError(f"{leads}, which is outside {top}.", hint)
    name = target.relative_to(top).as_posix()
    is_copied = name in copied or any(other.startswith(f"{name}/") for other in copied)
    way = [path for path in (target, *target.parents) if path != top and path.is_relative_to(top)]
    if not is_copied and any(map(_is_passed_over, way)):
        raise InputError(
            f"{leads}, which is not copied unless it is named.", f"Add {name} to `files`, or remove the link."
        )


def _is_passed_over(path: Path) -> bool:
    is_made = path.is_dir() and any((path / mark).exists() for mark in _MARKS_OF_MADE_FOLDERS)
    return is_made or any(fnmatchcase(path.name, pattern) for pattern in _PASSED_OVER)


def _under(folder: Path, top: Path) -> Iterator[TarEntry]:
    for path in folder.iterdir():
        if _is_passed_over(path):
            continue
        if path.is_symlink():
            yield TarEntry(path.relative_to(top).as_posix(), path, link=path.readlink().as_posix())
        elif path.is_file():
            yield _entry(path, top)
        elif path.is_dir():
            yield from _under(path, top)


def _entry(path: Path, top: Path) -> TarEntry:
    """Windows keeps no mode, so a program is known by how it begins."""
    if not path.is_file():
        raise InputError(f"`files` names {path}, which is not a plain file.", "Leave it out.")
    with path.open("rb") as file:
        return TarEntry(path.relative_to(top).as_posix(), path, file.read(4).startswith((b"#!", b"\x7fELF")))
