"""The image's copy of the editable packages' sources, which it imports when their project is not mounted."""

import hashlib
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from gpuenv.image.layers import EditableBuild
from gpuenv.image_layout import EPOCH, PREFIX
from gpuenv.lock.python.git import subdirectory
from gpuenv.lock.python.source_trees import (
    BUILD_FILES,
    NATIVE_CODE,
    SourceTree,
    commit_tree,
    local_tree,
    needed_to_import,
)
from gpuenv.model import digest_of, digest_of_bytes
from gpuenv.progress import Progress
from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.files import sha256_of
from gpuenv.system.tar import TarMember, tar_chunks
from gpuenv.text import some_of

PROJECT_COPY = f"{PREFIX}/project"
"""It is laid out as the project is."""
_READ_BY_BUILDS = (*BUILD_FILES, "CMakeLists.txt", "Makefile", "meson.build", "*.cmake", "*.in")


def write_sources(builds: Sequence[EditableBuild], project: Path, folder: Path, progress: Progress) -> None:
    """Write each package's archive into a build folder, and say what it leaves out. Commits must be in the cache."""
    for build in builds:
        tree, kept = _sources(build, builds, project)
        with reporting_full_disk(folder), (folder / build.archive).open("wb") as file:
            file.writelines(tar_chunks(_members(kept), tarfile.GNU_FORMAT))
        left_out = sorted(tree.keys() - kept.keys(), key=lambda name: (-tree[name].size, name))
        if names := [name for name in left_out if "/." not in name]:
            progress.note(
                f"The image's copy of {build.package.name} has its code and small data, without {some_of(names, 2)}. "
                "`gpuenv run` uses the project's own files."
            )


def fingerprint_sources(builds: Sequence[EditableBuild], project: Path) -> list[str]:
    """Return the SHA-256 that each local package's archive would have. The lock decides that of a commit."""
    digests = []
    for build in (build for build in builds if not build.commit):
        digests.append(digest := hashlib.sha256())
        for chunk in tar_chunks(_members(_sources(build, builds, project)[1]), tarfile.GNU_FORMAT):
            digest.update(chunk)
    return [digest.hexdigest() for digest in digests]


def fingerprint_compiled_sources(build: EditableBuild, builds: Sequence[EditableBuild], project: Path) -> str:
    """Return a digest of what a local package's build may read. Editing its modules must not compile it again."""
    top, files = PurePosixPath(build.folder), _sources(build, builds, project)[1]

    native = {PurePosixPath(name).parent for name in files if PurePosixPath(name).suffix.lower() in NATIVE_CODE}
    # Beside the sources lie the scripts and templates that generate more of them.
    of_sources = {folder for folder in native - {top} if str(folder / "__init__.py") not in files}

    def is_read(path: PurePosixPath) -> bool:
        is_build_script = path.parent == top and ("setup" in path.name or "build" in path.name)
        return (
            is_build_script
            or path.parent in of_sources
            or path.suffix.lower() in NATIVE_CODE
            or any(map(path.match, _READ_BY_BUILDS))
        )

    read = (name for name in files if is_read(PurePosixPath(name)))
    return digest_of({name: digest_of_bytes(files[name].read()) for name in read})


def fingerprint_written_sources(builds: Sequence[EditableBuild], folder: Path) -> list[str]:
    """Return what `fingerprint_sources` gave when the sources were copied into this build folder."""
    return [sha256_of(folder / build.archive) for build in builds if not build.commit]


def _sources(build: EditableBuild, builds: Sequence[EditableBuild], project: Path) -> tuple[SourceTree, SourceTree]:
    """Return all of a package's files and those that the image gets, by their paths in the project."""
    if not build.commit:
        tree = local_tree(project, build.package.folder, [other.package.folder for other in builds if other.commit])
        return tree, needed_to_import(tree, build.package.folder)
    tree = commit_tree(build.commit)
    kept = needed_to_import(tree, subdirectory(build.commit))
    checkout = f"{build.package.folder}/"
    return {checkout + name: tree[name] for name in tree}, {checkout + name: tree[name] for name in kept}


def _members(files: SourceTree) -> Iterator[TarMember]:
    paths = {f"{PROJECT_COPY[1:]}/{name}": file for name, file in files.items()}
    # /opt gets no member, since it may be a link in the base.
    folders = {str(parent) for path in paths for parent in PurePosixPath(path).parents[:-2]}
    for path in sorted({*paths, *folders}):
        if path in folders:
            yield TarMember(path, type=tarfile.DIRTYPE, mode=0o755, mtime=EPOCH)
        else:
            content = paths[path].read()
            yield TarMember(
                path, content, mode=0o755 if content.startswith((b"#!", b"\x7fELF")) else 0o644, mtime=EPOCH
            )
