"""NVIDIA's platform: what each architecture needs, which driver each toolkit needs, and the library sets."""

import re
from dataclasses import dataclass
from typing import Literal

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.matrix.fields import Capabilities, Format, MatrixModel, Words
from gpuenv.matrix.versions import minor_of, number, padded, within
from gpuenv.stack import Dotted, FileName

System = Literal["linux", "windows"]
_DRIVER = re.compile(
    r"""(?:nvidia-driver-|nvidia-|[rv])?(?P<version>[1-9]\d\d(?:\.\d{1,3}){0,2})(?:\.x+|\+)?
    (?:-\d(?:\d$|[a-z~.+][\w.~+]*)? # a Linux package's revision
    |[ -]\(?(?:(?P<system>linux|windows|wsl2?)
      |open|proprietary|server|grid|dkms|whql|studio|game\ ready|dch|u\d\d?)\)? )*+""",
    re.IGNORECASE | re.VERBOSE,
)
_FIRST_SHARED_BRANCH = 500


class Architecture(MatrixModel):
    """The oldest and newest CUDA, cuDNN and driver for some compute capabilities. No maximum: still supported."""

    name: str
    """Such as Turing."""
    capabilities: Capabilities
    """Its compute capabilities."""
    min_cuda: Dotted
    """The first CUDA that supports it."""
    max_cuda: Dotted | None = None
    """The last CUDA that does."""
    min_cudnn: Dotted | None = None
    """The first cuDNN that supports it."""
    max_cudnn: Dotted | None = None
    """The last cuDNN that does."""
    min_driver: Dotted | None = None
    """The first driver that supports it."""
    max_driver: Dotted | None = None
    """The last driver that does."""
    borrows_from: Dotted | None = None
    """An earlier capability whose libraries also run here, short of compiling for this GPU."""


class Toolkit(MatrixModel):
    """The drivers that came with a CUDA release, or from which a whole major version runs."""

    linux: Dotted
    windows: Dotted | None = None
    image: str | None = None
    """The nvidia/cuda tag, or `deleted`."""


@dataclass(frozen=True)
class Driver:
    """An NVIDIA driver's version."""

    version: str
    """A release such as 535.104.05, or a branch such as 535."""
    windows: bool = False
    """Whether the version is in Windows' numbering."""

    def __str__(self) -> str:
        return self.version

    def reaches(self, floor: str) -> bool:
        """Return whether this driver is `floor` or later. A bare branch, such as 525, counts as its latest release."""
        parts = number(self.version)
        return parts >= number(floor)[: len(parts)]


class CudaTable(MatrixModel):
    """The contents of cuda.yaml."""

    format: Format
    base_image: str
    dependency_window_days: int
    sources: dict[str, str]
    architectures: tuple[Architecture, ...]
    toolkits: dict[Dotted, Toolkit]
    minor_compatibility: dict[Dotted, Toolkit]
    linux_branches: Words

    def architecture(self, capability: str) -> Architecture:
        """Return the architecture of a compute capability. Raise InputError if it is unknown."""
        # A site's row comes last, and takes the place of gpuenv's.
        for row in reversed(self.architectures):
            if capability in row.capabilities:
                return row
        known = ", ".join(capability for architecture in self.architectures for capability in architecture.capabilities)
        raise InputError(f"No known GPU has compute capability {capability}.", f"The known ones are {known}.")

    def lowest_driver(self, cuda: str, *, ptx: bool = False, windows: bool = False) -> str:
        """Return the first driver that runs this CUDA's machine code or, with `ptx`, that compiles its PTX."""
        line = padded(cuda)[:2]
        earlier = [name for name in self.toolkits if number(name) <= line]
        floors = [self.toolkits[max(earlier, key=number) if earlier else min(self.toolkits, key=number)]]
        if not ptx and (compatible := self.minor_compatibility.get(str(line[0]))):
            floors.append(compatible)
        # NVIDIA lists no Windows driver for CUDA 13, where the branch numbers are shared.
        return min(
            ((toolkit.windows or toolkit.linux.partition(".")[0]) if windows else toolkit.linux for toolkit in floors),
            key=number,
        )

    def nvidia_image(self, cuda: str) -> str | None:
        """Return the matching nvidia/cuda image, `deleted`, or None where neither is known."""
        toolkit = self.toolkits.get(minor_of(cuda))
        tag = toolkit.image if toolkit else None
        return tag if tag in (None, "deleted") else f"nvidia/cuda:{tag}"

    def parse_driver(self, text: str, system: System | None = None) -> Driver:
        """Parse 535, R535, 535.104.05, Windows' 536.23, or the 31.0.15.3623 of its Device Manager."""
        cleaned = text.strip()
        if match := re.fullmatch(r"\d\d\.\d\d?\.\d(\d)\.(\d{1,4})", cleaned):
            digits = match[1] + match[2].zfill(4)
            return Driver(f"{digits[:3]}.{digits[3:]}", windows=True)
        if not (match := _DRIVER.fullmatch(cleaned)):
            raise InputError(
                f"'{text[:60]}' is not an NVIDIA driver version.",
                "Give one Driver Version as nvidia-smi prints it, such as 535.104.05 or 551.61, not its CUDA Version.",
            )
        version, stated = match["version"], match["system"] or system
        return Driver(version, stated.lower() != "linux" if stated else self._looks_like_windows(version))

    def _looks_like_windows(self, version: str) -> bool:
        """Guess whether a version is Windows'. All of those are like 551.61, but so are some of Linux's (515.76)."""
        if not re.fullmatch(r"\d{3}\.\d\d", version):
            return False
        branch = version.partition(".")[0]
        if branch not in self.linux_branches:
            return True
        # Where both systems use a branch's number, Windows' releases begin at the one that came with the toolkit.
        first_releases = [toolkit.windows for toolkit in self.toolkits.values() if toolkit.windows]
        later = int(branch) >= _FIRST_SHARED_BRANCH
        return any(version == first or (later and first[:3] == branch and version > first) for first in first_releases)


class LibrarySet(MatrixModel):
    """NVIDIA's libraries at exact versions, for frameworks that leave the choice open."""

    name: str
    cuda: Dotted
    pip: dict[str, str] = {}
    """Requirements, by component."""
    conda: dict[str, str] = {}
    cudnn: dict[Dotted, str]
    """The cuDNN builds for this CUDA, the preferred one first, each with its requirement."""
    cudnn_from_conda: bool = False
    links: dict[FileName, FileName] = {}
    min_driver: Dotted | None = None
    """Where a component needs a later driver than `cuda` does."""
    source: str

    def cudnn_within(self, bounds: str) -> list[str]:
        """Return the set's cuDNN versions in a range, the preferred one first."""
        return [version for version in self.cudnn if within(version, bounds)]


class LibrarySets(MatrixModel):
    """The content of library-sets.yaml."""

    format: Format
    sets: tuple[LibrarySet, ...]


keep_released_names(__name__)
