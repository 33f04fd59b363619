"""The package's files as the evaluated code sees them."""

import ast
import io
import posixpath
import warnings
from collections.abc import Callable
from typing import Any

from gpuenv.errors import InputError
from gpuenv.parsing.evaluation.values import CHARACTERS_PER_STEP, HOLE, Budget

ROOT = "/package"
"""Where the package seems to be."""

ReadFile = Callable[[str], str | None]
"""A function that returns the text of a file by its path in the package's folder, or None if there is no such file."""

_STEPS_PER_FILE = 200


def inner_path(path: object) -> str | None:
    """Return a path as it is spelt from the package's folder, or None if it leads out of that folder."""
    full = posixpath.normpath(posixpath.join(ROOT, str(path)))
    is_inside = full.startswith(f"{ROOT}/") and full.isprintable() and len(full) < 250
    return full.removeprefix(f"{ROOT}/") if is_inside else None


def parse_python(text: str) -> ast.Module:
    """Return the syntax tree of Python 3 code. Raises ValueError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    # Python's parser raises the last two for deep nesting.
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError("not Python 3") from error


class WrittenText(io.StringIO):
    """A file that the code writes, which stays in memory."""


class PackageFolder:
    """Reads files inside the package, and remembers which."""

    def __init__(self, read_file: ReadFile, budget: Budget) -> None:
        self._read_file, self._budget = read_file, budget
        self._written: dict[str, WrittenText] = {}
        self.opened: dict[str, str] = {}

    def find(self, path: object) -> str | None:
        """Return a file's text, or None."""
        if (inner := inner_path(path)) is None:
            return None
        try:
            text = self._written[inner].getvalue() if inner in self._written else self._read_file(inner)
        except InputError:  # A README that is not UTF-8 says nothing about the package.
            text = HOLE
        self._budget.spend(_STEPS_PER_FILE + len(text or "") // CHARACTERS_PER_STEP)
        return text

    def open(self, path: object, mode: str = "r", *_: Any, **__: Any) -> io.StringIO:
        if set(mode) & set("wax+"):
            self._written[str(inner_path(path))] = file = WrittenText()
            file.write("" if "w" in mode else HOLE)
            return file
        if (text := self.find(path)) is None:
            raise FileNotFoundError
        self.opened[str(inner_path(path))] = text
        return io.StringIO(text, newline=None)

    def read(self, path: object, *_: Any, **__: Any) -> str:
        return self.open(path).read()

    def is_file(self, path: object) -> bool:
        if inner_path(path) is None:
            raise ValueError("outside the package")
        return self.find(path) is not None

    def exists(self, path: object) -> bool:
        if not (found := self.is_file(path)) and not posixpath.splitext(str(path))[1]:
            raise ValueError("it may be a folder")
        return found
