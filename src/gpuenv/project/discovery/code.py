"""What a repository's code imports, and which of it the entry points reach.

The files are searched and not parsed. That is many times quicker, and Python 2 is no obstacle.
"""

import posixpath
import re
import sys
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from gpuenv.project.discovery.repository import Repository

MAX_FILES = 2_000
_MAX_IMPORTS_IN_A_FILE = 300
_MAX_BYTES = 32_000
_IMPORT = re.compile(r"\n(?:import +([\w., ]+)|from +(\.*)([\w.]*) +import *(\([^)]{0,2000}\)|[\w, *]+))")
_ADDED_TO_PATH = re.compile(r"sys\.path\.(?:append|insert)\(.{0,200}?(\w+)/?[\"']\)")
_SKIPPED = re.compile(
    r"(?:^|/)(?:tests?|testing|docs?|examples?|notebooks?|tutorials?|third[_-]?party|3rd[_-]?party|_?vendor(?:ed)?"
    r"|externals?|extern|submodules|build|benchmarks?|demos?|docker)/"
    r"|(?:^|/)(?:test_[^/]*|[^/]*_test|[^/]*(?:notebook|colab)[^/]*|conftest|setup|noxfile)\.py$",
    re.IGNORECASE,
)
_SCRIPT_FOLDERS = ("", "scripts", "src")
_MAIN_SCRIPTS = ("main.py", "train.py")
_STANDARD = {
    *sys.stdlib_module_names,
    *("distutils", "imp", "imghdr", "cgi", "pipes", "audioop", "sndhdr", "aifc", "lib2to3", "compression"),
    *("cPickle", "cStringIO", "StringIO", "Queue", "urllib2", "urlparse", "ConfigParser", "Tkinter", "__builtin__"),
}


@dataclass(frozen=True)
class Import:
    """A top-level, unconditional import of a module that is neither Python's nor the repository's."""

    module: str
    file: str
    is_reached: bool
    """Whether a top-level script, a README's command or a package's own module leads to it."""
    is_central: bool
    """Whether the main script or importing the package leads to it."""


def read_imports(repository: Repository, scripts: Sequence[str], known: Container[str]) -> list[Import]:
    """Return the code's imports, the central ones first. `scripts` are the README's. `known` are PyPI's modules."""
    code = _Code(repository, known)
    scripts = [script for script in scripts if script != "setup.py"]
    named = [file for script in scripts for file in code.files_of("", script.removesuffix(".py").split("/"))]
    usable = [file for file in code.files if not _SKIPPED.search(file)]
    # A README's example shows more than the project needs, unless it has nothing else.
    named = [file for file in named if "/" not in file or not _SKIPPED.search(file) or not usable]
    packages = {folder for folder in code.packages if posixpath.dirname(folder) in ("", "src")}
    inits = [file for file in usable if file.endswith("/__init__.py") and posixpath.dirname(file) in packages]
    central = [*named[:1], *(file for file in usable if file in _MAIN_SCRIPTS), *inits]
    in_packages = tuple(f"{folder}/" for folder in packages)
    entries = [
        *named,
        *(file for file in usable if posixpath.dirname(file) in _SCRIPT_FOLDERS),
        *(file for file in usable if file.startswith(in_packages)),
    ]
    return [
        *(Import(module, file, True, True) for file, module in code.follow(central)),
        *(Import(module, file, True, False) for file, module in code.follow(entries)),
        *(Import(module, file, False, False) for file, module in code.follow(usable)),
    ]


class _Code:
    def __init__(self, repository: Repository, known: Container[str]) -> None:
        self._repository, self._known = repository, known
        self.files = dict.fromkeys(name for name in repository.files if name.endswith(".py"))
        self.packages = {posixpath.dirname(name) for name in self.files if name.endswith("/__init__.py")}
        self._folders: set[str] = set()
        for name in self.files:
            while (name := posixpath.dirname(name)) and name not in self._folders:
                self._folders.add(name)
        self._parents: dict[str, list[str]] = {}
        for path in (*sorted(self._folders), *self.files):
            parent, name = posixpath.split(path.removesuffix(".py"))
            self._parents.setdefault(name, []).append(parent)
        self._read: set[str] = set()
        self._on_path: set[str] = set()

    def follow(self, start: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each file that these lead to and that is not yet read, with each outside module that it imports."""
        pending = deque(start)
        while pending and len(self._read) < MAX_FILES:
            if (file := pending.popleft()) in self._read:
                continue
            self._read.add(file)
            text = self._repository.text(file, _MAX_BYTES)
            self._on_path.update(_ADDED_TO_PATH.findall(text))
            for level, module in dict.fromkeys(islice(_imports_in(text), _MAX_IMPORTS_IN_A_FILE)):
                parts = module.split(".")
                if not level and parts[0] in _STANDARD:
                    continue
                root = "/".join(file.split("/")[:-level]) if level else self._root_of(parts[0], file)
                if root is None:
                    yield file, module
                else:
                    pending += self.files_of(root, parts)

    def files_of(self, root: str, parts: Sequence[str]) -> Iterator[str]:
        """Yield the files that importing a module runs."""
        for part in parts:
            root = f"{root}/{part}" if root else part
            yield from (file for file in (f"{root}/__init__.py", f"{root}.py") if file in self.files)

    def _root_of(self, name: str, importer: str) -> str | None:
        """Return the folder that has the repository's own module of this name, or None if it has none."""
        if not (parents := self._parents.get(name)):
            return None
        beside = posixpath.dirname(importer)
        visible = [*([beside] if beside not in self.packages else []), "", "src"]
        visible += (folder for folder in parents if posixpath.basename(folder) in self._on_path)
        if name not in self._known:  # The script must have changed sys.path.
            return next((folder for folder in (*visible, beside) if folder in parents), parents[0])
        for folder in visible:
            path = posixpath.join(folder, name)
            if folder in parents and importer != f"{path}.py":
                return folder
        copies = (parent for parent in parents if parent not in self.packages and f"{parent}/{name}" in self.packages)
        return next(copies, None)


def _imports_in(text: str) -> Iterator[tuple[int, str]]:
    """Yield each import at the start of a line, as its number of leading dots and its longest possible module."""
    text, position, double, single = f"\n{text}", 0, 0, 0
    for match in _IMPORT.finditer(text):
        double += text.count('"""', position, match.start())
        single += text.count("'''", position, match.start())
        position = match.start()
        if double % 2 or single % 2:
            continue
        listed = re.sub(r"#.*|[()]", "", match[1] or match[4])
        for words in filter(None, map(str.split, listed.split(","))):
            module = words[0] if match[1] else f"{match[3]}.{words[0]}".removeprefix(".")
            yield len(match[2] or ""), module
