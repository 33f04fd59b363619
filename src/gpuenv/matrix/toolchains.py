"""The model of toolchains.yaml: what compiles a package's CUDA code on a machine with no GPU."""

from pydantic import PositiveInt

from gpuenv.download.locked_file import LockedFile
from gpuenv.matrix.fields import CodeTargets, Format, MatrixModel, Pattern, Range, Words
from gpuenv.matrix.versions import number, within
from gpuenv.stack import Cause, Dotted, FileName, VariableName


class NvccRelease(MatrixModel):
    """An nvcc, and Debian's C++ compiler that it accepts."""

    cuda: Dotted
    compiler: str
    debs: tuple[LockedFile, ...] = ()
    """Where conda-forge has none: Debian's files, which are unpacked and not installed."""


class FrameworkHeaders(MatrixModel):
    """What some releases of a framework ask of the extensions that are compiled against them."""

    releases: Range
    cxx_standard: int = 0
    """The oldest C++ that its headers accept."""
    builders: tuple[str, ...] = ()


class PrebuiltWheels(MatrixModel):
    """Where a package's makers publish its compiled wheels. Its own source archive gives the address."""

    address: Pattern
    """Finds the start of the URL in its setup.py or its description."""
    path: str
    """The rest: a wheel, or a page of links. docs/reference/matrices.md lists its placeholders."""
    cudas: dict[Range, Words] = {}
    """By the stack's CUDA: the values of {cuda} to try. By default, 12.4 gives 124."""
    sass: dict[Range, CodeTargets] = {}
    """By the stack's CUDA: the GPUs that its wheels serve. By default, those that the framework's build does."""


class PackageBuild(MatrixModel):
    """How one package is made to compile its GPU code."""

    env: dict[VariableName, str] = {}
    gigabytes_per_job: PositiveInt | None = None
    only_if: str | None = None
    """It compiles no CUDA unless `build_env` sets a variable that matches this pattern."""
    prebuilt: FileName | None = None
    """A key of `prebuilt`."""


class BuildFailure(MatrixModel):
    """A known way in which a compilation fails."""

    match: Pattern
    cause: Cause
    fix: str


class Toolchains(MatrixModel):
    """The contents of toolchains.yaml."""

    format: Format
    nvcc: tuple[NvccRelease, ...]
    headers: Words
    """conda-forge's packages of the headers that frameworks include."""
    headers_wheel: str
    """A pattern for a wheel whose presence shows that the image has those headers already."""
    env: dict[VariableName, str]
    builders: tuple[str, ...]
    gigabytes_per_job: PositiveInt
    compiled_against: Words
    """The packages, besides the frameworks and NVIDIA's, whose release decides what a compilation gives."""
    frameworks: dict[str, tuple[FrameworkHeaders, ...]] = {}
    packages: dict[str, PackageBuild] = {}
    prebuilt: dict[FileName, PrebuiltWheels] = {}
    failures: tuple[BuildFailure, ...] = ()

    def nvcc_for(self, cuda: str) -> NvccRelease | None:
        """Return the newest nvcc of the same major that is not newer than this CUDA, or else the oldest."""
        by_version = {number(row.cuda): row for row in self.nvcc if number(row.cuda)[0] == number(cuda)[0]}
        not_newer = (version for version in by_version if version <= number(cuda))
        return by_version[max(not_newer, default=min(by_version))] if by_version else None

    def prebuilt_of(self, package: str) -> PrebuiltWheels | None:
        """Return where a package's makers publish its wheels, if that is known."""
        return self.prebuilt.get(self.packages.get(package, PackageBuild()).prebuilt or "")

    def headers_of(self, framework: str, version: str) -> list[FrameworkHeaders]:
        """Return the rows that apply to a release of a framework."""
        return [row for row in self.frameworks.get(framework, ()) if within(version, row.releases)]
