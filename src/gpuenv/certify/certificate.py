"""The certificate: a record of one run on real GPUs of one compute capability. A CPU run makes none."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, FiniteFloat, model_validator

from gpuenv.image_identity import ImageContent
from gpuenv.model import Capability, Digest, Model, Sha256, digest_of
from gpuenv.stack import CertificateCause, Dotted, FileName, Stack

FORMAT = 1


class WorkloadResult(Model):
    """The result of one workload or user script on one device."""

    name: str
    """Such as `lstm`, or `script:NAME`."""
    framework: FileName
    """The framework that it ran with."""
    device: Annotated[str, Field(pattern=r"^(cpu|cuda):[0-9]+(,[0-9]+)*$")]
    """Where it was asked to run. A workload that ran anywhere else has failed."""
    outcome: Literal["passed", "failed", "skipped"]
    """`skipped`: it cannot run with this framework or device."""
    error: FiniteFloat | None = None
    """The largest difference from the float64 reference, relative to the reference's largest value."""
    tolerance: FiniteFloat | None = None
    """The largest `error` that passes."""
    message: str | None = None
    """Why it failed or was skipped, or what a pass leaves unchecked."""
    cause: CertificateCause | None = None
    """The likeliest cause of a failure."""
    cudnn_calls: tuple[str, ...] = ()
    """The computing functions that cuDNN's own log shows were called."""
    script_sha256: Sha256 | None = None
    """The script's hash, if this is a user's own script."""
    seconds: FiniteFloat | None = None
    """How long it took."""


class GpuUsed(Model):
    """A GPU that the workloads ran on."""

    name: str
    """As the driver names it."""
    memory_mib: int
    """Its total memory."""


class FrameworkRun(Model):
    """The versions of a framework and its libraries, as they were loaded. None: not loaded, or not reported."""

    name: FileName
    """The framework's name in the matrices."""
    version: str
    """The framework's release."""
    python: Dotted | None = None
    """The version of the Python that ran it."""
    cuda: Dotted | None = None
    """The version of CUDA's runtime."""
    cudnn: Dotted | None = None
    """The version of cuDNN."""


class Certificate(Model):
    """A record of one run of the workloads, passed or failed, on real GPUs of one compute capability."""

    format: Literal[1] = 1
    """The version of this format."""
    result: Literal["passed", "failed"]
    """A pass needs an audit with no error, and no failed workload."""
    created: AwareDatetime
    """When it was written, by the certifying host's clock."""
    gpuenv_version: str
    """The release that wrote it."""
    image: str
    """The image's name at the time of the run. Only `content` identifies it."""
    content: ImageContent
    """The layers and settings that identify the image."""
    stack: Stack | None = None
    """What the image says it was built from; None for an image that gpuenv did not build."""
    lock_digest: Digest | None = None
    """The digest of the image's lock, if it has one."""
    frameworks: Annotated[tuple[FrameworkRun, ...], Field(min_length=1)]
    """The frameworks that ran."""
    compute_capability: Capability
    """The capability that it counts for."""
    gpus: Annotated[tuple[GpuUsed, ...], Field(min_length=1)]
    """The GPUs that ran it."""
    driver: Dotted
    """The driver that ran it."""
    min_driver: Dotted
    """The oldest driver that should run it. This is inferred, not tested."""
    audit_errors: tuple[str, ...] = ()
    """The messages of the audit's errors."""
    audit_warnings: tuple[str, ...] = ()
    """The messages of the audit's warnings."""
    suite: Digest
    """A digest of the workloads, their tolerances and the adapters."""
    workloads: tuple[WorkloadResult, ...]
    """Each workload's result."""

    @model_validator(mode="after")
    def _a_pass_needs_a_gpu_and_no_failure(self) -> Self:
        if self.result == "passed":
            if self.audit_errors or not all_passed(self.workloads):
                raise ValueError("it says `passed`, but its audit or its workloads did not pass")
            if not all(workload.device.startswith("cuda:") for workload in self.workloads):
                raise ValueError("it says `passed`, but a workload did not run on a GPU")
        return self

    @property
    def file_name(self) -> str:
        """A file name that is unique to this certificate, so that those of several hosts can share a folder."""
        unique = digest_of(self.model_dump(mode="json"))[-8:]
        return f"{self.created:%Y%m%dT%H%M%S}-sm{self.compute_capability.replace('.', '')}-{unique}.json"


def any_failed(workloads: Iterable[WorkloadResult]) -> bool:
    return any(workload.outcome == "failed" for workload in workloads)


def all_passed(workloads: Sequence[WorkloadResult]) -> bool:
    """Return whether none failed and at least one of gpuenv's own passed. A script's exit status proves nothing."""
    return not any_failed(workloads) and any(
        workload.outcome == "passed" and not workload.script_sha256 for workload in workloads
    )


def standing(certificates: Iterable[Certificate]) -> dict[str, Certificate]:
    """Return the certificate that counts for each compute capability: the newest, and in a tie the failure."""
    in_order = sorted(certificates, key=lambda certificate: (certificate.created, certificate.result == "failed"))
    return {certificate.compute_capability: certificate for certificate in in_order}


def certified_for(certificates: Iterable[Certificate]) -> tuple[str, ...]:
    """Return the compute capabilities whose newest certificate is a pass, in ascending order."""
    passed = (
        capability for capability, certificate in standing(certificates).items() if certificate.result == "passed"
    )
    return tuple(sorted(passed, key=float))
