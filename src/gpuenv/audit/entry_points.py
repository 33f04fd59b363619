"""Auditing an engine's image by its name."""

from collections.abc import Sequence

from gpuenv.audit.inspection import inspect_image
from gpuenv.audit.report import AuditReport
from gpuenv.audit.run_checks import audit
from gpuenv.engine import connect
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request, expand_auto


def audit_image(
    image: str,
    *,
    gpus: Sequence[str] = (),
    driver: str | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> AuditReport:
    """Connect to the engine and audit one of its images for `gpus`, by default those that the image was built for."""
    matrix = matrix or builtin()
    request = expand_auto(Request(gpus=tuple(gpus), driver=driver), matrix)
    named_gpus, parsed_driver = [matrix.gpus.find(name) for name in request.gpus], request.read_driver(matrix)
    with connect() as engine:
        inventory = inspect_image(engine, image, progress, matrix=matrix)
    targets = named_gpus or (inventory.lock.stack.gpus if inventory.lock else ())
    if not targets:
        hint = "Name one, such as rtx2080ti, or auto."
        raise InputError(f"{image} does not say which GPU it is for.", hint, settings=("gpu",))
    return audit(inventory, targets, parsed_driver, matrix=matrix)
