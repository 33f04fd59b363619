"""Choosing the best certified image for a machine, and pulling exactly what was verified."""

from collections.abc import Sequence

from gpuenv.engine import Engine
from gpuenv.engine.push_pull import name_image, pull_with_retry
from gpuenv.errors import InputError, RefusedError
from gpuenv.matrix import Matrix, builtin
from gpuenv.oci.reference import parse_published
from gpuenv.progress import SILENT, Progress
from gpuenv.publish.catalog import Catalog, read_catalog
from gpuenv.publish.filters import ImageFilter
from gpuenv.publish.keys import PublicKey
from gpuenv.publish.tags import release_tag
from gpuenv.publish.verification import Verification, verify
from gpuenv.resolver import Request

_ALTERNATIVES_SHOWN = 5


class Pulled(Verification):
    """The verification of a pulled image, with its name and ID in the engine."""

    image: str
    """Its name in the engine."""
    image_id: str
    """Its ID in the engine."""


def pull(
    engine: Engine,
    source: str,
    keys: Sequence[PublicKey],
    request: Request,
    progress: Progress = SILENT,
    *,
    packages: Sequence[str] = (),
    matrix: Matrix | None = None,
) -> Pulled:
    """Verify an image, pull it by digest, and check that the engine holds what was certified.

    `source` is one image by tag or digest, or a repository from which the best image for `request` is chosen. It
    must have the GPU packages in `packages`. Raise RefusedError if none fits or a check fails.
    """
    reference, matrix = parse_published(source), matrix or builtin()
    if not (reference.tag or reference.digest):
        source = _choose(reference.repository, keys, request, packages, progress, matrix)
    verification = verify(source, keys, request, packages=packages, matrix=matrix)
    if not verification.verified:
        failure = verification.checks[-1]
        raise RefusedError(
            f"{source} fails the {failure.name} check. {failure.message}",
            f"`gpuenv catalog {reference.repository} --key FILE` lists the images that are certified.",
        )
    certificate = verification.certificates[0]
    image = pull_with_retry(engine, verification.reference, progress)
    if image.content != certificate.content:
        raise RefusedError(
            f"What {engine.name} holds as {verification.reference} is not the image that was certified.",
            f"Remove it with `{engine.name} rmi {verification.reference}`, and pull again.",
        )
    # An image without a tag is easy to lose, and a prune removes it.
    name = str(reference.tagged(release_tag(certificate)))
    name_image(engine, image.id, name)
    return Pulled(**dict(verification), image=name, image_id=image.id)


def _choose(
    repository: str,
    keys: Sequence[PublicKey],
    request: Request,
    packages: Sequence[str],
    progress: Progress,
    matrix: Matrix,
) -> str:
    image_filter = ImageFilter.of(request, matrix=matrix)
    if not (image_filter.framework or packages):
        raise InputError(
            "Which framework?", f"Name one of those that `gpuenv catalog {repository}` lists.", settings=("framework",)
        )
    if not image_filter.gpus:
        raise InputError("Which GPU? None was found on this machine.", "Name it, such as rtx2080ti.", settings=("gpu",))
    with progress.step(f"Read the catalog of {repository}"):
        catalog = read_catalog(repository, list(keys))
    if fitting := catalog.matching(request, packages=packages, matrix=matrix).images:
        return fitting[0].reference
    driver = f" with driver {image_filter.driver}" if image_filter.driver else ""
    alternatives = _alternatives(
        catalog, image_filter.framework.framework.name if image_filter.framework else "", matrix
    )
    asked = " with ".join(filter(None, [request.framework, ", ".join(packages)]))
    raise RefusedError(
        f"{repository} has no image of {asked} that is certified for "
        f"{', '.join(map(str, image_filter.gpus))}{driver}.{alternatives}",
        "Ask the publisher to certify one on such a GPU, or make your own with `gpuenv build`.",
    )


def _alternatives(catalog: Catalog, framework: str, matrix: Matrix) -> str:
    similar = catalog.matching(Request(framework=framework), matrix=matrix).images or catalog.images
    lines = [
        f"{image.title}, CUDA {image.libraries.cuda or 'unknown'}: compute capability {', '.join(image.capabilities)}, "
        f"driver {image.min_driver} or later"
        for image in similar
    ] or [f"{skipped.tags[0]}: {skipped.reason}" for skipped in catalog.left_out]
    return "".join([" It has:", *(f"\n  {line}" for line in lines[:_ALTERNATIVES_SHOWN])]) if lines else ""
