"""Auditing an engine's image by its name."""

from collections.abc import Sequence

from gpuenv.audit.inspection import inspect_image
from gpuenv.audit.report import AuditReport
from gpuenv.audit.run_checks import audit
from gpuenv.engine import Engine, connect
from gpuenv.engine.push_pull import pull_image
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.oci import parse_reference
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
    """Audit an image for `gpus`, by default those that it was built for.

    The image is first pulled if the engine lacks it and its name has a slash.
    """
    matrix = matrix or builtin()
    request = expand_auto(Request(gpus=tuple(gpus), driver=driver), matrix)
    named_gpus, parsed_driver = [matrix.gpus.find(name) for name in request.gpus], request.read_driver(matrix)
    with connect() as engine:
        pull_if_missing(engine, image, progress)
        inventory = inspect_image(engine, image, progress, matrix=matrix)
    targets = named_gpus or (inventory.lock.stack.gpus if inventory.lock else ())
    if not targets:
        hint = "Name one, such as rtx2080ti, or auto."
        raise InputError(f"{image} does not say which GPU it is for.", hint, settings=("gpu",))
    return audit(inventory, targets, parsed_driver, matrix=matrix)


def pull_if_missing(engine: Engine, image: str, progress: Progress) -> None:
    """Pull an image that the engine lacks, if its name says where from."""
    # A bare name is far more often a typo than an image in Docker's default registry.
    if not engine.find_image(image) and "/" in image and parse_reference(image).registry != "localhost":
        pull_image(engine, image, progress)
