"""Reading a project's Git requirements and local packages, so that the solver runs none of their code."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from gpuenv.download.locked_file import LockedFile
from gpuenv.engine import NoEngineError
from gpuenv.errors import HostError, InputError
from gpuenv.lock.context import Context
from gpuenv.lock.fetch_files import fetch_into_cache
from gpuenv.lock.model import DROP, Additions, EditablePackage, LocalPackage, Lock
from gpuenv.lock.python.archive_metadata import COMPILED_SUFFIXES
from gpuenv.lock.python.backend_metadata import BackendReader
from gpuenv.lock.python.conflicts import applies
from gpuenv.lock.python.git import lock_commit, renamed
from gpuenv.lock.python.git_refs import GitUrl, nearest_version, resolve_commit, tagged_version
from gpuenv.lock.python.source_trees import BUILD_FILES, SourceTree, commit_tree, local_tree, read_source_text
from gpuenv.net.urls import redact
from gpuenv.parsing.package_metadata import PackageMetadata, read_metadata

_NO_VERSION = "0.0.0"
_PYTHONS = [f"3.{minor}" for minor in range(6, 20)]
_NAMES_AN_EXTENSION = re.compile(r"ext[_-]modules|Extension|cythonize|cffi_modules|cmake|meson|scikit.build|build\.py")


@dataclass(frozen=True)
class SourcePackage:
    """A package that comes from a Git repository or from a folder of the project."""

    asked_as: str | None
    """The name in its requirement, which may be a guess. None for a local package."""
    name: str
    version: str
    extras: tuple[str, ...]
    """Those that were asked for."""
    requires: tuple[str, ...]
    """Its Requires-Dist lines. Empty for a local package whose needs are in `Additions.pip`."""
    requires_python: str | None
    file: LockedFile | None
    """The packed commit."""
    editable: EditablePackage | None
    marker: str | None = None
    """The marker of its requirement."""


def read_source_packages(folder: Path, backend: BackendReader) -> tuple[SourcePackage, ...]:
    """Return the packages of the Git requirements, then the local ones. `folder` is the project's.

    The commits of the reader's earlier lock are kept. With no engine, a Git requirement is left out if only running
    its code tells its name or needs.
    """
    additions, earlier, context = backend.additions, backend.earlier, backend.context
    with ThreadPoolExecutor() as pool:
        requirements = list(_git_requirements(additions))
        files = list(pool.map(lambda requirement: _packed(requirement, additions, earlier, context), requirements))
    from_git = (_from_git(*pair, backend) for pair in zip(requirements, files, strict=True))
    packages = [package for package in from_git if package]
    checkouts = [package.editable.folder for package in packages if package.editable]
    packages += [_from_folder(local, folder, checkouts, backend) for local in additions.local]
    _require_one_source_each(packages)
    return tuple(packages)


def _git_requirements(additions: Additions) -> Iterator[Requirement]:
    overridden = set(map(canonicalize_name, additions.overrides))
    asked = (Requirement(text) for text in dict.fromkeys(additions.pip) if "git+" in text)
    overrides = (Requirement(text) for text in additions.overrides.values() if text != DROP and "git+" in text)
    for requirement in (*(each for each in asked if canonicalize_name(each.name) not in overridden), *overrides):
        if (requirement.url or "").startswith("git+") and any(applies(requirement, python) for python in _PYTHONS):
            yield requirement


def _packed(requirement: Requirement, additions: Additions, earlier: Lock | None, context: Context) -> LockedFile:
    """Put the requirement's commit in the cache. Its name and version are not yet the package's own."""
    url = GitUrl.parse(requirement.url or "")
    if earlier and (file := _locked_before(requirement, url, additions, earlier)):
        fetch_into_cache(earlier, [file], context.silent())
        return file
    address = url.at(resolve_commit(url, additions.as_of, context))
    return lock_commit(canonicalize_name(requirement.name), _NO_VERSION, address, context.sources)


def _locked_before(requirement: Requirement, url: GitUrl, additions: Additions, earlier: Lock) -> LockedFile | None:
    before = earlier.additions or Additions()
    if before.as_of != additions.as_of or requirement not in _git_requirements(before):
        return None
    files = (file for file in earlier.pip if file.index == "git")
    return next((file for file in files if replace(GitUrl.parse(file.url or ""), ref=url.ref) == url), None)


def _from_git(requirement: Requirement, file: LockedFile, backend: BackendReader) -> SourcePackage | None:
    additions, earlier, context = backend.additions, backend.earlier, backend.context
    asked_as, url, tree = canonicalize_name(requirement.name), GitUrl.parse(requirement.url or ""), commit_tree(file)
    shown = redact(requirement.url or "")
    if all(read_source_text(tree, url.subdirectory, name) is None for name in BUILD_FILES):
        raise InputError(
            f"{shown} has no pyproject.toml or setup.py.",
            "If the package is in a folder of that repository, end its URL with #subdirectory=FOLDER.",
        )
    metadata = _stated_metadata(tree, url.subdirectory, shown)
    if metadata.name is None or metadata.requires is None:
        if not context.engine:
            return None
        metadata = backend.of_tree(tree, url.subdirectory, shown, metadata)
    name, is_locked = _name(metadata, shown), bool(earlier and file in earlier.pip)
    version = file.version if is_locked else _version(metadata)
    if not version:
        version = tagged_version(file.url or "", context.sources) or _NO_VERSION
        _note_guessed_version(name, version, context)
    is_editable = asked_as in map(canonicalize_name, additions.editable)
    return SourcePackage(
        asked_as=asked_as,
        name=name,
        version=version,
        extras=tuple(sorted(requirement.extras)),
        requires=_requires_dist(metadata, shown),
        requires_python=metadata.requires_python,
        file=renamed(file, name, version).model_copy(update={"added": False}),
        editable=EditablePackage(name=name, version=version, checkout=asked_as) if is_editable else None,
        marker=str(requirement.marker) if requirement.marker else None,
    )


def _from_folder(local: LocalPackage, folder: Path, checkouts: list[str], backend: BackendReader) -> SourcePackage:
    context = backend.context
    tree, shown = local_tree(folder, local.path, checkouts), f"The local package {local.path}"
    metadata = _stated_metadata(tree, local.path, shown)
    if metadata.name is None or (local.metadata_digest and metadata.requires is None):
        if not context.engine:
            raise NoEngineError(
                f"{shown} states its name or needs only when its setup.py runs. That takes a container, "
                "and no engine answers.",
                "Start Docker or Podman, or state `name` and `dependencies` under [project] in its pyproject.toml.",
            )
        metadata = backend.of_tree(tree, local.path, shown, metadata)
    name = _name(metadata, shown)
    if not (version := _version(metadata)):
        with suppress(HostError):  # It need not be in a Git repository.
            version = nearest_version(folder / local.path, "HEAD", context.sources)
        _note_guessed_version(name, version := version or _NO_VERSION, context)
    return SourcePackage(
        asked_as=None,
        name=name,
        version=version,
        extras=local.extras,
        requires=_requires_dist(metadata, shown) if local.metadata_digest else (),
        requires_python=metadata.requires_python,
        file=None,
        editable=EditablePackage(name=name, version=version, path=local.path, compiled=_is_compiled(tree, local.path)),
    )


def _stated_metadata(tree: SourceTree, folder: str, shown: str) -> PackageMetadata:
    try:
        return read_metadata(partial(read_source_text, tree, folder))
    except ValueError as error:
        raise InputError(f"{shown} cannot be read: {str(error).rstrip('.')}.", "Fix that file.") from error


def _name(metadata: PackageMetadata, shown: str) -> str:
    # setuptools turns any other characters into a dash.
    if not (name := canonicalize_name(re.sub(r"[^A-Za-z0-9]+", "-", metadata.name or "").strip("-"))):
        raise InputError(f"{shown} has no name.", "Give it one in its pyproject.toml or setup.py.")
    return name


def _version(metadata: PackageMetadata) -> str | None:
    try:
        return str(Version(metadata.version or ""))
    except ValueError:
        return None


def _note_guessed_version(name: str, version: str, context: Context) -> None:
    source = "" if version == _NO_VERSION else ", from its nearest Git tag"
    context.progress.note(f"The files of {name} state no version, so it is locked as {version}{source}.")


def _requires_dist(metadata: PackageMetadata, shown: str) -> tuple[str, ...]:
    try:
        return metadata.requires_dist()
    except ValueError as error:
        problem = redact(str(error).splitlines()[0])
        raise InputError(f"{shown} has a requirement that cannot be read: {problem}.", "Fix it.") from error


def _is_compiled(tree: SourceTree, folder: str) -> bool:
    """Tell whether the build compiles. Research code often has C or CUDA files that only it compiles, at run time."""
    build_files = "\n".join(read_source_text(tree, folder, name) or "" for name in BUILD_FILES)
    has_sources = "cffi_modules" in build_files or any(name.endswith(COMPILED_SUFFIXES) for name in tree)
    return has_sources and bool(_NAMES_AN_EXTENSION.search(build_files))


def _require_one_source_each(packages: list[SourcePackage]) -> None:
    sources: dict[str, str] = {}
    for package in (package for package in packages if not package.marker):
        source = package.file.url if package.file else package.editable and package.editable.path
        if (first := sources.setdefault(package.name, str(source))) != source:
            message = f"{package.name} comes from both {redact(first)} and {redact(str(source))}."
            raise InputError(message, "Keep one of them, or drop the other.", settings=("overrides",))
