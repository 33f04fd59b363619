"""The files of a local package or of a packed commit, and which of them an image gets."""

import os
import posixpath
import re
import tarfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from pathlib import Path, PurePosixPath, PureWindowsPath

from gpuenv.download.blob_store import cached_path
from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import InputError, RefusedError
from gpuenv.lock.python.git import TOP_FOLDER
from gpuenv.system.files import detect_encoding

BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
LARGEST_DATA_BYTES = 5_000_000
MOST_DATA_BYTES = 50_000_000

_LARGEST_CODE_BYTES = 20_000_000
_LARGEST_TEXT_BYTES = 250_000
_MOST_FILES_IN_FOLDER = 500
_MOST_LINKS = 8
NATIVE_CODE = {
    *(".pyx", ".pxd", ".pxi", ".c", ".cc", ".cpp", ".cxx", ".cu", ".rs"),
    *(".cuh", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp"),
}
_CODE = {".py", ".pyi", *NATIVE_CODE}
_TEXT = {"", ".cfg", ".cmake", ".in", ".ini", ".json", ".md", ".rst", ".sh", ".toml", ".txt", ".yaml", ".yml", ".build"}
_CHECKPOINTS_AND_NOTEBOOKS = {".bin", ".ckpt", ".gguf", ".h5", ".ipynb", ".onnx", ".pt", ".pth", ".safetensors"}
_SECRET = (".*", "*.key", "*.pem", "*.p12", "*.pfx", "*.env", "id_rsa*", "id_ed25519*")
_SECRET_UNLESS_CODE = (
    "*credentials*",
    "*secret*",
    "kaggle.json",
    "service[-_]account*",
    "token",
    "token.*",
    "*_token.*",
)
_GENERATED = ("__pycache__", "*.egg-info", "*.dist-info", "*.cpython-*.so", "*.sif", "node_modules", "gpuenv.lock*")
_SKIPPED = re.compile("|".join(map(translate, (*_SECRET, *_GENERATED))))
_OUTPUT_FOLDERS = ("build", "dist", "wandb")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta", ".gpuenv-context")


@dataclass(frozen=True)
class SourceFile:
    """A file of a package's sources: a file of this host, or a part of a packed commit."""

    path: Path
    size: int
    offset: int = 0
    executable: bool = False
    """Whether a commit says so. A local file never does, since not every host has that bit."""

    def read(self) -> bytes:
        """Return its content."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            return file.read(self.size)


SourceTree = Mapping[str, SourceFile]
"""Files by relative path, with forward slashes."""


def package_folder(project: Path, path: str) -> Path:
    """Return a local package's folder. A lock may be untrusted, so that must be inside the project."""
    top = project.resolve()
    if PureWindowsPath(path).anchor or ".." in path.split("/") or not (top / path).resolve().is_relative_to(top):
        raise InputError(f"The local package {path} is outside {top}.", "Move it into the project's folder.")
    if not any((top / path / name).is_file() for name in BUILD_FILES):
        raise InputError(f"{top / path} has no pyproject.toml or setup.py.", "Check the local package's path.")
    return top / path


def local_tree(project: Path, path: str, skipped: Collection[str] = ()) -> SourceTree:
    """List a local package's files by their paths in the project, without secrets, generated files and data sets.

    It includes the README and licence of the folders above, which a package may name. `skipped` are folders.
    """
    top, folder = project.resolve(), package_folder(project, path)
    above = (parent for parent in folder.parents if parent.is_relative_to(top))
    shared = [file for parent in above for name in ("README*", "LICEN[CS]E*", "VERSION*") for file in parent.glob(name)]
    files = (*_files_under(folder, top, {top / name for name in skipped}), *shared)
    return {
        file.relative_to(top).as_posix(): SourceFile(file, file.stat().st_size)
        for file in files
        if os.path.isfile(file) and not _is_skipped(file.name) and _leads_inside(file, top)  # noqa: PTH113
    }


def commit_tree(file: LockedFile) -> SourceTree:
    """List the files of a packed commit, which must be in the cache. A link to a file stands for that file."""
    path, files, links = cached_path(file.sha256), {}, {}
    try:
        with tarfile.open(path, "r:", encoding="utf-8") as archive:
            for member in archive:
                name = member.name.removeprefix(f"{TOP_FOLDER}/")
                if PureWindowsPath(name).anchor or {"..", ".git"} & set(re.split(r"[/\\]", name.lower())):
                    continue
                if member.isreg() and not member.issparse():
                    files[name] = SourceFile(path, member.size, member.offset_data, bool(member.mode & 0o100))
                elif member.issym():
                    links[name] = posixpath.normpath(posixpath.join(posixpath.dirname(name), member.linkname))
    except tarfile.TarError as error:
        raise RefusedError(f"{file.file_name} cannot be unpacked: {error}.", "Lock again.") from error
    return files | dict(_linked(files, links))


def read_source_text(tree: SourceTree, folder: str, name: str) -> str | None:
    """Return the text of a file by its path from a folder of the tree, or None if there is no such file."""
    file = tree.get(posixpath.normpath(posixpath.join(folder, name)))
    if not file or file.size > _LARGEST_CODE_BYTES:
        return None
    raw = file.read()
    return raw.decode(detect_encoding(raw), errors="replace").replace("\r\n", "\n")


def needed_to_import(tree: SourceTree, folder: str) -> SourceTree:
    """Choose the files for an image: all code, small text files, and the small data files of Python packages.

    `folder` is the package's own in the tree. Its data sets and documents are not package data.
    """
    top = PurePosixPath(folder)
    paths = {name: PurePosixPath(name) for name in sorted(tree)}
    paths = {name: path for name, path in paths.items() if not any(map(_is_skipped, {*path.parts} - {*top.parts}))}
    packages = {path.parent for path in paths.values() if path.name == "__init__.py"} - {top, *top.parents}
    with_code = {path.parent for path in paths.values() if path.suffix == ".py"} - {top, *top.parents}
    siblings = Counter(path.parent for path in paths.values())
    kept, data = {}, []
    for name, path in paths.items():
        size, suffix = tree[name].size, path.suffix.lower()
        if suffix in _CODE and size <= _LARGEST_CODE_BYTES:
            kept[name] = tree[name]
        elif suffix in _CHECKPOINTS_AND_NOTEBOOKS or size > LARGEST_DATA_BYTES:
            continue
        elif suffix in _TEXT and size <= _LARGEST_TEXT_BYTES and (path.parent == top or path.name in BUILD_FILES):
            kept[name] = tree[name]
        elif siblings[path.parent] <= _MOST_FILES_IN_FOLDER and (
            (suffix in _TEXT and size <= _LARGEST_TEXT_BYTES)
            or path.parent in with_code
            or packages.intersection(path.parents)
        ):
            data.append(name)
    total = 0
    for name in sorted(data, key=lambda name: tree[name].size):
        if (total := total + tree[name].size) <= MOST_DATA_BYTES:
            kept[name] = tree[name]
    return dict(sorted(kept.items()))


def _is_skipped(name: str) -> bool:
    if _SKIPPED.match(name):
        return True
    may_hold_secret = PurePosixPath(name).suffix in _TEXT - {""} or name in ("credentials", "token")
    return may_hold_secret and any(fnmatchcase(name.lower(), pattern) for pattern in _SECRET_UNLESS_CODE)


def _leads_inside(path: Path, top: Path) -> bool:
    """Tell whether the path is no link, or a link to something of the project that is not secret."""
    if not path.is_symlink():
        return True
    target = Path(os.path.realpath(path))
    return target.is_relative_to(top) and not any(map(_is_skipped, target.relative_to(top).parts))


def _files_under(folder: Path, top: Path, skipped: Collection[Path], linked: bool = False) -> Iterator[Path]:
    try:
        entries = list(os.scandir(folder))
    except PermissionError:
        return  # A container that ran as root may have left it.
    names = {entry.name for entry in entries}
    is_output = folder.name in _OUTPUT_FOLDERS and not names.intersection(("__init__.py", *BUILD_FILES))
    is_data_set = len(names) > _MOST_FILES_IN_FOLDER and not any(name.endswith(tuple(_CODE)) for name in names)
    if folder != top and (is_output or is_data_set or names.intersection(_ENVIRONMENT_MARKERS)):
        return
    for path in (Path(entry.path) for entry in entries if not _is_skipped(entry.name)):
        if not os.path.isdir(path):  # noqa: PTH112  # Path's own raises for a loop of links
            yield path
        elif path in skipped:
            continue
        elif not path.is_symlink():
            yield from _files_under(path, top, skipped, linked)
        elif not linked and _leads_inside(path, top) and not folder.resolve().is_relative_to(path.resolve()):
            yield from _files_under(path, top, skipped, linked=True)


def _linked(files: SourceTree, links: Mapping[str, str]) -> Iterator[tuple[str, SourceFile]]:
    """Yield the files that a commit's links lead to, under the links' own paths."""
    for name, target in links.items():
        for _ in range(_MOST_LINKS):
            target = links.get(target, target)
        if target in files:
            yield name, files[target]
        elif not name.startswith(f"{target}/"):
            inside = (path for path in files if path.startswith(f"{target}/"))
            yield from ((name + path.removeprefix(target), files[path]) for path in inside)
