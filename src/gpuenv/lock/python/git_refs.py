"""Finding the commit that a Git requirement means on a given day, and the version that its tags give it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self
from urllib.parse import parse_qs, quote, unquote

from packaging.version import VERSION_PATTERN, Version

from gpuenv.download.sources import Sources
from gpuenv.errors import HostError, InputError
from gpuenv.lock.context import Context
from gpuenv.lock.python.git import parse_commit_url, run_git
from gpuenv.lock.python.source_cache import cached
from gpuenv.net.urls import redact
from gpuenv.system.tempfiles import temporary_folder

_GIT_URL = re.compile(r"git\+(?P<repository>[a-z]+://[^/#]*/?[^#]*?)(@(?P<ref>[^@#]+))?(#(?P<fragment>.*))?")
_TAG_VERSION = re.compile(rf"(?:.*?[-_/])??({VERSION_PATTERN})", re.VERBOSE | re.IGNORECASE)
_HASH = re.compile(r"[0-9a-f]{4,64}")
_WHOLE_HASH_LENGTHS = (40, 64)


@dataclass(frozen=True)
class GitUrl:
    """The parts of git+REPOSITORY@REF#subdirectory=FOLDER."""

    repository: str
    ref: str | None
    subdirectory: str

    @classmethod
    def parse(cls, url: str) -> Self:
        """Split a requirement's URL."""
        if not (match := _GIT_URL.fullmatch(url)):
            raise InputError(f"{redact(url)} is not the URL of a Git repository.", "Write git+https://HOST/PATH@REF.")
        folder = parse_qs(match["fragment"] or "").get("subdirectory", [""])[0].removeprefix("./").strip("/")
        if ".." in folder.split("/"):
            raise InputError(f"{redact(url)} names a folder outside its repository.", "Check its subdirectory.")
        return cls(match["repository"], match["ref"] and unquote(match["ref"]), "" if folder == "." else folder)

    def at(self, commit: str) -> str:
        """Return the URL of this commit, as a lock has it."""
        fragment = f"#subdirectory={quote(self.subdirectory)}" if self.subdirectory else ""
        return f"git+{self.repository}@{commit}{fragment}"


def resolve_commit(url: GitUrl, as_of: date | None, context: Context) -> str:
    """Return the commit that the URL names. For a branch, or with no ref, that is its last one up to `as_of`."""
    ref, shown = url.ref or "HEAD", redact(url.repository)
    if _HASH.fullmatch(ref) and len(ref) in _WHOLE_HASH_LENGTHS:
        return ref
    if context.sources.offline and not url.repository.startswith("file:"):
        raise HostError(
            f"Offline, {ref} of {shown} cannot be looked up.", "Lock with a network.", settings=("offline",)
        )
    refs = _remote_refs(url.repository, ref, context.sources)
    tip = refs.get(f"refs/heads/{ref}") or refs.get(ref)
    tag = ref if ref.startswith("refs/tags/") else f"refs/tags/{ref}"
    if tag in refs:
        return refs.get(f"{tag}^{{}}", refs[tag])
    if not tip and ref == "master" and (tip := refs.get("HEAD")):
        context.progress.note(f"{shown} has no branch named master, so its default branch is used.")
    if not tip and _HASH.fullmatch(ref):
        return cached(["whole hash", url.repository, ref], lambda: _whole_hash(url.repository, ref, context.sources))
    if not tip:
        raise InputError(f"{shown} has no branch or tag named {ref}.", "Check the requirement, or override it.")
    if not as_of:
        return tip
    key = ["commit", tip, as_of.isoformat()]
    commit, day = cached(key, lambda: _commit_as_of(url.repository, tip, as_of, context.sources)).split()
    if date.fromisoformat(day) > as_of:
        context.progress.note(f"{shown} has no commit from {as_of} or before, so its oldest is used, from {day}.")
    return commit


def tagged_version(address: str, sources: Sources) -> str | None:
    """Return the version of the nearest tag at or before a commit. `address` is git+REPOSITORY@COMMIT."""
    repository, commit = parse_commit_url(address)

    def learn() -> str:
        with _history(repository, sources, "--tags", commit) as folder:
            return nearest_version(folder, commit, sources) or ""

    return cached(["tag", repository, commit], learn) or None


def nearest_version(folder: Path, commit: str, sources: Sources) -> str | None:
    """Return the version of the nearest tag at or before a commit of the repository in `folder`."""
    log = run_git(
        folder,
        sources,
        "log",
        "--no-show-signature",
        "--simplify-by-decoration",
        "--decorate=short",
        "--format=%D",
        commit,
        "--",
    )
    matches = map(_TAG_VERSION.fullmatch, re.findall(r"\btag: ([^\s,]+)", log))
    return next((str(Version(match[1])) for match in matches if match), None)


def _remote_refs(repository: str, ref: str, sources: Sources) -> dict[str, str]:
    with temporary_folder() as folder:
        listing = run_git(folder, sources, "ls-remote", "--", repository, "HEAD", ref, f"{ref}^{{}}")
    return {name: commit for commit, _, name in (row.partition("\t") for row in listing.splitlines())}


def _whole_hash(repository: str, short: str, sources: Sources) -> str:
    with _history(repository, sources, "--tags") as folder:
        try:
            return run_git(folder, sources, "rev-parse", "--verify", f"{short}^{{commit}}").strip()
        except HostError as error:
            message = f"{redact(repository)} has no branch, tag or single commit named {short}."
            raise InputError(message, "Check the requirement, or override it.") from error


def _commit_as_of(repository: str, tip: str, as_of: date, sources: Sources) -> str:
    """Return the branch's last commit up to that day, or else its oldest, then a space and that commit's day."""
    with _history(repository, sources, "--no-tags", tip) as folder:
        # Without --first-parent, work that was merged later would count from the day when it was written.
        log = run_git(folder, sources, "rev-list", "--first-parent", "--timestamp", tip, "--")
    for seconds, commit in map(str.split, log.splitlines()):  # noqa: B007
        if (day := datetime.fromtimestamp(int(seconds), UTC).date()) <= as_of:
            break
    return f"{commit} {day}"


@contextmanager
def _history(repository: str, sources: Sources, tags: str, *commits: str) -> Iterator[Path]:
    """Yield a repository with the history of these commits, or else of all branches, and without their files."""
    with temporary_folder() as folder:
        run_git(folder, sources, "init", "--bare")
        run_git(folder, sources, "remote", "add", "--", "origin", repository)
        run_git(folder, sources, "fetch", "--filter=tree:0", tags, "origin", *commits)
        yield folder
