"""The locks of uv, Poetry and Pipenv, and pylock.toml, each read into one form."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import parse_qs, urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from gpuenv.lock.python.conflicts import applies
from gpuenv.matrix.versions import latest_patch, number
from gpuenv.parsing.poetry import poetry_bounds
from gpuenv.project.pythons import LIKELY_PYTHONS
from gpuenv.project.readers.indexes import cuda_in

_Table = dict[str, Any]
_EXTRA = re.compile(r"""extra\s*([=!])=\s*['"]([^'"]*)['"]|['"]([^'"]*)['"] (not )?in (?:extras|dependency_groups)""")
_CONSTANTS = {True: "os_name == 'posix'", False: "os_name != 'posix'"}


@dataclass
class OtherLockEntry:
    """One package of another tool's lock."""

    name: str
    version: str = ""
    url: str | None = None
    """Its Git commit or archive, as a requirement writes it."""
    path: str | None = None
    index: str = ""
    pythons: set[str] = field(default_factory=set)
    """The Pythons with which an image gets it."""
    is_wanted: bool = True
    """Whether it is asked for when no other file says what is."""
    extras: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.name, self.version, self.index = canonicalize_name(self.name), str(self.version), str(self.index)


@dataclass(frozen=True)
class OtherLock:
    """Another tool's lock, for Linux. Reading one raises LookupError, TypeError, AttributeError or ValueError."""

    entries: list[OtherLockEntry]
    requires_python: str = ""


def read_uv_lock(lock: _Table, extras: Collection[str]) -> OtherLock:
    """Follow the dependencies of the root package, with these extras, and with the GPU's side of a fork."""
    packages: list[_Table] = lock.get("package", [])
    entries = {id(package): _uv_entry(package) for package in packages}
    by_name: dict[str, list[_Table]] = {}
    for package in packages:
        by_name.setdefault(package["name"], []).append(package)
    roots = [package for package in packages if "." in package["source"].values()]
    roots = roots or [package for package in packages if package["name"] in lock.get("manifest", {}).get("members", ())]
    chosen = _with_gpu_side(lock, roots, extras)
    active = frozenset(f"extra-{len(root['name'])}-{root['name']}-{extra}" for root in roots for extra in chosen)

    def targets(package: _Table, extra: str, minor: str) -> Iterator[tuple[_Table, list[str]]]:
        for edge in (
            package.get("optional-dependencies", {}).get(extra, ()) if extra else package.get("dependencies", ())
        ):
            if _holds(edge.get("marker"), minor, active):
                keys = edge.keys() & {"version", "source"}
                matching = (other for other in by_name[edge["name"]] if all(other[key] == edge[key] for key in keys))
                yield from ((other, edge.get("extra", [])) for other in matching)

    for minor in _pythons(lock.get("requires-python")):
        pending, seen = [(root, extra) for root in roots or packages for extra in ("", *chosen)], set()
        while pending:
            package, extra = pending.pop()
            if (id(package), extra) in seen:
                continue
            seen.add((id(package), extra))
            entries[id(package)].pythons.add(minor)
            is_root = any(package is root for root in roots)
            entries[id(package)].is_wanted |= is_root or not roots
            for target, target_extras in targets(package, extra, minor):
                pending += [(target, each) for each in ("", *target_extras)]
                if is_root:
                    entries[id(target)].is_wanted = True
                    entries[id(target)].extras.update(target_extras)
    installed = [entries[id(package)] for package in packages if "virtual" not in package["source"]]
    return OtherLock(installed, lock.get("requires-python", ""))


def _uv_entry(package: _Table) -> OtherLockEntry:
    source = package["source"]
    url = source.get("url") and _with_folder(source["url"], source.get("subdirectory"))
    if "git" in source:
        parts = urlsplit(source["git"])
        folder = parse_qs(parts.query).get("subdirectory", [None])[0]
        url = _git_url(parts._replace(query="", fragment="").geturl(), parts.fragment, folder)
    path = source.get("editable") or source.get("directory") or source.get("path")
    version, index = package.get("version", ""), source.get("registry", "")
    return OtherLockEntry(package["name"], version, url, path, index, is_wanted=False)


def _with_gpu_side(lock: _Table, roots: list[_Table], extras: Collection[str]) -> set[str]:
    """Return the extras, where one that has the newest CUDA replaces the others that it conflicts with."""
    chosen, cudas = set(extras), {}
    for root in roots:
        for extra, edges in root.get("optional-dependencies", {}).items():
            origins = (f"{edge.get('version')} {edge.get('source', {}).get('registry')}" for edge in edges)
            if cuda := max(filter(None, map(cuda_in, origins)), key=number, default=None):
                cudas[extra] = number(cuda)
    for conflict in lock.get("conflicts", ()):
        sides = {side["extra"] for side in conflict if "extra" in side}
        if (for_gpu := sides & cudas.keys()) and not for_gpu & chosen:
            chosen = chosen - sides | {max(sorted(for_gpu), key=cudas.__getitem__)}
    return chosen


def read_poetry_lock(lock: _Table, extras: Collection[str]) -> OtherLock:
    metadata, entries = lock.get("metadata", {}), []
    required = poetry_bounds(metadata.get("python-versions", "*"))
    of_extras = {canonicalize_name(name) for extra in extras for name in lock.get("extras", {}).get(extra, ())}
    for package in lock.get("package", []):
        source, markers = package.get("source", {}), package.get("markers") or package.get("marker")
        marker = markers.get("main") if isinstance(markers, dict) else markers
        entry = OtherLockEntry(package["name"], package["version"])
        if source.get("type") == "git":
            commit = source.get("resolved_reference") or source["reference"]
            entry.url = _git_url(source["url"], commit, source.get("subdirectory"))
        elif source.get("type") == "url":
            entry.url = _with_folder(source["url"], source.get("subdirectory"))
        elif source.get("type") in ("directory", "file"):
            entry.path = source["url"]
        else:
            entry.index = source.get("url", "")
        groups = package.get("groups") or [package.get("category", "main")]
        entry.is_wanted = "main" in groups and (not package.get("optional") or entry.name in of_extras)
        pythons = _pythons(poetry_bounds(package.get("python-versions") or "*"))
        # A pin does no harm where its extra is not asked for.
        all_extras = frozenset(lock.get("extras", ()))
        choices = (frozenset(extras), all_extras, *(frozenset([extra]) for extra in all_extras))
        entry.pythons = {minor for minor in pythons if any(_holds(marker, minor, choice) for choice in choices)}
        entries.append(entry)
    return OtherLock(entries, required)


def read_pylock(lock: _Table, extras: Collection[str]) -> OtherLock:
    entries, active = [], frozenset((*extras, *lock.get("default-groups", ())))
    for package in lock["packages"]:
        entry = OtherLockEntry(package["name"], package.get("version", ""), index=package.get("index", ""))
        origin = package.get("vcs") or package.get("directory") or package.get("archive") or {}
        if "commit-id" in origin and "url" in origin:
            entry.url = _git_url(origin["url"], origin["commit-id"], origin.get("subdirectory"))
        elif "url" in origin:
            entry.url = _with_folder(origin["url"], origin.get("subdirectory"))
        entry.path = None if entry.url else origin.get("path")
        pythons = _pythons(package.get("requires-python"))
        entry.pythons = {minor for minor in pythons if _holds(package.get("marker"), minor, active)}
        entries.append(entry)
    return OtherLock(entries, lock.get("requires-python", ""))


def read_pipfile_lock(lock: _Table, extras: Collection[str]) -> OtherLock:
    entries, metadata = [], lock.get("_meta", {})
    indexes = {source.get("name"): source["url"] for source in metadata.get("sources", ())}
    for name, package in lock["default"].items():
        entry = OtherLockEntry(
            name, package.get("version", "").lstrip("="), index=indexes.get(package.get("index"), "")
        )
        if "git" in package:
            entry.url = _git_url(package["git"], package["ref"], package.get("subdirectory"))
        elif "://" in (location := package.get("file") or package.get("path") or ""):
            entry.url = location
        else:
            entry.path = location or None
        entry.pythons = {minor for minor in LIKELY_PYTHONS if _holds(package.get("markers"), minor, frozenset(extras))}
        entries.append(entry)
    python = metadata.get("requires", {}).get("python_version")
    return OtherLock(entries, f"=={python}.*" if python else "")


READERS: dict[str, Callable[[_Table, Collection[str]], OtherLock]] = {
    "uv.lock": read_uv_lock,
    "poetry.lock": read_poetry_lock,
    "pylock.toml": read_pylock,
    "pylock.*.toml": read_pylock,
    "pipfile.lock": read_pipfile_lock,
}
"""By the pattern of the file's name, in lower case."""


def _git_url(repository: str, commit: str, folder: str | None) -> str:
    repository = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", repository.removeprefix("git+"))
    return _with_folder(f"git+{repository}@{commit}", folder)


def _with_folder(url: str, folder: str | None) -> str:
    return f"{url}#subdirectory={folder}" if folder else str(url)


@cache
def _pythons(bounds: str | None) -> tuple[str, ...]:
    allowed = SpecifierSet(bounds or "")
    return tuple(minor for minor in LIKELY_PYTHONS if not (allowed & f"=={minor}.*").is_unsatisfiable())


@cache
def _holds(marker: str | None, minor: str, extras: frozenset[str]) -> bool:
    """Judge a marker for an image. A lock's markers may test for several extras at once, which PEP 508's cannot."""
    return not marker or applies(_without_extras(marker, extras), latest_patch(minor))


@cache
def _without_extras(marker: str, extras: frozenset[str]) -> Requirement:
    def constant(match: re.Match[str]) -> str:
        is_negated = match[1] == "!" or bool(match[4])
        return _CONSTANTS[((match[2] or match[3]) in extras) != is_negated]

    return Requirement(f"any ; {_EXTRA.sub(constant, marker)}")
