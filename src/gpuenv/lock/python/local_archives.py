"""Packing a local package as a source archive, so that the same rules say what builds it."""

from pathlib import Path
from urllib.parse import quote

from gpuenv.download.blob_store import cached_path, store_blob
from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.model import Lock
from gpuenv.lock.python.git import TOP_FOLDER
from gpuenv.lock.python.source_trees import SourceTree, local_tree, needed_to_import
from gpuenv.system.tar import TarMember, tar_chunks


def local_archives(lock: Lock, folder: Path) -> list[LockedFile]:
    """Pack each local package in `lock.editable`. `folder` is the project's."""
    checkouts = [package.folder for package in lock.editable if not package.path]
    return [
        as_archive(package.name, package.version, local_tree(folder, package.path, checkouts), package.path)
        for package in lock.editable
        if package.path
    ]


def as_archive(name: str, version: str, tree: SourceTree, folder: str) -> LockedFile:
    """Pack a package's code into the cache as a commit would be. The entry is for reading, and no lock holds it."""
    files = needed_to_import(tree, folder)
    sha256 = store_blob(tar_chunks(TarMember(f"{TOP_FOLDER}/{path}", file.read()) for path, file in files.items()))
    url = "git+file:///" + (f"#subdirectory={quote(folder)}" if folder not in ("", ".") else "")
    size = cached_path(sha256).stat().st_size
    return LockedFile(index="git", name=name, version=version, file=f"{name}.tar", sha256=sha256, size=size, url=url)
