"""Locking what builds a local package, by the same rules as for a source archive."""

from pathlib import Path
from urllib.parse import quote

from gpuenv.download.blob_store import cached_path, store_blob
from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.context import Context
from gpuenv.lock.model import Lock
from gpuenv.lock.python.git import TOP_FOLDER
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.sdist import solve_builders
from gpuenv.lock.python.source_trees import SourceTree, local_tree, needed_to_import
from gpuenv.system.tar import TarMember, tar_chunks


def solve_local_builders(
    lock: Lock, folder: Path, target: PipTarget, context: Context
) -> dict[str, tuple[LockedFile, ...]]:
    """Return the entries of `Lock.builders` for the local packages in `lock.editable`. `folder` is the project's."""
    checkouts = [package.folder for package in lock.editable if not package.path]
    archives = (
        as_archive(package.name, package.version, local_tree(folder, package.path, checkouts), package.path)
        for package in lock.editable
        if package.path
    )
    return {archive.name: solve_builders(archive, lock, target, context) for archive in archives}


def as_archive(name: str, version: str, tree: SourceTree, folder: str) -> LockedFile:
    """Pack a package's code into the cache as a commit would be. The entry is for reading, and no lock holds it."""
    files = needed_to_import(tree, folder)
    sha256 = store_blob(tar_chunks(TarMember(f"{TOP_FOLDER}/{path}", file.read()) for path, file in files.items()))
    url = "git+file:///" + (f"#subdirectory={quote(folder)}" if folder not in ("", ".") else "")
    size = cached_path(sha256).stat().st_size
    return LockedFile(index="git", name=name, version=version, file=f"{name}.tar", sha256=sha256, size=size, url=url)
