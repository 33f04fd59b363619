"""Certifying whatever a name stands for: an engine's image, a registry's image or an Apptainer file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gpuenv.audit.entry_points import pull_if_missing
from gpuenv.certify.outcome import Outcome
from gpuenv.certify.status import certify, certify_sif
from gpuenv.certify.store import kept_facts, write_certificate
from gpuenv.certify.suite import Plan, read_scripts
from gpuenv.engine import connect
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress


@dataclass(frozen=True)
class CertifyResult:
    """The result of `certify_image`."""

    outcome: Outcome
    """The status, and the results behind it."""
    runtime: str
    """What ran the image: docker, podman or apptainer."""


def certify_image(
    image: str,
    *,
    gpus: Sequence[str] = (),
    scripts: Sequence[Path] = (),
    time_limit: float | None = None,
    output: Path | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> CertifyResult:
    """Certify a .sif file, or an image that is first pulled if the engine lacks it and its name has a slash.

    The certificates and their facts are also written into the folder `output`. Raises NoFittingGpuError, as `certify`
    does.
    """
    plan = Plan(read_scripts(scripts), time_limit)
    if image.lower().endswith(".sif"):
        result = CertifyResult(
            certify_sif(Path(image), gpus=gpus, plan=plan, progress=progress, matrix=matrix), "apptainer"
        )
    else:
        with connect() as engine:
            pull_if_missing(engine, image, progress)
            result = CertifyResult(
                certify(engine, image, gpus=gpus, plan=plan, progress=progress, matrix=matrix), engine.name
            )
    if output:
        for certificate in result.outcome.certificates:
            write_certificate(certificate, output / certificate.file_name, kept_facts(certificate))
    return result
