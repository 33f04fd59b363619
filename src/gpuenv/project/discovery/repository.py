"""A repository's files. No link is followed out of it."""

import os
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gpuenv.system.files import MAX_TEXT_BYTES, detect_encoding

MAX_ENTRIES = 100_000
_MAX_ENTRIES_IN_A_FOLDER = 20_000
_NOT_SOURCE = {"__pycache__", "node_modules", "site-packages"}
_IN_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


class Repository:
    """A folder, whose files are named by their paths in it, with forward slashes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def files(self) -> tuple[str, ...]:
        """Return its files, the shallowest first, without hidden folders and Python environments."""
        return tuple(self._walk())

    def find(self, name: str) -> str | None:
        """Return the file with this path, in any letter case."""
        return self._by_lower_case.get(name.lower())

    def text(self, name: str, most_bytes: int = MAX_TEXT_BYTES) -> str:
        """Return the start of a file that only gives hints, so that no flaw in it is an error."""
        try:
            with (self.folder / name).open("rb") as file:
                raw = file.read(most_bytes)
        except OSError:
            return ""
        text = raw.decode(detect_encoding(raw), errors="replace")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {name.lower(): name for name in self.files}

    def _walk(self) -> Iterator[str]:
        pending, count = deque([""]), 0
        while pending and count < MAX_ENTRIES:
            prefix = pending.popleft()
            try:
                with os.scandir(self.folder / prefix) as listing:
                    # A data set beside the code must not use up the limit.
                    entries = {
                        entry.name: entry for _, entry in zip(range(_MAX_ENTRIES_IN_A_FOLDER), listing, strict=False)
                    }
            except OSError:
                continue
            if prefix and _IN_AN_ENVIRONMENT & entries.keys():
                continue
            count += len(entries)
            for name, entry in sorted(entries.items()):
                if not name.isprintable():
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if not name.startswith(".") and name not in _NOT_SOURCE:
                        pending.append(f"{prefix}{name}/")
                elif entry.is_file(follow_symlinks=False) or self._links_to_own_file(entry.path):
                    yield prefix + name

    def _links_to_own_file(self, path: str) -> bool:
        target = Path(os.path.realpath(path))
        return target.is_relative_to(self.folder.resolve()) and os.path.isfile(target)  # noqa: PTH113  # never raises
