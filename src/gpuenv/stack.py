"""A resolved stack: what `resolve` answers, and all that the later stages know of the matrices' choice."""

from datetime import date
from typing import Annotated, Literal

from pydantic import StringConstraints

from gpuenv.model import Capability, Model

Evidence = Literal["certified", "measured", "documented", "recalled"]
"""`recalled`: nobody has checked the build's architectures. Such a build is chosen only when no other fits."""
CertificateCause = Literal[
    "arch-too-new",
    "arch-dropped",
    "driver-too-old",
    "cuda-mismatch",
    "cudnn-mismatch",
    "known-defect",
    "python-deps",
    "container-runtime",
    "out-of-memory",
    "user-code",
]
"""The causes that a certificate may hold. gpuenv 0.1 refuses one with any other."""
Cause = Literal[CertificateCause, "extension-mismatch", "build-toolchain"]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9._+~%!-]*$")]
Dotted = Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]+)*$")]


class Target(Model):
    """A GPU that the stack is for."""

    name: str
    """The model's name."""
    compute_capability: Capability
    """Such as 7.5."""
    support: Literal["native", "ptx"]
    """Whether the build has machine code for it, or only PTX."""


class Recipe(Model):
    """What to install, before any solver has run."""

    pip: tuple[str, ...] = ()
    """Requirements: the framework first, then NVIDIA's libraries and what its wheel forgot to declare."""
    constraints: tuple[str, ...] = ()
    """Bounds on packages that others bring in."""
    released_before: date | None = None
    """Packages that `pip` does not pin with `==` are taken as they were before this day."""
    torch_backend: FileName | None = None
    """The variant (cu126) of PyTorch's own index that holds the framework. None: the default index."""
    conda: tuple[str, ...] = ()
    """Match specifications on conda-forge, apart from Python itself."""
    apt: tuple[str, ...] = ()
    """Debian packages."""
    env: dict[VariableName, str] = {}
    """May use {prefix} and {site_packages}."""
    links: dict[FileName, FileName] = {}
    """Library names that the framework asks for, each with the installed library that serves it."""
    library_path: bool = False
    """Whether the framework needs NVIDIA's libraries on LD_LIBRARY_PATH, since it cannot find them by itself."""


class Stack(Model):
    """A framework build with the Python, CUDA, cuDNN and base image that go with it, chosen for some GPUs."""

    framework: FileName
    """Its name in the matrices, such as pytorch."""
    version: str
    """The framework's release."""
    package: str
    """The distribution that holds the framework, such as mxnet-cu112."""
    variant: str
    """Which build of that release, such as cu112."""
    python: Dotted | None
    """None where the framework brings its own interpreter and comes with the base image (MATLAB)."""
    cuda: Dotted
    """As shipped in the image."""
    built_for_cuda: Dotted
    """The CUDA that the framework was compiled with."""
    cudnn: Dotted | None
    """As shipped in the image. None if it needs none."""
    base_image: str
    """The base that was asked for."""
    nvidia_image: str | None = None
    """The matching nvidia/cuda tag, where NVIDIA still serves one."""
    nvidia_image_deleted: bool = False
    """Whether NVIDIA has deleted the matching tag."""
    min_driver: Dotted
    """The oldest driver that should run it."""
    evidence: Evidence
    """How well the build's GPU code is known."""
    gpus: tuple[Target, ...]
    """The GPUs that it is for."""
    why: str
    """One line on why this stack was chosen."""
    warnings: tuple[str, ...] = ()
    """Known weaknesses, as text for people."""
    recipe: Recipe
    """What to install."""

    def without_wording(self) -> "Stack":
        """Return a copy without what does not affect the image: reasons, warnings, advice, GPU names and order."""
        kinds = sorted({(float(gpu.compute_capability), gpu.support) for gpu in self.gpus})
        gpus = tuple(
            Target(name=f"sm_{round(capability * 10)}", compute_capability=str(capability), support=support)
            for capability, support in kinds
        )
        advice = {"why": "", "warnings": (), "nvidia_image": None, "nvidia_image_deleted": False}
        return self.model_copy(update={"gpus": gpus, **advice})
