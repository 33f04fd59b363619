"""Reading dates from Git. These commands only read objects, so they run no program of the repository's config."""

import os
import subprocess
import time
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path

_SECONDS = 2.0
"""The time for all questions together. One that takes longer has no answer."""
_VARIABLES = {
    # A partial clone would fetch what it lacks, with the programs that its config names.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
}


class History:
    """The commits of a folder. Each answer is None or False where there is no Git, or no repository."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._deadline = time.monotonic() + _SECONDS

    @cached_property
    def exists(self) -> bool:
        """Return whether the folder has commits. It may lie in another's repository, and be no part of that."""
        return bool(self._git("ls-tree", "HEAD"))

    @cached_property
    def is_complete(self) -> bool:
        """Return whether its commits tell when a file was written. A shallow clone's or a single one does not."""
        if not self.exists or self._git("rev-parse", "--is-shallow-repository") != b"false\n":
            return False
        paths = ["."] if (self._git("rev-parse", "--show-prefix") or b"").strip() else []
        return self._git("rev-list", "--count", "--max-count=2", "HEAD", "--", *paths) == b"2\n"

    def is_committed(self, name: str) -> bool:
        """Return whether a file is as in the last commit. `git status` would run the repository's filters."""
        path = self._folder / name
        content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
        committed = self._git("cat-file", "blob", f"HEAD:./{name}")
        return committed is not None and committed.splitlines() == content.splitlines()

    def last_change(self, paths: Sequence[str]) -> date | None:
        """Return the day of the last commit to any of these files or patterns."""
        output = self._git("rev-list", "--timestamp", "--max-count=1", "HEAD", "--", *paths) if self.exists else None
        return _day(output.split()[0]) if output else None

    def last_change_of_lines(self, name: str, lines: Iterable[int]) -> date | None:
        """Return the day of the last commit to some lines of a file."""
        ranges = (f"-L{line},{line}" for line in lines)
        output = self._git(
            "blame", "--no-textconv", "--ignore-revs-file=", "--incremental", *ranges, "HEAD", "--", name
        )
        times = (line.split()[1] for line in (output or b"").splitlines() if line.startswith(b"committer-time "))
        return max(filter(None, map(_day, times)), default=None)

    def _git(self, *arguments: str) -> bytes | None:
        # GIT_DIR and the like would name another repository.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            return subprocess.run(
                ["git", "--no-pager", "-c", "core.fsmonitor=", *arguments],
                cwd=self._folder,
                env=inherited | _VARIABLES,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                # A quick question still gets its answer after a slow one.
                timeout=max(self._deadline - time.monotonic(), 0.5),
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return None


def _day(timestamp: bytes) -> date | None:
    try:
        return datetime.fromtimestamp(int(timestamp), UTC).date()
    except (ValueError, OverflowError, OSError):
        return None
