"""matrices/tools.yaml and companions.yaml: what every image is made with, and what follows its framework."""

from fnmatch import fnmatchcase
from typing import Literal

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import ValidationInfo, field_validator

from gpuenv.download.locked_file import LockedFile
from gpuenv.model import Model
from gpuenv.stack import Dotted


class Debian(Model):
    suite: str
    glibc: Dotted
    packages: tuple[str, ...]


class Nvcc(Model):
    package: str
    since: Dotted


class ExcludedFiles(Model):
    every_stack: tuple[str, ...] = ()
    by_framework: dict[str, tuple[str, ...]] = {}

    def of(self, framework: str) -> tuple[str, ...]:
        return (*self.every_stack, *self.by_framework.get(framework, ()))


class BuildTools(Model):
    format: Literal[1, "1"]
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
    left_out: ExcludedFiles = ExcludedFiles()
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
    def _can_apply(cls, rows: dict[str, Companion], info: ValidationInfo) -> dict[str, Companion]:
        frameworks = info.context["matrix"].frameworks() if info.context else ()
        patterns = [pattern for framework in frameworks for pattern in framework.distributions]
        for name, row in rows.items():
            if patterns and not any(fnmatchcase(row.follows, pattern) for pattern in patterns):
                raise ValueError(f"{name} follows {row.follows}, which is not a framework's distribution")
            for bounds in (*row.releases, *row.releases.values()):
                SpecifierSet(bounds)
        return {canonicalize_name(name): row for name, row in rows.items()}
