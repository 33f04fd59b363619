"""matrices/tools.yaml and companions.yaml: what every image is made with, and what follows its framework."""

from fnmatch import fnmatchcase
from functools import cache
from typing import Literal

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import field_validator

from gpuenv.files import read_text
from gpuenv.lock.model import LockedFile
from gpuenv.matrix import Matrix, builtin
from gpuenv.model import Model
from gpuenv.paths import data_dir
from gpuenv.stack import Dotted
from gpuenv.stored import M, parse_yaml, validate_stored


class Debian(Model):
    suite: str
    glibc: Dotted
    packages: tuple[str, ...]


class Nvcc(Model):
    package: str
    since: Dotted


class LeftOut(Model):
    every_stack: tuple[str, ...] = ()
    by_framework: dict[str, tuple[str, ...]] = {}

    def of(self, framework: str) -> tuple[str, ...]:
        return (*self.every_stack, *self.by_framework.get(framework, ()))


class Toolbox(Model):
    format: Literal[1]
    conda_installer: LockedFile
    stubs: tuple[LockedFile, ...]
    debian: Debian
    build_requirements: tuple[str, ...]
    nvidia_packages: tuple[str, ...]
    nvidia_libraries: tuple[str, ...]
    backend_requirements: dict[str, tuple[str, ...]]
    compilers: tuple[str, ...]
    nvcc: Nvcc
    nvidia_debs: tuple[str, ...]
    left_out: LeftOut = LeftOut()
    pinned_by_frameworks: tuple[str, ...] = ()
    framework_indexes: tuple[str, ...] = ()
    hardware_extras: tuple[str, ...] = ()

    def chooses_hardware(self, extra: str) -> bool:
        return any(fnmatchcase(extra.lower(), pattern) for pattern in self.hardware_extras)

    def is_nvidia(self, package: str) -> bool:
        return any(fnmatchcase(package, pattern) for pattern in self.nvidia_packages)


class Companion(Model):
    follows: str
    releases: dict[str, str]
    built_for: dict[str, str] = {}


class Companions(Model):
    format: Literal[1, "1"]
    companions: dict[str, Companion]

    @field_validator("companions")
    @classmethod
    def _can_apply(cls, rows: dict[str, Companion]) -> dict[str, Companion]:
        patterns = [pattern for framework in builtin().frameworks() for pattern in framework.distributions]
        for name, row in rows.items():
            if not any(fnmatchcase(row.follows, pattern) for pattern in patterns):
                raise ValueError(f"{name} follows {row.follows}, which is not a framework's distribution")
            for bounds in (*row.releases, *row.releases.values()):
                SpecifierSet(bounds)
        return {canonicalize_name(name): row for name, row in rows.items()}


@cache
def toolbox() -> Toolbox:
    return _read(Toolbox, "tools.yaml")


def companions() -> dict[str, Companion]:
    return _companions_in(builtin())


@cache
def _companions_in(matrix: Matrix) -> dict[str, Companion]:
    return matrix.load(Companions, "companions.yaml").companions


def _read(kind: type[M], name: str) -> M:
    path, remedy = data_dir("matrices") / name, "Reinstall gpuenv."
    data = parse_yaml(read_text(path), str(path), remedy)
    return validate_stored(kind, data, newest_format=1, source=str(path), remedy=remedy)
