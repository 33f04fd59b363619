"""The model of addons.yaml: the packages beside a framework that have GPU code of their own."""

from typing import Literal

from gpuenv.matrix.fields import Format, MatrixModel, Range, Words
from gpuenv.matrix.versions import within


class Addon(MatrixModel):
    """A package with GPU code of its own."""

    other_names: Words = ()
    """Other distributions of the same package."""
    kernels: Literal["compiled", "optional", "at-run-time"] = "compiled"
    """`optional`: it is often used on the CPU alone. `at-run-time`: it compiles them when they are called."""
    compiled_in: Range = ""
    """The releases whose libraries hold its kernels."""
    loads: Words = ()
    """The libraries that it always loads, as patterns under site-packages. Without them, any one will do."""
    picks_one: bool = False
    """Whether it has a library for each CUDA, and loads only the one that fits."""
    checks_cuda: bool = False
    """Whether it refuses to import beside a framework of another major CUDA."""
    opens: dict[Range, Words] = {}
    """By its releases: the libraries that it opens by name at run time."""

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

    def find(self, distribution: str) -> Addon | None:
        """Return the add-on that a distribution holds, given its normalised name."""
        return next((addon for name, addon in self.addons.items() if distribution in (name, *addon.other_names)), None)
