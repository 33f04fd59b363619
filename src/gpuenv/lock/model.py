"""A lock: every file of an image by name and SHA-256. It names no index's address, so it works through any mirror."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from packaging.utils import canonicalize_name
from pydantic import Field, StringConstraints

from gpuenv._compat import keep_released_names
from gpuenv.download.locked_file import _SEGMENT, LockedFile
from gpuenv.model import Digest, Model, digest_of
from gpuenv.stack import Dotted, FileName, Stack, VariableName

FORMAT = 3

ImageName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9\[][A-Za-z0-9._:/\]-]*$")]
DebianName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.+-]*[a-z0-9+](=[0-9][A-Za-z0-9.+~:-]*)?$")]


class RegistryBase(Model):
    kind: Literal["registry"] = "registry"
    image: ImageName
    digest: Digest
    """Of the linux/amd64 manifest."""


class LocalBase(Model):
    """An image that only the engine has."""

    kind: Literal["local"] = "local"
    image: ImageName
    digest: Digest
    """Of its layers and run-time configuration, which are the same on every engine."""


class BootstrappedBase(Model):
    """Debian, made from its packages where no image registry answers."""

    kind: Literal["bootstrapped"] = "bootstrapped"
    suite: FileName
    digest: Digest
    """Of the list of packages."""
    packages: tuple[LockedFile, ...]


Base = Annotated[RegistryBase | LocalBase | BootstrappedBase, Field(discriminator="kind")]


class Additions(Model):
    """What a user puts on top of a stack."""

    pip: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    apt: tuple[DebianName, ...] = ()
    devel: bool = False
    """Compilers stay in the image."""
    env: dict[VariableName, str] = {}
    files: tuple[str, ...] = ()
    """Paths in the lock's folder. Their content is not locked, so that editing code never makes a lock stale."""

    @property
    def package_names(self) -> set[str]:
        """Of the Python packages that are asked for by name."""
        return {canonicalize_name(re.split(r"[^\w.-]", text.strip(), maxsplit=1)[0]) for text in self.pip}

    def without_wording(self, installed: set[str]) -> "Additions":
        """Of the requirements only the names stay. The locked files say what their versions and markers came to."""
        asked_for = tuple(sorted(self.package_names & installed))
        lists = {"apt": tuple(sorted(set(self.apt))), "files": tuple(sorted(set(self.files)))}
        env = dict(sorted(self.env.items()))
        return self.model_copy(update={"pip": asked_for, "constraints": (), "env": env, **lists})


class Lock(Model):
    format: Literal[1, 2, 3] = 1
    """3: only what changes the image is in its digest. Before that, all is, and 2 is where there are `additions`."""
    stack: Stack
    request: Digest | None = None
    """Of what chose the stack. While that stays the same, so does the stack, whatever newer matrices would choose."""
    additions: Additions | None = None
    base: Base
    glibc: Dotted | None = None
    """The base's, which the packages were chosen for."""
    base_python: Annotated[str, StringConstraints(pattern=rf"^(/{_SEGMENT})+$")] | None = None
    """The base image's own Python, where that is used in place of conda-forge's."""
    apt: tuple[LockedFile, ...] = ()
    conda: tuple[LockedFile, ...] = ()
    """In the order of installation."""
    pip: tuple[LockedFile, ...] = ()
    replaced: tuple[LockedFile, ...] = ()
    """The stack's Python packages that an added one replaces. They stay in its layers, which other images share."""
    nvcc: tuple[LockedFile, ...] = ()
    """conda packages in a prefix of their own, in the order of installation."""
    build_pip: tuple[LockedFile, ...] = ()
    """What turns the stack's source archives into wheels. Not in the image."""
    builders: dict[FileName, tuple[LockedFile, ...]] = {}
    """The same for each added source archive, less what the image has."""
    build_apt: tuple[LockedFile, ...] = ()
    """Their compiler. Not in the image."""
    tools: tuple[LockedFile, ...] = ()
    """The installers. Not in the image."""
    stubs: tuple[LockedFile, ...] = ()
    """Stand-ins for the driver's libraries, which only a rehearsal fetches. Not in the image."""

    @property
    def digest(self) -> str:
        """Defaults are left out, so that a field added later does not change an existing lock's digest."""
        return digest_of(self.in_image().model_dump(mode="json", exclude_defaults=True))

    def in_image(self) -> "Lock":
        """The copy that its image holds: what is installed, and nothing of how it was asked for or explained.

        That copy is of format 1 or 2, so that any release of gpuenv can read the image.
        """
        if self.format < 3:
            return self
        additions = self.additions and self.additions.without_wording({file.name for file in self.pip})
        if additions == Additions():
            additions = None
        stack = self.stack.without_wording()
        return self.model_copy(
            update={"format": 2 if additions else 1, "stack": stack, "request": None, "additions": additions}
        )

    def files(self) -> Iterator[LockedFile]:
        """All that a build needs."""
        if isinstance(self.base, BootstrappedBase):
            yield from self.base.packages
        yield from self.files_above_base()

    def files_above_base(self) -> Iterator[LockedFile]:
        for group in (self.apt, self.build_apt, self.conda, self.nvcc, *self.python_groups(), self.tools):
            yield from group

    def python_groups(self) -> tuple[tuple[LockedFile, ...], ...]:
        """The packages for the image's Python. No group has two versions of one."""
        return (self.pip, self.replaced, self.build_pip, *self.builders.values())

    def stack_alone(self) -> "Lock":
        """The lock that the stack has with no additions."""
        wheels = [file for file in (*self.pip, *self.replaced) if not file.added]
        of_additions = ("request", "additions", "replaced", "nvcc", "builders", "build_apt")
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
