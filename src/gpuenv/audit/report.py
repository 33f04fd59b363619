"""The result of an audit."""

from typing import Literal

from pydantic import computed_field

from gpuenv._compat import keep_released_names
from gpuenv.audit.inventory import InstalledFramework
from gpuenv.model import Capability, Model
from gpuenv.stack import Cause


class AuditFinding(Model):
    """One problem that the audit found. An error fails the audit, and a warning does not."""

    severity: Literal["error", "warning"]
    """Whether it fails the audit."""
    cause: Cause
    """The kind of fault, as `diagnose` names it."""
    message: str
    """What is wrong, as text for people."""
    package: str | None = None
    """The one of `gpu_packages` that it is about, if any."""


class GpuPackage(Model):
    """An installed Python package, other than a framework or NVIDIA's, that has GPU code or is a listed add-on."""

    name: str
    """The distribution's normalised name."""
    version: str
    """The installed version."""
    location: str
    """The site-packages that holds it."""


class Coverage(Model):
    """How one core library runs on one GPU."""

    gpu: str
    """The GPU's name."""
    compute_capability: Capability
    """The GPU's."""
    library: str
    """The library's path in the image."""
    support: Literal["sass", "ptx", "none"]
    """`sass`: it has machine code. `ptx`: the driver must compile it."""


class AuditReport(Model):
    """The result of auditing one image for some GPUs."""

    frameworks: tuple[InstalledFramework, ...]
    """Every framework that the image holds."""
    gpu_builds: tuple[InstalledFramework, ...] = ()
    """The frameworks that were built for a GPU."""
    cuda: str | None
    """The CUDA that the first GPU build would load. It has fewer digits where the files show no more."""
    cudnn: str | None
    """The cuDNN that the first GPU build would load."""
    min_driver: str | None
    """The oldest driver, inferred from the CUDA, the PTX and the GPUs. Not tested. None: the image has no CUDA."""
    coverage: tuple[Coverage, ...]
    """How each core library runs on each GPU."""
    errors: tuple[AuditFinding, ...]
    """The findings that fail the audit."""
    warnings: tuple[AuditFinding, ...]
    """The other findings."""
    gpu_packages: tuple[GpuPackage, ...] = ()
    """The add-ons, and other packages with GPU code."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        """Whether the audit found no errors."""
        return not self.errors

    @computed_field  # type: ignore[prop-decorator]
    @property
    def needs_ptx(self) -> bool:
        """Whether the driver must compile a core library for one of the GPUs, which can take many minutes."""
        return any(row.support == "ptx" for row in self.coverage)


def error(cause: Cause, message: str) -> AuditFinding:
    return AuditFinding(severity="error", cause=cause, message=message)


def warning(cause: Cause, message: str) -> AuditFinding:
    return AuditFinding(severity="warning", cause=cause, message=message)


def as_warning(finding: AuditFinding) -> AuditFinding:
    return finding.model_copy(update={"severity": "warning"})


keep_released_names(__name__)
