"""Reading an environment.yml, and the output of `conda list --export` or `--explicit`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from gpuenv.lock.python.conflicts import pin_of
from gpuenv.matrix.conda_names import matches
from gpuenv.matrix.versions import minor_of
from gpuenv.parsing.user_yaml import UserYaml, as_list, is_null
from gpuenv.project.readers.conda_packages import CondaTranslator
from gpuenv.project.readers.conda_spec import CondaPackage, parse_conda_spec
from gpuenv.project.readers.pip_file import logical_lines, read_pip_line
from gpuenv.text import some_of

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

_CONDA_LIST = re.compile(r"^(?:@EXPLICIT|# \$ conda create |[\w.+-]++=\d[\w.+!]*+=[\w.+]++[ \t]*$)", re.MULTILINE)
_SELECTOR = re.compile(r"#\s*\[([\w\s()]{1,100})\]\s*$")
_PLATFORM = re.compile(r"(?:linux|unix|x86|x86_64|linux64)|(win\w*|osx\w*|arm\w*|aarch64|ppc64le|s390x)")
_PIP_BUILDS = ("pypi_0", "dev_0")

_Line = tuple[str, str]
"""A line's text and its place."""


def is_conda_list(text: str) -> bool:
    """Return whether a text file is conda's list of packages, which people save as requirements.txt."""
    return bool(_CONDA_LIST.search(text)) and not re.search(r"(?m)^[\w.-]++==", text)


def read_conda_list(found: "Requirements", path: Path, lines: Iterable[tuple[int, str]]) -> None:
    listed = [(line, f"{path}, line {number}") for number, line in lines if line != "@EXPLICIT"]
    found.count(len(listed), path)
    packages = [parse_conda_spec(*line) for line in listed]
    from_pip = [(f"{p.name}={p.versions}", p.place) for p in packages if p.build == _PIP_BUILDS[0]]
    if in_place := [package.name for package in packages if package.build == _PIP_BUILDS[1]]:
        found.note(f"{path}: skipped, since they were installed from folders: {some_of(in_place)}.")
    _add(found, path, [package for package in packages if package.build not in _PIP_BUILDS], from_pip)


def read_environment(found: "Requirements", path: Path) -> None:
    file = _EnvironmentFile(path)
    file.read()
    found.count(len(file.packages) + len(file.pip_lines), path)
    if file.has_variables:
        found.note(f"{path}: its `variables` are not set. Put those that you need under `env` in gpuenv.yaml.")
    _add(found, path, [parse_conda_spec(*line) for line in file.packages], file.pip_lines)


def _add(found: "Requirements", path: Path, packages: list[CondaPackage], pip_lines: list[_Line]) -> None:
    names = found.matrices.conda_names
    is_export = sum(matches(package.key, names.export_markers) for package in packages) >= 3
    translator = CondaTranslator(found, path, is_export)
    from_conda = translator.translate(packages)
    before = len(found.wanted)
    for text, place in pip_lines:
        for _, line in logical_lines(text):
            read_pip_line(found, line, path, place)
    from_pip = found.wanted[before:]
    if is_export:
        for line in from_pip:
            if matches(line.name, names.cuda) and (pin := pin_of(line.specifier)):
                found.cuda = found.cuda or minor_of(pin.base_version)
        translator.skipped += [line.name for line in from_pip if matches(line.name, names.skipped_in_exports)]
        from_pip = [line for line in from_pip if not matches(line.name, names.skipped_in_exports)]
    # conda runs pip last, and pip replaces a package whose version does not suit it.
    replaced = {
        line.name
        for line in from_conda
        for later in from_pip
        if later.name == line.name and (later.url or (later.specifier & line.specifier).is_unsatisfiable())
    }
    if replaced:
        found.note(f"{path}: as under conda, the `pip` list decides the version of {some_of(sorted(replaced))}.")
    found.wanted[before:] = [*(line for line in from_conda if line.name not in replaced), *from_pip]
    translator.write_notes()


class _EnvironmentFile(UserYaml):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.packages: list[_Line] = []
        self.pip_lines: list[_Line] = []
        self.has_variables = False

    def read(self) -> None:
        root = self.root("List its packages under `dependencies`.")
        entries = {name: value for name, _, value in self.entries(root)}
        if "dependencies" not in entries:
            self.fail(root, "this is not a conda environment: it has no `dependencies`.", "Name another file.")
        self.has_variables = "variables" in entries
        for item in self._items(entries["dependencies"]):
            if not isinstance(item, yaml.MappingNode):
                self.packages.append((self.text(item), self.place(item)))
                continue
            for name, key, value in self.pairs(item):
                if name == "pip":
                    self._read_pip(value)
                elif not (selector := re.fullmatch(r"sel\((\w+)\)", name)):
                    self.fail(key, "only `pip:` may have a list under it here.", "Write a package as in numpy=1.26.")
                elif _selects_linux(selector[1]):
                    self.packages.append((self.text(value), self.place(value)))
        if "pip" in entries:  # conda ignores it there, but what its author meant is clear.
            self._read_pip(entries["pip"])

    def _read_pip(self, node: yaml.Node) -> None:
        self.pip_lines += [(self.text(item), self.place(item)) for item in self._items(node)]

    def _items(self, node: yaml.Node) -> list[yaml.Node]:
        """Return a list's items, without those that a comment such as `# [win]` gives to another platform."""
        items = (item for item in as_list(node) if not is_null(item))
        selectors = ((item, _SELECTOR.search(self._lines[item.start_mark.line][-200:])) for item in items)
        return [item for item, selector in selectors if not selector or _selects_linux(selector[1])]


def _selects_linux(selector: str) -> bool:
    """Judge a selector such as `linux and not aarch64`. A word that is no platform counts as true."""

    def holds(term: str) -> bool:
        words = term.replace("(", " ").replace(")", " ").split()
        platform = _PLATFORM.fullmatch(words[-1]) if words else None
        return not platform or (not platform[1]) != ("not" in words)

    if negated := re.fullmatch(r"not\s*\(([^()]*)\)", selector.strip()):
        return not _selects_linux(negated[1])
    return any(all(map(holds, choice.split(" and "))) for choice in selector.split(" or "))
