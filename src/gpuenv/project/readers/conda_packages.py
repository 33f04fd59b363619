"""Sorting conda's packages into Python, CUDA, PyPI's packages, programs, and what an image does not need."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement

from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.matrix.conda_names import matches
from gpuenv.project.pyproject import parse_requires_python
from gpuenv.project.readers.conda_spec import CondaPackage
from gpuenv.project.readers.corrections import comes_with_a_stack
from gpuenv.text import some_of

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements

_CUDA_IN_BUILD = re.compile(r"cu(?:da)?_?(?:(\d{1,2})\.(\d)|(1\d|[89])(\d))")
_CUDA_IN_NAME = re.compile(r"cuda(\d{1,2})(\d)")


@dataclass
class CondaTranslator:
    """Adds the conda packages of one file to `found`, and gathers what to say of them."""

    found: "Requirements"
    path: Path
    is_export: bool
    skipped: list[str] = field(default_factory=list)
    _left_to_framework: set[str] = field(default_factory=set)
    _unknown: list[str] = field(default_factory=list)
    _unpinned: list[str] = field(default_factory=list)
    _renamed: list[str] = field(default_factory=list)
    _programs: list[str] = field(default_factory=list)

    def translate(self, packages: Sequence[CondaPackage]) -> list[Requirement]:
        """Add all but the Python packages, and return those under their names on PyPI."""
        self.found.cuda = self.found.cuda or next(self._cudas(packages), None)
        names = self.found.matrices.conda_names
        for package in packages if self.is_export else ():
            self._left_to_framework.update(names.bounded_by.get(names.pypi.get(package.key, package.key), ()))
        lines = (self._translate(package) for package in packages)
        return list(dict.fromkeys(line for line in lines if line))

    def write_notes(self) -> None:
        said = {
            "from PyPI, under other names": self._renamed,
            "taken to have the same names on PyPI": self._unknown,
            "programs and libraries": self._programs,
            "not held to conda's versions, which PyPI or Debian may lack": self._unpinned,
            "skipped, since only conda needs them or the stack has them": self.skipped,
        }
        for what, names in said.items():
            if names:
                self.found.note(f"{self.path}: {what}: {some_of(list(dict.fromkeys(names)), 12)}.")

    def _cudas(self, packages: Sequence[CondaPackage]) -> Iterator[str]:
        """Yield each CUDA that the file names, the surest first."""
        names = self.found.matrices.conda_names
        for package in packages:
            name = names.pypi.get(package.key, package.key)
            if (match := _CUDA_IN_BUILD.search(package.build)) and comes_with_a_stack(name, self.found.matrices):
                yield ".".join(filter(None, match.groups()))
        for name in names.cuda:
            pins = (package.pinned for package in packages if matches(package.key, (name,)))
            yield from (".".join(pin.split(".")[:2]) for pin in pins if pin)
        yield from (".".join(match.groups()) for package in packages if (match := _CUDA_IN_NAME.fullmatch(package.key)))

    def _translate(self, package: CondaPackage) -> Requirement | None:
        names, key = self.found.matrices.conda_names, package.key
        if key == "python":
            self._add_python(package)
        elif key in names.pypi or key in names.same_on_pypi:
            return self._on_pypi(package, names.pypi.get(key, key))
        elif key in names.cpu_only:
            self.found.note(f"{package.place}: {package.name} is ignored. The GPU's build is taken.")
        elif key in names.nvcc:
            self.found.note(f"{package.place}: {package.name} is skipped. For nvcc in the image, set `devel: true`.")
        elif key in names.programs or (key in names.libraries and not self.is_export):
            self._add_debian(package, names.programs.get(key) or names.libraries[key])
        elif key in names.conda_forge:
            self._add_conda_forge(package)
        elif matches(key, names.not_on_pypi):
            self.found.note(
                f"{package.place}: {package.name} is skipped, since PyPI lacks conda's builds of it. "
                "If the code needs it, add it under `pip` as NAME @ git+URL."
            )
        elif self._is_conda_only(package):
            self.skipped.append(package.name)
        else:
            self._unknown.append(package.name)
            return self._on_pypi(package, key)
        return None

    def _is_conda_only(self, package: CondaPackage) -> bool:
        names = self.found.matrices.conda_names
        listed = (names.skipped, names.cuda, names.export_markers, *names.requirements.skipped.values())
        if package.key in names.libraries or any(matches(package.key, patterns) for patterns in listed):
            return True
        # The build of a Python package names Python, as py38h06a4308_0 and pyhd3eb1b0_0 do.
        return self.is_export and bool(package.build) and not re.search(r"py|cp3", package.build)

    def _on_pypi(self, package: CondaPackage, name: str) -> Requirement:
        names = self.found.matrices.conda_names
        bounds = package.bounds(open_ended=name in names.longer_versions)
        if package.versions and (
            bounds is None or package.key in names.other_versions or name in self._left_to_framework
        ):
            self._unpinned.append(package.name + package.versions)
            bounds = ""
        if name != package.key:
            self._renamed.append(f"{package.name} as {name}")
        return parse_requirement(f"{name}{bounds or ''}", package.place)

    def _add_python(self, package: CondaPackage) -> None:
        series = package.pinned and ".".join(package.pinned.split(".")[:2])
        if bounds := f"=={series}.*" if series else package.bounds():
            self.found.requires_python.append(parse_requires_python(bounds, package.place))
        elif bounds is None:
            self._unpinned.append(package.name + package.versions)

    def _add_debian(self, package: CondaPackage, debian_names: Sequence[str]) -> None:
        self.found.apt += [name for name in debian_names if name not in self.found.apt]
        self._programs.append(f"{package.name} from Debian")
        if package.versions:
            self._unpinned.append(package.name + package.versions)

    def _add_conda_forge(self, package: CondaPackage) -> None:
        followed = package.pinned if not self.is_export else None
        self.found.conda.append(f"{package.name}={followed}" if followed else package.name)
        self._programs.append(f"{package.name} from conda-forge")
        if package.versions and not followed:
            self._unpinned.append(package.name + package.versions)
