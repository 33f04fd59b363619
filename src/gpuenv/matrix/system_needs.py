"""The model of system-needs.yaml: the libraries, programs and compilers that Python packages need."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, StringConstraints

from gpuenv.matrix.fields import Format, MatrixModel, Pattern, Range, Words, split_words
from gpuenv.matrix.versions import within

_Deb = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.+-]*[a-z0-9+]$")]
_Debs = Annotated[tuple[_Deb, ...], BeforeValidator(split_words)]
_NormalisedNames = Annotated[
    tuple[Annotated[str, StringConstraints(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")], ...], BeforeValidator(split_words)
]


class _Rule(MatrixModel):
    """What some releases of some Python packages need."""

    packages: _NormalisedNames
    versions: Range = ""
    compiler: bool = False
    ninja: bool = False
    nvcc: Literal["always", "with-cuda-files", "never"] = "never"

    def covers(self, name: str, version: str) -> bool:
        """Return whether the rule is about this release."""
        return name in self.packages and within(version, self.versions)


class PackageRule(_Rule):
    """What a package needs once it is installed, or to be built."""

    loads: _Debs = ()
    runs: _Debs = ()
    build: _Debs = ()
    direct_only: bool = False


class CodeRule(_Rule):
    """A way in which a project's own code compiles at run time, if one of `packages` is installed."""

    uses: str
    word: str
    """Text that every match holds. Only the files that have it are parsed."""
    pattern: Pattern


class RefusedConda(MatrixModel):
    """conda packages that a project may not add."""

    packages: Words
    why: str
    instead: str
    indirect_too: bool = False


class SystemNeeds(MatrixModel):
    """The contents of system-needs.yaml."""

    format: Format
    packages: tuple[PackageRule, ...] = ()
    code: tuple[CodeRule, ...] = ()
    programs: dict[str, _Deb] = {}
    ninja: _Deb = "ninja-build"
    refused_conda: tuple[RefusedConda, ...] = ()
