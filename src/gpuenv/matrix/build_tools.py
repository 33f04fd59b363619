"""The models of tools.yaml (what every image is built with) and companions.yaml (packages tied to a framework)."""

from datetime import date
from fnmatch import fnmatchcase
from typing import Literal

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import ValidationInfo, field_validator

from gpuenv.download.locked_file import LockedFile
from gpuenv.model import Model
from gpuenv.stack import Dotted


class Debian(Model):
    """The Debian release, and its packages, for a base image that is made without a registry."""

    suite: str
    glibc: Dotted
    packages: tuple[str, ...]


class Nvcc(Model):
    """The conda package that holds nvcc, and the first CUDA that has it."""

    package: str
    since: Dotted


class ExcludedFiles(Model):
    """Patterns of the files that images leave out."""

    every_stack: tuple[str, ...] = ()
    by_framework: dict[str, tuple[str, ...]] = {}

    def of(self, framework: str) -> tuple[str, ...]:
        """Return the patterns for one framework's images."""
        return (*self.every_stack, *self.by_framework.get(framework, ()))


class SetupNeeds(Model):
    """What a package that is built by setuptools needs without declaring it."""

    constraints: tuple[str, ...] = ()
    oldest_tools: date = date.min
    project_table: tuple[str, ...] = ()
    imports: dict[str, tuple[str, ...]] = {}


class BuildTools(Model):
    """The contents of tools.yaml."""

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
    left_open_by_frameworks: tuple[str, ...] = ()
    side_by_side: dict[str, str] = {}
    framework_indexes: tuple[str, ...] = ()
    hardware_extras: tuple[str, ...] = ()
    setup_needs: SetupNeeds = SetupNeeds()

    def chooses_hardware(self, extra: str) -> bool:
        """Return whether a requirement's extra selects a kind of hardware."""
        return any(fnmatchcase(extra.lower(), pattern) for pattern in self.hardware_extras)

    def is_nvidia(self, package: str) -> bool:
        """Return whether a Python package holds NVIDIA's libraries."""
        return any(fnmatchcase(package, pattern) for pattern in self.nvidia_packages)


class Companion(Model):
    """A package that is built for one release of a framework, as torchvision is for torch."""

    follows: str
    releases: dict[str, str]
    built_for: dict[str, str] = {}


class Companions(Model):
    """The contents of companions.yaml."""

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
