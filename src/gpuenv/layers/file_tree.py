"""The files that a stack of layers shows, and the small layers that follow from them: links, and removals."""

import posixpath
import tarfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from gpuenv.errors import RefusedError
from gpuenv.layers.model import BuiltLayer, FileKind
from gpuenv.layers.writer import header_of
from gpuenv.system.tar_reader import WHITEOUT_PREFIX, hidden_by


def merged_files(layers: Iterable[BuiltLayer]) -> dict[str, FileKind]:
    """Return the paths of an image with these layers."""
    files: dict[str, FileKind] = {}
    for layer in layers:
        whiteouts = {path for path in layer.files if path.rpartition("/")[2].startswith(WHITEOUT_PREFIX)}
        if hidden := tuple(f"{hidden_by(PurePosixPath(path))}/" for path in whiteouts):
            files = {path: kind for path, kind in files.items() if not f"{path}/".startswith(hidden)}
        files |= {path: kind for path, kind in layer.files.items() if path not in whiteouts}
    return files


def whiteout_of(path: str) -> tarfile.TarInfo:
    """Return the entry that hides a path of the layers below."""
    folder, name = posixpath.split(path)
    return header_of(posixpath.join(folder, WHITEOUT_PREFIX + name))


def removals(layers: Sequence[BuiltLayer], packages: Collection[str], site_packages: str) -> list[tarfile.TarInfo]:
    """Return the whiteouts that uninstall these packages: their files, their bytecode, and folders left empty."""
    installed = {name: paths for layer in layers for name, paths in layer.packages.items()}
    if not (owned := {path for name in packages for path in installed.get(name, ())}):
        return []
    files = [path for path, kind in merged_files(layers).items() if kind != "folder"]
    removed = {path for path in files if path in owned or _source_of(path) in owned}
    folders = {posixpath.dirname(path) for path in files if path not in removed}
    in_use = {str(parent) for folder in folders for parent in PurePosixPath(folder, "file").parents}

    def topmost(path: str) -> str:
        folder = posixpath.dirname(path)
        return topmost(folder) if folder.startswith(f"{site_packages}/") and folder not in in_use else path

    return [whiteout_of(path) for path in sorted(set(map(topmost, removed)))]


def library_links(
    layers: Sequence[BuiltLayer], folder: str, patterns: Sequence[str], renamed: Mapping[str, str]
) -> list[tarfile.TarInfo]:
    """Return `folder`, with links to the libraries that lie beside or below it. The Dockerfile's `find` does the same.

    A library that matches one of `patterns` is linked under its own name. `renamed` may also name one of the system's.
    """
    files, top = sorted(f"/{path}" for path in merged_files(layers)), f"{posixpath.dirname(folder)}/"
    libraries = [path for path in files if path.startswith(top) and ".so" in posixpath.basename(path)]
    by_name = {posixpath.basename(path): path for path in libraries if "stubs" not in path.split("/")}
    targets = {name: path for name, path in by_name.items() if any(fnmatchcase(name, pattern) for pattern in patterns)}
    for link, pattern in renamed.items():
        found = (path for path in files if fnmatchcase(posixpath.basename(path), pattern))
        if not (target := next((path for path in found if path.startswith((top, "/usr/lib/"))), None)):
            raise RefusedError(
                f"The stack needs {link} as a link to {pattern}, and the image has no such file.",
                "Update the lock with `gpuenv lock --upgrade`.",
            )
        targets[link] = target
    headers = [header_of(folder[1:], tarfile.DIRTYPE, 0o755)]
    for link, target in sorted(targets.items()):
        headers.append(header_of(f"{folder[1:]}/{link}", tarfile.SYMTYPE, 0o777))
        headers[-1].linkname = target
    return headers


def _source_of(path: str) -> str | None:
    folder, cache, name = path.rpartition("/__pycache__/")
    return f"{folder}/{name.rsplit('.', 2)[0]}.py" if cache else None
