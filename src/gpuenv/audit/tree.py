"""Path lookup in an image, as its kernel would do it. No link leads outside the image."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import filter as matching
from functools import cached_property
from itertools import islice

_MAX_LINKS = 40
_MAX_MATCHES = 2000


class Tree:
    """An image's files and symbolic links."""

    def __init__(self, files: Iterable[str], links: Mapping[str, str]) -> None:
        self._files = frozenset(files)
        self._links = links
        self._folders: dict[str, str | None] = {}

    def real(self, path: str) -> str | None:
        """Resolve the links and `..` in a path, whether or not it exists. Return None if the links form a loop."""
        done, todo, followed = "", path.split("/")[::-1], 0
        while todo:
            part = todo.pop()
            if part == "..":
                done = done.rpartition("/")[0]
            elif part in ("", "."):
                continue
            elif (target := self._links.get(f"{done}/{part}")) is None:
                done = f"{done}/{part}"
            elif (followed := followed + 1) > _MAX_LINKS:
                return None
            else:
                done = "" if target.startswith("/") else done
                todo += target.split("/")[::-1]
        return done or "/"

    def folder(self, path: str) -> str | None:
        """Resolve a path as `real` does, with a cache, since a search path is tried for every library."""
        if path not in self._folders:
            self._folders[path] = self.real(path)
        return self._folders[path]

    def file(self, path: str) -> str | None:
        """Return the regular file that a path leads to, or None."""
        folder, name = posixpath.split(path)
        direct = posixpath.join(self.folder(folder) or folder, name)
        real = self.real(direct) if direct in self._links else direct
        return real if real in self._files else None

    def has_folder(self, path: str) -> bool:
        return self.folder(path) in self._children

    def glob(self, folder: str, pattern: str) -> list[str]:
        """Return the sorted paths under a folder that match a pattern. A wildcard does not match slashes."""
        paths = [folder.rstrip("/")]
        for part in pattern.split("/"):
            matches = (f"{parent}/{name}" for parent in paths for name in self._names(parent or "/", part))
            # Links back to the root multiply the matches with each wildcard.
            paths = list(islice(matches, _MAX_MATCHES))
        return paths

    def _names(self, folder: str, pattern: str) -> list[str]:
        return [pattern] if pattern == ".." else sorted(matching(self._children.get(self.folder(folder), ()), pattern))

    @cached_property
    def _children(self) -> dict[str | None, set[str]]:
        children: dict[str | None, set[str]] = defaultdict(set)
        for path in (*self._files, *self._links):
            folder, _, name = path.rpartition("/")
            children[folder].add(name)
        for folder in list(filter(None, children)):
            while folder:
                folder, _, name = folder.rpartition("/")
                if name in children[folder]:
                    break
                children[folder].add(name)
        children["/"] = children.pop("", set())
        return children
