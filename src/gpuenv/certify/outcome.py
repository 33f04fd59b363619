"""The result of `build` and `certify`."""

from typing import Literal

from gpuenv.certify.certificate import Certificate, WorkloadResult
from gpuenv.certify.facts import ImportResult, PackageResult
from gpuenv.model import Capability, Model
from gpuenv.stack import Stack

Status = Literal["built", "rehearsed", "certified", "failed"]


class Outcome(Model):
    """An image's status, with the audit's findings and the workloads' results that it rests on."""

    image: str
    """The image's name."""
    image_id: str
    """Its ID."""
    size: int
    """Its size in bytes."""
    status: Status
    """`certified`: it passed on a real GPU. `rehearsed`: it passed on the CPU only. `built`: no workload could run.

    `failed`: the audit, a workload or an import failed.
    """
    certified_for: tuple[Capability, ...]
    """The compute capabilities that this host holds a valid pass for, from this run or an earlier one."""
    stack: Stack | None
    """What it was built from. None if gpuenv did not build it."""
    workloads: tuple[WorkloadResult, ...]
    """Each workload's result."""
    imports: tuple[ImportResult, ...] = ()
    """Each package that the project asked for, and each module that it names."""
    audit_errors: tuple[str, ...] = ()
    """The messages of the audit's errors."""
    audit_warnings: tuple[str, ...] = ()
    """The messages of the audit's warnings."""
    certificates: tuple[Certificate, ...] = ()
    """The certificates that the status rests on."""
    not_certified_because: str | None = None
    """Why no GPU ran it."""
    packages: tuple[PackageResult, ...] = ()
    """Each GPU package beside the frameworks."""
