"""The result of an audit."""

from typing import Literal

from pydantic import computed_field

from gpuenv._compat import keep_released_names
from gpuenv.audit.inventory import InstalledFramework
from gpuenv.model import Capability, Model
from gpuenv.stack import Cause


class AuditFinding(Model):
    severity: Literal["error", "warning"]
    cause: Cause
    message: str


class Coverage(Model):
    """How one core library runs on one GPU."""

    gpu: str
    compute_capability: Capability
    library: str
    support: Literal["sass", "ptx", "none"]


class AuditReport(Model):
    frameworks: tuple[InstalledFramework, ...]
    gpu_builds: tuple[InstalledFramework, ...] = ()
    """Those of them that were built for a GPU."""
    cuda: str | None
    """That which the first framework built for a GPU would load. It is short where the files tell no more."""
    cudnn: str | None
    min_driver: str | None
    """Inferred from the CUDA, the PTX and the GPUs, and not tried. None: the image has no CUDA."""
    coverage: tuple[Coverage, ...]
    errors: tuple[AuditFinding, ...]
    warnings: tuple[AuditFinding, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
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
    return warning(finding.cause, finding.message)


keep_released_names(__name__)
