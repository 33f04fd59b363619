"""A framework's file: its builds, how to install them, and their known defects."""

from collections.abc import Collection, Mapping
from datetime import date
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from gpuenv._compat import keep_released_names
from gpuenv.matrix.fields import CodeTargets, Format, MatrixModel, Range, Words, valid_pattern
from gpuenv.matrix.licensing import Licensing
from gpuenv.matrix.versions import number, surely_within, within
from gpuenv.model import Capability
from gpuenv.stack import Cause, Dotted, FileName, VariableName

DEFAULT_INDEX = "usual"
"""How the matrices name PyPI, or the user's default index."""
TORCH_INDEX = "pytorch"
"""The one other index that the lock stage can reach, by `Recipe.torch_backend`."""
NO_PLAIN_INSTALL = "an index that a plain install does not read"
IMPLICIT_SOURCES = ("wheel", "binary")
"""Sources that need no entry: a release's metadata, and its GPU code."""


class Build(MatrixModel):
    """One release of a framework, compiled for one CUDA."""

    version: Annotated[str, StringConstraints(pattern=r"^R?[0-9][0-9a-z.]*$")]
    """The framework's release."""
    variant: FileName
    """Which build of that release, such as cu112."""
    package: str | None = None
    """The requirement's name and extras, or the image, where the framework's pattern does not give it."""
    index: str = DEFAULT_INDEX
    """`usual` for PyPI, `pytorch`, or words for a place that gpuenv does not install from."""
    untagged: bool = False
    """Another index lists it without +variant in its version."""
    released: date | None = None
    """The day of its release."""
    first_released: date | None = None
    """Where the row also stands for earlier patch releases, or has no `released`: the day of the first of those."""
    python: Dotted | None = None
    """The default Python."""
    pythons: Annotated[str, StringConstraints(pattern=r"^[23]\.[0-9]+-[23]\.[0-9]+$")] | None = None
    """The range of Pythons that it has wheels for."""
    cuda: Dotted
    """The CUDA that it was built with."""
    cudnn: Dotted | None = None
    """The cuDNN that it was built with."""
    static_cudnn: bool = False
    """cuDNN is linked into it, so it loads none."""
    libraries: Literal["own", "extra", "set"] | None = None
    """Overrides the framework's `libraries`."""
    accepts_cuda: Range | None = None
    """The CUDAs that it can load, if the usual rule does not hold."""
    accepts_cudnn: Range | None = None
    """The cuDNNs that it can load, if the usual rule does not hold."""
    sass: CodeTargets | None = None
    """The targets for which it has machine code. None: unknown."""
    ptx: CodeTargets = ()
    """The targets for which it has PTX."""
    evidence: Literal["measured", "documented", "recalled"] | None = None
    """How `sass` and `ptx` are known. `recalled`: written from memory, and not checked."""
    recalled: Words = ()
    """Other fields that nobody has checked."""
    unverified: bool = False
    """Nobody has confirmed that upstream published it."""
    certified: dict[Capability, str] = {}
    """The certificate file for each capability on which a real GPU ran this build."""
    certified_with: str | None = None
    """The library set that it ran with, where it takes one."""
    source: Words
    """Keys of the framework's `sources`."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.sass is None) != (self.evidence is None):
            raise ValueError("`sass` and `evidence` go together")
        if self.python and not (self.python_range and within(self.python, self.python_range)):
            raise ValueError("the default `python` must be one of `pythons`")
        if unknown := set(self.recalled) - set(type(self).model_fields):
            raise ValueError(f"`recalled` names no field: {', '.join(sorted(unknown))}")
        return self

    @property
    def available_from(self) -> date:
        """Return the first day on which a project could have had this build, or one that it stands for."""
        return self.first_released or self.released or date.min

    @property
    def python_range(self) -> str | None:
        """Return the Pythons that it has wheels for, as a range, if they are known."""
        return ">={},<={}".format(*self.pythons.split("-")) if self.pythons else None

    @property
    def cuda_range(self) -> str:
        """Return the range of system CUDA that it loads. Library names carried the minor version until CUDA 11."""
        major = number(self.cuda)[0]
        return self.accepts_cuda or f"=={major if major >= 11 else self.cuda}"

    @property
    def cudnn_range(self) -> str | None:
        """Return the range of cuDNN that it loads, or None if it loads none."""
        if self.accepts_cudnn or self.static_cudnn or not self.cudnn:
            return self.accepts_cudnn
        major, *rest = number(self.cudnn)
        return f">={major}.{rest[0]},<{major + 1}" if rest else f"=={major}"


class Series(MatrixModel):
    """Releases of which little more is known than their CUDA. `check` judges them, and `resolve` never picks one."""

    releases: Range
    cuda: Words
    """The CUDA versions for which there was a build."""
    plain: bool = True
    """False where a plain install gives another build, so that these count only when their CUDA is named."""
    cudnn: Dotted | None = None
    accepts_cuda: Range | None = None
    accepts_cudnn: Range | None = None
    libraries: Literal["own", "extra", "set"] | None = None
    recalled: Words = ()
    source: Words

    @model_validator(mode="after")
    def _gives_builds(self) -> Self:
        self.builds("0")
        return self

    def builds(self, release: str) -> list[Build]:
        """Return a release's builds, one for each CUDA."""
        shared = self.model_dump(exclude={"releases", "cuda", "plain"})
        shared["index"] = DEFAULT_INDEX if self.plain else NO_PLAIN_INSTALL
        return [Build(version=release, variant=f"cu{cuda.replace('.', '')}", cuda=cuda, **shared) for cuda in self.cuda]


class Condition(MatrixModel):
    """A condition on a stack and a GPU."""

    release: Range | None = None
    cuda: Range | None = None
    cudnn: Range | None = None
    capability: Range | None = None
    trait: str | None = None

    def holds(
        self,
        release: str | None,
        cuda: str | None,
        cudnn: str | None,
        capability: str | None = None,
        traits: tuple[str, ...] = (),
    ) -> bool:
        """Return whether every stated part holds. A part about a fact that is unknown does not."""
        return bool(
            (not self.release or (release and within(release, self.release)))
            and (not self.capability or (capability and within(capability, self.capability)))
            and (not self.cuda or (cuda and surely_within(cuda, self.cuda)))
            and (not self.cudnn or (cudnn and surely_within(cudnn, self.cudnn)))
            and (not self.trait or self.trait in traits)
        )


class RecipePart(MatrixModel):
    """Part of a recipe. The fields are those of `Recipe`."""

    when: Condition = Field(default_factory=Condition)
    components: Words = ()
    """What to take from the library set, apart from cuDNN."""
    pip: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    apt: Words = ()
    env: dict[VariableName, str] = {}
    links: dict[FileName, FileName] = {}
    library_path: bool = False


class Defect(MatrixModel):
    """A known bug of some stacks, with its remedy."""

    id: FileName
    when: Condition
    severity: Literal["fatal", "partial", "occasional"]
    """Nothing works; some operations always fail; or it depends on what a version number cannot show."""
    cause: Cause = "known-defect"
    symptom: str
    remedy: str
    mend: RecipePart | None = None
    """The workaround that an image gets."""
    log: str | None = None
    """How it shows in a log: a regular expression, in lower case."""
    source: str

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        check_pattern(self.log or "")
        return self

    def is_avoided_by(self, versions: Mapping[str, str]) -> bool:
        """Return whether packages of these versions keep to the bounds that work around it."""
        if not (versions and self.mend and self.mend.constraints):
            return False
        # Slow to import, and most commands name no package.
        from packaging.requirements import Requirement

        from gpuenv.matrix.known_breaks import is_met

        return all(is_met(Requirement(bound), versions) for bound in self.mend.constraints)


class Defects(MatrixModel):
    """The content of defects.yaml."""

    format: Format
    defects: tuple[Defect, ...]


class Framework(MatrixModel):
    """A framework: its names, its builds, how to install them, and their known defects."""

    format: Format
    """The version of the matrices' format."""
    name: FileName
    """How users type it."""
    title: str
    """How it is shown."""
    aliases: Words = ()
    """Other names that users may type."""
    distributions: Words = ()
    """Patterns of the normalised distribution names by which an installed copy is recognised."""
    is_cuda_alone: bool = False
    """Set in no-framework.yaml: it computes nothing itself, so its add-ons' workloads test it."""
    adapter_file: FileName | None = None
    """Its file in smoke/, if that is not named after it."""
    licensing: Licensing | None = None
    """How to start it, if it needs a licence."""
    in_logs: str | None = None
    """A regular expression, in lower case, that identifies the framework in a log."""
    package: str
    """The requirement's name and extras. May use {variant} and {version}."""
    image: str | None = None
    """Where the framework comes in an upstream image instead of a wheel. May use {version}, in lower case."""
    libraries: Literal["own", "extra", "set"]
    """Where CUDA comes from: always with the build; pinned by its extra; or left open, so from a library set."""
    bundles_libraries: dict[str, Range] = {}
    """By index: the releases whose own wheel holds CUDA, so that no other framework can share it."""
    cpu_packages: dict[Range, str] = {}
    """By release: the distribution that computes on the CPU alone."""
    moves_with: Words = ()
    """Packages whose pins are lifted when a project moves to another release."""
    workloads_need: Range = ""
    """The releases that its adapter can run. A project that must move goes to one of these."""
    rewritten_in: Dotted | None = None
    """The first release that does not run code written for earlier ones."""
    library_sets: dict[Range, Words] = {}
    """For some releases, the only library sets that work."""
    compiles_ptx: Range | None = None
    """The releases that hand freshly compiled PTX to the driver, which must then be as new as their CUDA."""
    unlisted_variants: Range | None = None
    """CUDA versions for which upstream published builds that this file lacks."""
    ended: str | None = None
    """Why there will be no more releases, if that is so."""
    successor: str | None = None
    """The framework that takes its place."""
    remarks: tuple[str, ...] = ()
    """Warnings for every stack."""
    recipe: tuple[RecipePart, ...] = ()
    """What to install with it."""
    defects: tuple[Defect, ...] = ()
    """Its known defects."""
    sources: dict[str, str] = {}
    """Where the facts are from, by the keys that builds name."""
    series: tuple[Series, ...] = ()
    """Ranges of releases that only `check` and `diagnose` know."""
    builds: Annotated[tuple[Build, ...], Field(min_length=1)]
    """Its builds, in order of release."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_pattern(self.in_logs or "")
        for build in self.builds:
            if unknown := set(build.source) - {*self.sources, *IMPLICIT_SOURCES}:
                raise ValueError(f"{build.version} {build.variant} cites an unlisted source: {min(unknown)}")
        for series in self.series:
            if unknown := set(series.source) - {*self.sources, *IMPLICIT_SOURCES}:
                raise ValueError(f"the series {series.releases} cites an unlisted source: {min(unknown)}")
        return self

    @property
    def adapter(self) -> str:
        """Return the name of the file in smoke/ that computes with this framework."""
        return self.adapter_file or f"{self.name.replace('-', '_')}_adapter.py"

    @property
    def ending(self) -> str | None:
        """Return a sentence that says that the framework is discontinued, or None if it is not."""
        if not self.ended:
            return None
        return f"{self.title} has ended: {self.ended}." + (
            f" Its successor is {self.successor}." if self.successor else ""
        )

    def requirement_name(self, build: Build) -> str:
        """Return a build's distribution name with its extras, such as jax[cuda12]."""
        return (build.package or self.package).format(variant=build.variant, version=build.version)

    def distribution(self, build: Build) -> str:
        """Return the name of the distribution that holds a build, such as mxnet-cu112."""
        return self.requirement_name(build).partition("[")[0]

    def has_distribution(self, name: str) -> bool:
        """Return whether the package of this normalised name is a build of the framework. A CPU build counts."""
        return any(fnmatchcase(name.removesuffix("-cpu"), pattern) for pattern in self.distributions)

    def is_gpu_package(self, name: str, build: Build) -> bool:
        """Return whether a plain install of this package gives the build's GPU code. JAX's takes an extra."""
        return name == (self.distribution(build) if self.supply(build) == "extra" else self.requirement_name(build))

    def cpu_package(self, release: str) -> str | None:
        """Return the distribution that holds this release for the CPU alone, if there is one."""
        return next((name for releases, name in self.cpu_packages.items() if within(release, releases)), None)

    def rank_as_primary(self, names: Collection[str]) -> tuple[bool, bool]:
        """Return a sort key for the frameworks that these packages name. The first is likeliest to use the GPU."""
        return all(self.distribution(build) not in names for build in self.builds), self.libraries != "own"

    @property
    def has_own_index(self) -> bool:
        """Return whether gpuenv installs some of its builds from another index than PyPI."""
        return any(build.index == TORCH_INDEX for build in self.builds)

    def supply(self, build: Build) -> Literal["own", "extra", "set"]:
        """Return where a build's CUDA libraries come from, as `libraries` defines it."""
        return build.libraries or self.libraries

    def label(self, build: Build) -> str:
        """Return a build's name for a message, such as PyTorch 2.5.1 (cu124)."""
        return f"{self.title} {build.version}" + ("" if self.image else f" ({build.variant})")


def check_pattern(pattern: str) -> None:
    """Raise ValueError unless this is a regular expression."""
    valid_pattern(pattern)


keep_released_names(__name__)
