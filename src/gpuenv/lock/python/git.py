"""Locking a Git requirement: one commit and its submodules, packed so that every host gets the same bytes."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from gpuenv.download.blob_store import add_to_store, cached_path, is_cached, temporary_blob
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import HostError, InputError
from gpuenv.lock.python.source_cache import recall, remember
from gpuenv.net.urls import redact, without_credentials
from gpuenv.system.disk_space import DiskFullError, raise_if_disk_was_full, reporting_full_disk
from gpuenv.system.files import sha256_of
from gpuenv.system.process import kill_on_exit
from gpuenv.system.secret_variables import PASSWORD_VARIABLE, SIGNING_KEY_VARIABLE
from gpuenv.system.tar import TarEntry, write_tar
from gpuenv.system.tempfiles import temporary_folder

TOP_FOLDER = "source"

_COMMIT_URL = re.compile(r"git\+(?P<repository>[^#]+)@(?P<commit>[0-9a-f]{40,64})(#.*)?")
# Files are written as the commit holds them, whatever the host and its settings.
_SETTINGS = ("core.autocrlf=false", "core.eol=lf", "core.symlinks=false", f"core.attributesFile={os.devnull}")
# Under a Git hook, the first three point at the user's own repository.
_DROPPED_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", SIGNING_KEY_VARIABLE, PASSWORD_VARIABLE)


def lock_commit(name: str, version: str, address: str, sources: Sources) -> LockedFile:
    """Pack a commit into the cache, and return its entry for a lock. `address` is git+REPOSITORY@COMMIT."""
    address = address if address.startswith("git+ssh:") else without_credentials(address)
    key = ["packed", *parse_commit_url(address)]
    if not ((sha256 := recall(key)) and is_cached(sha256)):
        with temporary_blob() as packed:
            sha256 = pack_commit(address, packed, sources)
            add_to_store(packed, sha256)
        remember(key, sha256)
    file, size = _file_name(name, address), cached_path(sha256).stat().st_size
    return LockedFile(index="git", name=name, version=version, file=file, sha256=sha256, size=size, url=address)


def renamed(file: LockedFile, name: str, version: str) -> LockedFile:
    """Return the entry of the same packed commit, for a package of this name and version."""
    return LockedFile(
        **file.model_dump() | {"name": name, "version": version, "file": _file_name(name, file.url or "")}
    )


def pack_commit(address: str, target: Path, sources: Sources) -> str:
    """Fetch the commit that the URL names, write it to the tar file `target`, and return that file's SHA-256."""
    repository, commit = parse_commit_url(address)
    with temporary_folder() as folder:
        run_git(folder, sources, "init")
        run_git(folder, sources, "remote", "add", "--", "origin", repository)
        try:
            run_git(folder, sources, "fetch", "--depth=1", "origin", commit)
        except DiskFullError:
            raise
        except HostError:
            # Not every server lets a single commit be fetched.
            run_git(folder, sources, "fetch", "--tags", "origin")
        run_git(folder, sources, "checkout", "--detach", commit)
        if (folder / ".gitmodules").exists():
            run_git(folder, sources, "submodule", "update", "--init", "--recursive")
        target.parent.mkdir(parents=True, exist_ok=True)
        listing = run_git(folder, sources, "ls-files", "--stage", "--recurse-submodules", "-z")
        with reporting_full_disk(target.parent):
            write_tar(_entries(folder, listing), target)
    return sha256_of(target)


def subdirectory(file: LockedFile) -> str:
    """Return the package's folder in its repository with a trailing slash, or an empty string for the top."""
    values = parse_qs(urlsplit(file.url or "").fragment).get("subdirectory")
    return f"{values[0].strip('/')}/" if values else ""


def parse_commit_url(url: str) -> tuple[str, str]:
    """Return the repository and the commit of git+REPOSITORY@COMMIT."""
    if not (match := _COMMIT_URL.fullmatch(url)):
        raise InputError(f"{redact(url)} names no commit.", "Lock again with `gpuenv lock --upgrade`.")
    return match["repository"], match["commit"]


def _file_name(name: str, address: str) -> str:
    return f"{name}-{parse_commit_url(address)[1][:12]}.tar"


def _entries(folder: Path, listing: str) -> Iterator[TarEntry]:
    for row in filter(None, listing.split("\0")):
        mode, name = row[:6], row.partition("\t")[2]
        if (path := folder / name).is_file():
            link = path.read_text(encoding="utf-8") if mode == "120000" else None
            yield TarEntry(f"{TOP_FOLDER}/{name}", path, mode == "100755", link)


def run_git(folder: Path, sources: Sources, *arguments: str) -> str:
    """Run git in a folder, with the user's Git settings and no prompt, and return what it prints."""
    if not shutil.which("git"):
        raise HostError("A Git requirement needs git, which this host lacks.", "Install it, then try again.")
    env = {name: value for name, value in sources.uv_environment().items() if name not in _DROPPED_VARIABLES}
    git = subprocess.Popen(
        ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments],
        cwd=folder,
        env=env | {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    with git, kill_on_exit(git):
        output, stderr = git.communicate()
    if git.returncode:
        reason = redact(stderr.decode(errors="replace").strip())[-600:]
        raise_if_disk_was_full("git", reason.splitlines())
        raise HostError(f"git {arguments[0]} failed: {reason}", "Check that the repository still has the commit.")
    return output.decode(errors="surrogateescape")
