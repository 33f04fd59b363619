"""Collecting the files that a project copies into its image."""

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

# Inside a folder these are skipped, as they are secret or generated. They are copied if named explicitly.
_SKIPPED_PATTERNS = (".*", "*.key", "*.pem", "__pycache__", "gpuenv.lock*")
_GENERATED_FOLDER_MARKERS = ("pyvenv.cfg", "conda-meta", CONTEXT_MARK)


def collect_project_files(folder: Path, names: Sequence[str]) -> list[TarEntry]:
    """List the files to copy for these names. A lock may be untrusted, so nothing outside `folder` is read."""
    top = folder.resolve()
    entries: list[TarEntry] = []
    for name in names:
        path = Path(os.path.normpath(top / name))
        if PureWindowsPath(name).anchor or not (path.is_relative_to(top) and path.resolve().is_relative_to(top)):
            raise InputError(f"`files` names {name}, which is outside {top}.", "Move it into the project's folder.")
        if not path.exists():
            raise InputError(f"`files` names {name}, which {top} lacks.", "Check the name. It is not a pattern.")
        entries += _entries_under(path, top) if path.is_dir() else [_entry(path, top)]
    if names and not entries:
        raise InputError(f"`files` names {', '.join(names)}, where there is no file to copy.", "Check the names.")
    return _with_link_targets(entries, top)


def fingerprint(entries: Sequence[TarEntry]) -> str:
    """Return a hash of the entries' names, executable bits and content."""
    return digest_of({entry.name: [entry.executable, entry.link or sha256_of(entry.source)] for entry in entries})


def _with_link_targets(entries: Sequence[TarEntry], top: Path) -> list[TarEntry]:
    """Add the target of each symbolic link, at its own path, so that the link works in the image."""
    by_name = {entry.name: entry for entry in entries}
    links = [entry for entry in by_name.values() if entry.link]
    while links:
        link = links.pop()
        target = Path(os.path.realpath(link.source))
        _check_link(link, target, top, by_name)
        by_name[link.name] = replace(link, link=Path(os.path.relpath(target, link.source.parent)).as_posix())
        for entry in _entries_under(target, top) if target.is_dir() else [_entry(target, top)]:
            if by_name.setdefault(entry.name, entry) is entry and entry.link:
                links.append(entry)
    return list(by_name.values())


def _check_link(link: TarEntry, target: Path, top: Path, copied: Collection[str]) -> None:
    description = f"`files` includes {link.name}, a symbolic link to {link.link}"
    if not os.path.exists(target):  # noqa: PTH110  # Path's own raises for a loop of links
        raise InputError(f"{description}, which does not exist.", "Fix the link, or remove it.")
    if not target.is_relative_to(top):
        hint = "Move its target into the project, or name only the other files. Mount data with `gpuenv run`."
        raise InputError(f"{description}, which is outside {top}.", hint)
    name = target.relative_to(top).as_posix()
    is_copied = name in copied or any(other.startswith(f"{name}/") for other in copied)
    ancestors = [path for path in (target, *target.parents) if path != top and path.is_relative_to(top)]
    if not is_copied and any(map(_is_skipped, ancestors)):
        raise InputError(
            f"{description}, which is not copied unless it is named.", f"Add {name} to `files`, or remove the link."
        )


def _is_skipped(path: Path) -> bool:
    is_generated = path.is_dir() and any((path / marker).exists() for marker in _GENERATED_FOLDER_MARKERS)
    return is_generated or any(fnmatchcase(path.name, pattern) for pattern in _SKIPPED_PATTERNS)


def _entries_under(folder: Path, top: Path) -> Iterator[TarEntry]:
    for path in folder.iterdir():
        if _is_skipped(path):
            continue
        if path.is_symlink():
            yield TarEntry(path.relative_to(top).as_posix(), path, link=path.readlink().as_posix())
        elif path.is_file():
            yield _entry(path, top)
        elif path.is_dir():
            yield from _entries_under(path, top)


def _entry(path: Path, top: Path) -> TarEntry:
    """Describe a regular file. Windows has no mode bits, so a program is recognised by its first bytes."""
    if not path.is_file():
        raise InputError(f"`files` names {path}, which is not a plain file.", "Leave it out.")
    with path.open("rb") as file:
        return TarEntry(path.relative_to(top).as_posix(), path, file.read(4).startswith((b"#!", b"\x7fELF")))
