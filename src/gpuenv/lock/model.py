"""The lock's data model. It holds no index's URL, so a lock works through any mirror."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal

from packaging.utils import canonicalize_name
from pydantic import Field, PositiveInt, StringConstraints

from gpuenv._compat import keep_released_names
from gpuenv.download.locked_file import PATH_SEGMENT, LockedFile, Version
from gpuenv.model import Digest, Model, digest_of
from gpuenv.stack import Dotted, FileName, Stack, VariableName

FORMAT = 4

ImageName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9\[][A-Za-z0-9._:/\]-]*$")]
DebianName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.+-]*[a-z0-9+](=[0-9][A-Za-z0-9.+~:-]*)?$")]
CondaSpec = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_][a-z0-9_.+-]*(?: ?[=<>!~][0-9A-Za-z_.*,|=<>!~+]+)?$")]
ModuleName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*$")]

DROP = "drop"
"""As an override, this leaves a package out."""

PYTHON_FIELDS = ("pip", "constraints", "local", "editable", "as_of", "overrides", "build_env")
"""The fields of `Additions` that decide the Python packages, and how they are built."""

ADDITIONS_IN_FORMAT_2 = {"pip", "constraints", "apt", "devel", "env", "files"}
_FIELDS_IN_FORMAT_2 = (
    *("stack", "base", "glibc", "base_python", "apt", "conda", "pip", "replaced"),
    *("nvcc", "build_pip", "builders", "build_apt", "tools", "stubs"),
)


class RegistryBase(Model):
    """A base image in a registry, pinned by digest."""

    kind: Literal["registry"] = "registry"
    """Tells the kinds of base apart."""
    image: ImageName
    """Its name, with a tag."""
    digest: Digest
    """The digest of the linux/amd64 manifest."""


class LocalBase(Model):
    """A base image that only the local engine has."""

    kind: Literal["local"] = "local"
    """Tells the kinds of base apart."""
    image: ImageName
    """Its name in the engine."""
    digest: Digest
    """The digest of its layers and run-time configuration, which are the same on every engine."""


class BootstrappedBase(Model):
    """A Debian base that is built from its packages, for a host that reaches no image registry."""

    kind: Literal["bootstrapped"] = "bootstrapped"
    """Tells the kinds of base apart."""
    suite: FileName
    """Debian's release, such as bookworm."""
    digest: Digest
    """The digest of the list of packages."""
    packages: tuple[LockedFile, ...]
    """The packages that it is made of."""


Base = Annotated[RegistryBase | LocalBase | BootstrappedBase, Field(discriminator="kind")]


class LocalPackage(Model):
    """A Python package in a folder of the project. It is installed as editable."""

    path: str
    """Relative to the lock's folder, with forward slashes. `.` is that folder."""
    extras: tuple[str, ...] = ()
    metadata_digest: Digest | None = None
    """Set where only running its setup.py tells what it needs: a digest of the files that decide that.

    Otherwise, what it needs is in `Additions.pip`.
    """
    build_digest: Digest | None = None
    """A digest of its name and its build requirements."""


class EditablePackage(Model):
    """A package that is imported from its source folder, so that an edit takes effect at once."""

    name: FileName
    version: Version
    path: str | None = None
    """Its folder in the project. None for a Git requirement, whose commit is in `Lock.pip`."""
    checkout: FileName | None = None
    """For a Git requirement: the folder in the project's `src` that gets the commit's files, as with pip."""
    compiled: bool = False
    """Whether it is a local package with an extension, which needs a compiler to build."""

    @property
    def folder(self) -> str:
        """The folder of the project that holds its files."""
        return self.path or f"src/{self.checkout or self.name}"


class SystemNeed(Model):
    """A Debian package that gpuenv added by itself, since a Python package or the project's code needs it."""

    package: DebianName
    reason: str


class CudaBuild(Model):
    """How a source archive or an editable package is made to compile its CUDA code."""

    env: dict[VariableName, str]
    """Its variables, where `{capabilities}` and `{architectures}` stand for the stack's GPUs."""
    gigabytes_per_job: PositiveInt
    cxx_standard: int = 0
    """The oldest C++ that the framework's headers accept. An older one in the package's flags is raised to it."""


class Toolchain(Model):
    """The nvcc and the C++ compiler that compile CUDA code. They are not in the image."""

    cuda: Dotted | None = None
    """None: the base image's own nvcc and compiler."""
    compiler: DebianName | None = None
    """Its files are in `Lock.build_apt`, unless the image has it."""
    files: tuple[LockedFile, ...] = ()
    """conda-forge's in the order of installation, or Debian's."""


class Additions(Model):
    """What a user adds to a stack: Python, Debian and conda packages, compilers, environment variables and files."""

    pip: tuple[str, ...] = ()
    """Python requirements."""
    constraints: tuple[str, ...] = ()
    """Bounds on packages, which install nothing by themselves."""
    apt: tuple[DebianName, ...] = ()
    """Debian packages."""
    devel: bool = False
    """Whether compilers stay in the image."""
    env: dict[VariableName, str] = {}
    """Variables to set in the image."""
    files: tuple[str, ...] = ()
    """Paths in the lock's folder. Their content is not locked, so that editing code never makes a lock stale."""
    local: tuple[LocalPackage, ...] = ()
    """Folders of the project that are installed as editable."""
    editable: tuple[FileName, ...] = ()
    """The names of those Git requirements in `pip` that are installed as editable."""
    conda: tuple[CondaSpec, ...] = ()
    """Programs and libraries from conda-forge."""
    compiler: bool | None = None
    """Whether a C and C++ compiler stays in the image. None: where something compiles at run time."""
    as_of: date | None = None
    """The last day whose releases and commits count."""
    overrides: dict[FileName, str] = {}
    """By package: the requirement that replaces every other on that package, also an indirect one, or `drop`."""
    imports: tuple[ModuleName, ...] = ()
    """Modules that must import, besides those of the packages in `pip` and `local`."""
    skip_imports: tuple[str, ...] = ()
    """Packages and modules that need not import."""
    build_env: dict[VariableName, str] = {}
    """Environment variables for building the packages that have no wheel."""

    @property
    def package_names(self) -> set[str]:
        """The normalised names of the Python packages that `pip` asks for."""
        return {canonicalize_name(re.split(r"[^\w.-]", text.strip(), maxsplit=1)[0]) for text in self.pip}

    def excuses(self, package: str) -> bool:
        """Return whether `skip_imports` names a package, given its normalised name."""
        return any(canonicalize_name(entry) == package for entry in self.skip_imports)

    def without_wording(self, installed: set[str]) -> "Additions":
        """Return a sorted copy with no constraints, and with only the names of the `installed` requirements.

        The locked files already say what the versions and markers resolved to.
        """
        asked_for = tuple(sorted(self.package_names & installed))
        lists = {"apt": tuple(sorted(set(self.apt))), "files": tuple(sorted(set(self.files)))}
        env = dict(sorted(self.env.items()))
        solved: dict[str, object] = {"constraints": (), "overrides": {}, "as_of": None, "compiler": None}
        local = tuple(LocalPackage(path=package.path, extras=package.extras) for package in self.local)
        return self.model_copy(update={"pip": asked_for, "env": env, "local": local, **lists, **solved})


class Lock(Model):
    """Everything that goes into an image: the stack, the base by digest, and every file by name and SHA-256."""

    format: Literal[1, 2, 3, 4] = 1
    """2 has `additions`. From 3 on, the digest covers only what changes the image. From 4 on, packages must import."""
    stack: Stack
    """The stack that was locked."""
    request: Digest | None = None
    """The digest of the request. While it stays the same, so does the stack, whatever newer matrices would choose."""
    additions: Additions | None = None
    """What the project asked for on top of the stack."""
    base: Base
    """The base image."""
    glibc: Dotted | None = None
    """The base's glibc version, which the packages were chosen for."""
    base_python: Annotated[str, StringConstraints(pattern=rf"^(/{PATH_SEGMENT})+$")] | None = None
    """The base image's own Python, where that is used in place of conda-forge's."""
    apt: tuple[LockedFile, ...] = ()
    """The Debian packages to install."""
    conda: tuple[LockedFile, ...] = ()
    """conda-forge's packages, in the order of installation."""
    pip: tuple[LockedFile, ...] = ()
    """The wheels and source archives to install."""
    replaced: tuple[LockedFile, ...] = ()
    """The stack's Python packages that an added one replaces. They stay in its layers, which other images share."""
    prebuilt: tuple[LockedFile, ...] = ()
    """The source archives in whose place `pip` has their makers' own wheels. They are not downloaded again."""
    nvcc: tuple[LockedFile, ...] = ()
    """conda packages in a prefix of their own, in the order of installation."""
    added_conda: tuple[LockedFile, ...] = ()
    """The added conda packages, in another prefix of their own, in the order of installation."""
    editable: tuple[EditablePackage, ...] = ()
    """The local and Git packages that are installed as editable."""
    needs: tuple[SystemNeed, ...] = ()
    """Why `apt` has packages that nobody asked for."""
    build_pip: tuple[LockedFile, ...] = ()
    """The packages that build the stack's source archives into wheels. Not in the image."""
    builders: dict[FileName, tuple[LockedFile, ...]] = {}
    """The packages that build each added source archive, except those that the image has."""
    build_apt: tuple[LockedFile, ...] = ()
    """The compiler for the added source archives. Not in the image."""
    cuda_builds: dict[FileName, CudaBuild] = {}
    """Those of the added source archives and editable packages that compile CUDA code."""
    toolchain: Toolchain | None = None
    """What compiles the packages' CUDA code. Not in the image."""
    tools: tuple[LockedFile, ...] = ()
    """The installers. Not in the image."""
    stubs: tuple[LockedFile, ...] = ()
    """Stubs of the driver's libraries, which are fetched only for a run on the CPU. Not in the image."""

    @property
    def digest(self) -> str:
        """The hash that identifies the lock, and that its image has as a label.

        Defaults are left out, so that a field added later does not change an existing lock's digest.
        """
        return digest_of(self.in_image().model_dump(mode="json", exclude_defaults=True))

    def in_image(self) -> "Lock":
        """Return the copy that the image holds: what is installed, without how it was asked for or explained.

        A bare stack's copy is of format 1, so that any release of gpuenv can read it.
        """
        if self.format < 3:
            return self
        additions = self.additions and self.additions.without_wording({file.name for file in self.pip})
        if additions == Additions():
            additions = None
        stack = self.stack.without_wording()
        version = 1 if not additions else 2 if self.format == 3 else self.format
        reasons = {"request": None, "needs": (), "prebuilt": ()}
        return self.model_copy(update={"format": version, "stack": stack, "additions": additions, **reasons})

    def in_format_2(self) -> "Lock":
        """Return as much of `in_image` as gpuenv 0.1 can read. Those who pull an image may have that release."""
        lock = self.in_image()
        if lock.format <= 2:
            return lock
        additions = Additions(**(lock.additions or Additions()).model_dump(include=ADDITIONS_IN_FORMAT_2))
        return Lock(**{name: getattr(lock, name) for name in _FIELDS_IN_FORMAT_2}, format=2, additions=additions)

    def as_solved(self) -> "Lock":
        """Return a copy with the source archives that the solver chose, in place of their makers' wheels."""
        archives = {file.name: file for file in self.prebuilt}
        return self.model_copy(update={"pip": tuple(archives.get(file.name, file) for file in self.pip)})

    def has_locked(self, additions: Additions, *fields: str) -> bool:
        """Tell whether these fields of `additions` are what this lock was made for."""
        locked = self.additions or Additions()
        return all(getattr(locked, name) == getattr(additions, name) for name in fields)

    def files(self) -> Iterator[LockedFile]:
        """Yield every file that a build needs."""
        if isinstance(self.base, BootstrappedBase):
            yield from self.base.packages
        yield from self.files_above_base()

    def files_above_base(self) -> Iterator[LockedFile]:
        """Yield every file that a build needs, except the packages of a bootstrapped base."""
        conda = (self.conda, self.nvcc, self.added_conda)
        toolchain = self.toolchain.files if self.toolchain else ()
        for group in (self.apt, self.build_apt, *conda, toolchain, *self.python_groups(), self.tools):
            yield from group

    def python_groups(self) -> tuple[tuple[LockedFile, ...], ...]:
        """Return the Python packages in groups that are installed together. No group has two versions of one."""
        return (self.pip, self.replaced, self.build_pip, *self.builders.values())

    def stack_alone(self) -> "Lock":
        """Return the lock of the same stack with no additions."""
        wheels = [file for file in (*self.pip, *self.replaced) if not file.added]
        of_additions = (
            *("request", "additions", "replaced", "prebuilt", "nvcc", "added_conda"),
            *("editable", "needs", "builders", "build_apt", "cuda_builds", "toolchain"),
        )
        return self.model_copy(
            update={
                **{name: Lock.model_fields[name].get_default() for name in of_additions},
                "format": 1 if self.format < 3 else self.format,
                "apt": tuple(file for file in self.apt if not file.added),
                "pip": tuple(sorted(wheels, key=lambda file: file.name) if self.replaced else wheels),
                "tools": tuple(file for file in self.tools if not file.added),
            }
        )


keep_released_names(__name__)
