"""Turning another tool's lock into constraints, and settling where it contradicts the other files."""

from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.version import Version

from gpuenv.errors import InputError
from gpuenv.lock.python.conflicts import applies, without_tags
from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.matrix.conda_names import matches
from gpuenv.matrix.versions import latest_patch, number
from gpuenv.net.urls import require_valid_urls
from gpuenv.parsing.documents import parse_json, parse_toml
from gpuenv.project.pyproject import parse_requires_python
from gpuenv.project.readers.corrections import add_requirement, changed, comes_with_a_stack
from gpuenv.project.readers.entries import PathEntry, add_path
from gpuenv.project.readers.indexes import add_index_of, cuda_in, is_a_frameworks_index, is_pypi
from gpuenv.project.readers.lock_formats import READERS, OtherLock, OtherLockEntry
from gpuenv.text import shortened, some_of

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

_REMEDY = "Make it again with the tool that wrote it, or take it out of `requirements`."


def is_lock(name: str) -> bool:
    """Return whether a file's name is that of a lock. Other *.lock files are mostly in pip's format."""
    return any(fnmatchcase(name.lower(), pattern) for pattern in READERS)


def read_lock_file(found: "Requirements", path: Path, text: str, extras: Collection[str]) -> None:
    """Add a lock's versions. It also says what is wanted, unless the package beside it has been read."""
    is_alone = path.parent.resolve() not in found.packages
    lock = _parse(path, text, {*extras, *found.packages.get(path.parent.resolve(), ())})
    found.count(len(lock.entries), path)
    if lock.requires_python:
        required = parse_requires_python(lock.requires_python, str(path))
        found.requires_python.append(required)
        for entry in lock.entries:
            entry.pythons &= set(required.minors)
    by_name: dict[str, list[OtherLockEntry]] = {}
    for entry in lock.entries:
        if entry.pythons:
            by_name.setdefault(entry.name, []).append(entry)
    pythons = {minor for entry in lock.entries for minor in entry.pythons}
    chosen = {name: _one_for_each_python(entries) for name, entries in by_name.items()}
    for entry in (entries[0] for entries in chosen.values() if is_alone):
        if entry.path:
            local = PathEntry(str(entry.path), tuple(sorted(entry.extras)), name=entry.name)
            add_path(found, local, path.parent, str(path))
    for name, entries in chosen.items():
        if entries[0].path or _is_the_stacks(found, name):
            continue
        for entry in entries if is_alone else ():
            if entry.is_wanted:
                add_requirement(found, _line(entry, "", _marker(entry, pythons), path, entry.extras), str(path))
        _add_pins(found, entries, pythons, path, is_alone)


def _parse(path: Path, text: str, extras: Collection[str]) -> OtherLock:
    name = path.name.lower()
    read = next(reader for pattern, reader in READERS.items() if fnmatchcase(name, pattern))
    try:
        data = parse_json(text, str(path), _REMEDY) if name == "pipfile.lock" else parse_toml(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.", _REMEDY) from None
    try:
        lock = read(data, extras)  # type: ignore[arg-type]
        for entry in lock.entries:
            Version(entry.version or "0")
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        reason = f"it lacks {shortened(str(error))}" if isinstance(error, KeyError) else "a value has the wrong form"
        raise InputError(f"{path} is not a lock that gpuenv can read: {reason}.", _REMEDY) from None
    return OtherLock(lock.entries, str(lock.requires_python))


def _one_for_each_python(entries: list[OtherLockEntry]) -> list[OtherLockEntry]:
    """Give each Python to one of a package's entries: a build for CUDA before others, and then the newest."""

    def rank(entry: OtherLockEntry) -> tuple[bool, Version]:
        return bool(cuda_in(entry.version) or cuda_in(entry.index)), Version(entry.version or "0")

    taken: set[str] = set()
    ranked = sorted(entries, key=rank, reverse=True)
    for entry in ranked:
        entry.pythons -= taken
        taken |= entry.pythons
    return [entry for entry in ranked if entry.pythons]


def _is_the_stacks(found: "Requirements", name: str) -> bool:
    tools = found.matrices.build_tools
    is_plain_python = name in found.matrices.conda_names.same_on_pypi  # as nvidia-ml-py is
    return name in tools.pinned_by_frameworks or (tools.is_nvidia(name) and not is_plain_python)


def _add_pins(
    found: "Requirements", entries: list[OtherLockEntry], pythons: set[str], path: Path, is_alone: bool
) -> None:
    name, matrix = entries[0].name, found.matrices
    in_stack = comes_with_a_stack(name, matrix)
    asked = [line for line in found.wanted if line.name == name]
    if entries[0].url and not in_stack:
        # Only a requirement can say where a package comes from, and a constraint cannot.
        if asked or entries[0].is_wanted or path.name.lower() == "uv.lock":
            extras = {extra for line in asked for extra in line.extras}
            found.wanted = [line for line in found.wanted if line.name != name]
            markers = ((entry, _marker(entry, pythons)) for entry in entries if entry.url)
            found.wanted += (_line(entry, f" @ {entry.url} ", marker, path, extras) for entry, marker in markers)
        return
    for entry in filter(lambda entry: entry.version, entries):
        version = Version(entry.version)
        if in_stack:
            found.cuda = cuda_in(entry.version) or cuda_in(entry.index) or cuda_in(entry.url or "") or found.cuda
            if matches(version.local or "", matrix.conda_names.requirements.cpu_tags):
                found.note(f"{path}: {name} {version} is not a build for CUDA. The GPU's build is taken.")
        elif is_alone and _is_another_index(entry.index, found):
            add_index_of(found, name, require_valid_urls(entry.index, str(path)), path.parent, str(path))
        marker = _marker(entry, pythons) if len(entries) > 1 else ""
        pin = _line(entry, f"=={version.public if in_stack else version}", marker, path)
        add_requirement(found, pin, str(path), as_constraint=True)
    if contradicted := list(_contradicted(asked, entries)):
        found.wanted = [changed(line, bounds="") if line in contradicted else line for line in found.wanted]
        locked = some_of([entry.version for entry in entries])
        found.note(f"{path} has {name} {locked}, and another file asks for {contradicted[0]}. The lock is followed.")


def _is_another_index(url: str, found: "Requirements") -> bool:
    return "://" in url and not is_pypi(url) and not is_a_frameworks_index(url, found.matrices)


def _contradicted(asked: list[Requirement], entries: list[OtherLockEntry]) -> Iterator[Requirement]:
    for line in asked:
        locked = [
            Version(entry.version).public
            for entry in entries
            if entry.version and any(applies(line, latest_patch(minor)) for minor in entry.pythons)
        ]
        if locked and not any(without_tags(line.specifier).contains(version, True) for version in locked):
            yield line


def _marker(entry: OtherLockEntry, pythons: set[str]) -> str:
    """Return a marker for an entry's Pythons, among all those of its lock."""
    own = sorted(entry.pythons, key=number)
    others = sorted(pythons - entry.pythons, key=number)
    clauses = [f"!= '{minor}'" for minor in others if number(own[0]) < number(minor) < number(own[-1])]
    clauses += [f">= '{own[0]}'"] if others and number(others[0]) < number(own[0]) else []
    clauses += [f"<= '{own[-1]}'"] if others and number(others[-1]) > number(own[-1]) else []
    return " and ".join(f"python_version {clause}" for clause in clauses)


def _line(entry: OtherLockEntry, bounds: str, marker: str, path: Path, extras: Collection[str] = ()) -> Requirement:
    listed = f"[{','.join(sorted(map(str, extras)))}]" if extras else ""
    return parse_requirement(f"{entry.name}{listed}{bounds}{marker and '; '}{marker}", str(path))
