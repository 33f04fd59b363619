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
    cause: Cause
    message: str
    package: str | None = None
    """The one of `gpu_packages` that it is about, if any."""


class GpuPackage(Model):
    """An installed Python package, other than a framework or NVIDIA's, that has GPU code or is a listed add-on."""

    name: str
    """The distribution's normalised name."""
    version: str
    location: str
    """The site-packages that holds it."""


class Coverage(Model):
    """How one core library runs on one GPU."""

    gpu: str
    compute_capability: Capability
    library: str
    support: Literal["sass", "ptx", "none"]


class AuditReport(Model):
    """The result of auditing one image for some GPUs."""

    frameworks: tuple[InstalledFramework, ...]
    gpu_builds: tuple[InstalledFramework, ...] = ()
    """The frameworks that were built for a GPU."""
    cuda: str | None
    """The CUDA that the first GPU build would load. It has fewer digits where the files show no more."""
    cudnn: str | None
    min_driver: str | None
    """The oldest driver, inferred from the CUDA, the PTX and the GPUs. Not tested. None: the image has no CUDA."""
    coverage: tuple[Coverage, ...]
    errors: tuple[AuditFinding, ...]
    warnings: tuple[AuditFinding, ...]
    gpu_packages: tuple[GpuPackage, ...] = ()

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
