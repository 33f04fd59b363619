"""The model of addons.yaml: the packages beside a framework that have GPU code of their own."""

from typing import Literal

from gpuenv.matrix.fields import Format, MatrixModel, Pattern, Range, Words
from gpuenv.matrix.versions import within
from gpuenv.model import Capability
from gpuenv.stack import FileName


class AddonWorkload(MatrixModel):
    """How to show on a GPU that a package's own kernel computes the right numbers."""

    name: str
    """One of those in certify/addon_workloads.py."""
    adapter: FileName
    """A file in smoke/."""
    kernel: Pattern
    """Found in the name of a kernel that must have run."""
    framework: str = "pytorch"
    """Whose tensors its adapter uses. With `any` it uses NumPy's, and runs in an image with no framework too."""
    releases: Range = ""
    min_capability: Capability | None = None
    needs: Words = ()
    """Names in `tools`."""


class RunTimeTool(MatrixModel):
    """What an image must have for a package to compile its kernels at run time."""

    files: tuple[Words, ...]
    """It needs a file that matches a pattern of each row."""
    missing: str
    """Why a workload is skipped without it."""


class Addon(MatrixModel):
    """A package with GPU code of its own."""

    other_names: Words = ()
    """Other distributions of the same package."""
    in_logs: Pattern | None = None
    """What gives it away in a line of a log, in lower case, besides its name."""
    kernels: Literal["compiled", "optional", "at-run-time"] = "compiled"
    """`optional`: it is often used on the CPU alone. `at-run-time`: it compiles them when they are called."""
    compiled_in: Range = ""
    """The releases whose libraries hold its kernels."""
    loads: Words = ()
    """The libraries that it always loads, as patterns under site-packages. Without them, any one will do."""
    kernels_in: Words = ()
    """The libraries that `matrix verify` reads, if not those of `loads`. They may use a row's {variant}."""
    picks_one: bool = False
    """Whether it has a library for each CUDA, and loads only the one that fits."""
    checks_cuda: bool = False
    """Whether it refuses to import beside a framework of another major CUDA."""
    opens: dict[Range, Words] = {}
    """By its releases: the libraries that it opens by name at run time."""
    preloads: Words = ()
    """NVIDIA's libraries that it loads by their paths under site-packages, before its own."""
    library_path: Words = ()
    """Folders under site-packages that it needs on LD_LIBRARY_PATH, since it does not look in NVIDIA's wheels."""
    in_framework_index: bool = False
    """Whether the framework's own index has a build of it for each variant, which PyPI's rows do not describe."""
    instead: str = ""
    """What else serves on a GPU that it does not run on."""
    workload: AddonWorkload | None = None

    def must_hold_kernels(self, version: str) -> bool:
        """Return whether a release is of no use without GPU code in its libraries."""
        return self.kernels == "compiled" and within(version, self.compiled_in)

    def opened_by(self, version: str) -> list[str]:
        """Return the libraries that a release opens by name."""
        return [name for releases, names in self.opens.items() if within(version, releases) for name in names]


class Addons(MatrixModel):
    """The contents of addons.yaml."""

    format: Format
    addons: dict[str, Addon]
    framework_workloads: dict[str, AddonWorkload] = {}
    """Those for a part of a framework itself. Their `releases` are the framework's."""
    tools: dict[str, RunTimeTool] = {}
    users: dict[str, str] = {}
    """Packages that people name in place of the add-on that does their work."""
    libraries: dict[Literal["cuda", "cudnn"], Words] = {}
    """The packages whose version is that of an environment's CUDA or cuDNN, the most telling first."""

    def find(self, distribution: str) -> Addon | None:
        """Return the add-on that a distribution holds, given its normalised name."""
        return next((addon for name, addon in self.addons.items() if distribution in (name, *addon.other_names)), None)
