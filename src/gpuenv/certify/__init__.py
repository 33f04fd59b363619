"""Running the workloads in an image, judging them on the host, and recording the result."""

from gpuenv._compat import keep_released_names
from gpuenv.certify.certificate import Certificate, FrameworkRun, GpuUsed, WorkloadResult, certified_for, standing
from gpuenv.certify.entry_points import CertifyResult, certify_image
from gpuenv.certify.facts import ImportResult, PackageResult, RunFacts
from gpuenv.certify.gpu_probe import NoFittingGpuError
from gpuenv.certify.junit import junit_xml
from gpuenv.certify.outcome import Outcome
from gpuenv.certify.status import certify, certify_sif, examine
from gpuenv.certify.store import (
    keep_certificate,
    kept_certificates,
    kept_facts,
    read_certificate,
    read_facts,
    write_certificate,
)
from gpuenv.certify.suite import Plan, Script, read_scripts

__all__ = [
    "Certificate",
    "CertifyResult",
    "FrameworkRun",
    "GpuUsed",
    "ImportResult",
    "NoFittingGpuError",
    "Outcome",
    "PackageResult",
    "Plan",
    "RunFacts",
    "Script",
    "WorkloadResult",
    "certified_for",
    "certify",
    "certify_image",
    "certify_sif",
    "examine",
    "junit_xml",
    "keep_certificate",
    "kept_certificates",
    "kept_facts",
    "read_certificate",
    "read_facts",
    "read_scripts",
    "standing",
    "write_certificate",
]


keep_released_names(__name__)
