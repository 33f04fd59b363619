"""The model of addon-builds.yaml: what binds each build of an add-on."""

from typing import Annotated, Literal

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from pydantic import AfterValidator

from gpuenv.matrix.fields import CodeTargets, Format, MatrixModel, Range, Words
from gpuenv.matrix.framework import Condition
from gpuenv.matrix.versions import maybe_within
from gpuenv.model import Capability
from gpuenv.stack import Dotted, FileName, Stack

ADDON_BUILDS = "addon-builds.yaml"


def _valid_specifier(text: str) -> str:
    SpecifierSet(text)
    return text


_Specifier = Annotated[str, AfterValidator(_valid_specifier)]
_Requirement = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]


class AddonBuild(MatrixModel):
    """What some releases of an add-on need of a stack. What is left out binds nothing."""

    package: FileName
    version: str
    """The release that the facts were taken from."""
    variant: FileName = ""
    """Which library of the wheel it is, where that has one for each CUDA."""
    releases: _Specifier | None = None
    """All that the row stands for, as in a requirement. By default, `version` alone."""
    form: Literal["wheel", "source", "git", "python"] = "wheel"
    """`source`, `git`: it is compiled for the stack. `python`: its wheel compiles or downloads its GPU code."""
    framework: _Requirement | None = None
    abi: Literal["cxx11", "pre-cxx11", "stable"] | None = None
    """How it links to the framework. `stable`: through C functions alone."""
    cuda: Dotted | None = None
    """The major CUDA that the wheel was built for."""
    accepts_cuda: Range = ""
    """The stacks' CUDAs that it can be used or compiled with."""
    cudnn: Dotted | None = None
    libraries: Words = ()
    """NVIDIA's libraries that it loads, declared or not, as library-sets.yaml names them."""
    extra: str | None = None
    """Its extra that declares those libraries. {cuda} stands for the stack's major CUDA."""
    sass: CodeTargets = ()
    ptx: CodeTargets = ()
    ptx_cuda: Dotted | None = None
    """The CUDA that wrote its PTX, and whose driver is needed to compile that."""
    min_capability: Capability | None = None
    """The oldest GPU that its source supports."""
    evidence: Literal["measured", "documented", "recalled"]
    """What is only `recalled` gives a note, and decides nothing."""

    @property
    def bounds(self) -> str:
        """The releases that the row stands for."""
        return self.releases or f"=={self.version}"

    def stands_for(self, version: str) -> bool:
        """Tell whether the row holds a release, whatever its local tag."""
        return SpecifierSet(self.bounds).contains(version, prereleases=True)


class AddonBuilds(MatrixModel):
    """The contents of addon-builds.yaml."""

    format: Format
    cxx11_abi: dict[str, tuple[Condition, ...]] = {}
    """By framework: the builds that have C++11's ABI. Its others have the earlier one."""
    pins: dict[str, dict[_Requirement, _Specifier]] = {}
    """For packages that pin their framework, and so need no row to be locked: its releases, each with theirs."""
    builds: tuple[AddonBuild, ...] = ()

    def of(self, package: str) -> list[AddonBuild]:
        """Return a package's rows, oldest first."""
        return [build for build in self.builds if build.package == package]

    def find(self, package: str, version: str, cuda: str | None = None) -> AddonBuild | None:
        """Return the last row for a release. Of its variants, it is the one for this CUDA, if there is one."""
        rows = [build for build in reversed(self.of(package)) if build.stands_for(version)]
        variants = (build for build in rows if cuda and build.variant and maybe_within(cuda, build.accepts_cuda))
        return next(variants, rows[0] if rows else None)

    def abi_of(self, stack: Stack) -> Literal["cxx11", "pre-cxx11"]:
        """Return the C++ ABI of a stack's framework."""
        conditions = self.cxx11_abi.get(stack.framework, [Condition()])
        is_new = any(condition.holds(stack.version, stack.built_for_cuda, None) for condition in conditions)
        return "cxx11" if is_new else "pre-cxx11"
