"""The certified images of a repository, read from their certificates alone. No layer is fetched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Literal, Self, TypeVar

from gpuenv._compat import keep_released_names
from gpuenv.certify import Certificate, FrameworkRun, PackageResult, standing
from gpuenv.certify.facts import packages_in
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix
from gpuenv.matrix.versions import number
from gpuenv.model import Capability, Digest, Model
from gpuenv.oci import BadContentError, Manifest, NotFoundError, Registry
from gpuenv.oci.http import MAX_PARALLEL_REQUESTS
from gpuenv.oci.reference import parse_published
from gpuenv.publish.attachments import Attachments
from gpuenv.publish.attestations import Attestations, passes_in_force
from gpuenv.publish.filters import ImageFilter
from gpuenv.publish.keys import PublicKey
from gpuenv.publish.package_filter import PackageFilter
from gpuenv.publish.tags import RESERVED_PREFIXES
from gpuenv.resolver import Request
from gpuenv.stack import Dotted, Stack

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class CatalogEntry(Model):
    """One image in a catalog."""

    reference: str
    """Its reference by digest."""
    tags: tuple[str, ...]
    """The tags that name it."""
    status: Literal["certified", "unverified"]
    """`unverified`: read without a key, so all of this is only a claim."""
    certified_for: tuple[Capability, ...]
    """Empty when unverified."""
    failed_on: tuple[Capability, ...]
    """The compute capabilities whose newest run failed."""
    size: int
    """The download size of its layers, in bytes."""
    created: datetime
    """The time of its newest pass."""
    min_driver: Dotted
    """The oldest driver that should run it."""
    frameworks: tuple[FrameworkRun, ...]
    """The frameworks that ran."""
    stack: Stack | None
    """What it was built from. None if gpuenv did not build it."""
    lock_digest: Digest | None
    """The digest of its lock, if it has one."""
    certificates: tuple[Certificate, ...]
    """The passes that no failure has overridden, newest first. Each has its compute capability, driver and suite."""
    packages: tuple[PackageResult, ...] = ()
    """Its GPU packages. One counts as run only if it ran on each compute capability."""

    @property
    def capabilities(self) -> list[str]:
        """The compute capabilities that it passed on, whether or not the signatures were checked."""
        return sorted({certificate.compute_capability for certificate in self.certificates}, key=float)

    @property
    def title(self) -> str:
        """Its frameworks with their versions, such as `mxnet 1.9.1`."""
        return ", ".join(f"{run.name} {run.version}" for run in self.frameworks)

    @property
    def libraries(self) -> Stack | FrameworkRun:
        """The object with its `cuda`, `cudnn` and `python` versions: its stack, or else its first framework."""
        return self.stack or self.frameworks[0]


class SkippedImage(Model):
    """An image that the catalog does not list, and why."""

    tags: tuple[str, ...]
    reason: str


class Catalog(Model):
    """The certified images of a repository, and the images that were skipped."""

    repository: str
    """The repository that was read."""
    verified: bool
    """Whether signatures were checked."""
    images: tuple[CatalogEntry, ...]
    """Sorted by framework, and within one the best first."""
    left_out: tuple[SkippedImage, ...]
    """The images that were skipped, each with the reason."""

    def matching(self, request: Request, *, packages: Sequence[str] = (), matrix: Matrix | None = None) -> Self:
        """Return a catalog of only the images that meet the whole request and have these GPU packages, the best first.

        An image in which those packages ran comes before one in which they did not.
        """
        image_filter, wanted = ImageFilter.of(request, matrix=matrix), PackageFilter(packages)
        fitting = [
            image
            for image in _in_order(self.images, image_filter)
            if image_filter.are_met_by(image.certificates) and not wanted.unmet(image.packages)
        ]
        fitting.sort(key=lambda image: sum(package.outcome != "run" for package in wanted.matches(image.packages)))
        return self.model_copy(update={"images": tuple(fitting)})


def read_catalog(repository: str, keys: Sequence[PublicKey] | None) -> Catalog:
    """Read a repository's catalog from the certificates that `keys` signed.

    With None for `keys`, no signature is checked and every entry is `unverified`.
    """
    reference = parse_published(repository)
    if reference.tag or reference.digest:
        raise InputError(f"{reference} is one image, not a repository.", f"Give {reference.repository}.")
    with Registry(reference) as registry:
        all_tags = registry.tags()
        attachments = Attachments(registry, all_tags)
        tags = [tag for tag in all_tags if not tag.startswith(RESERVED_PREFIXES)]
        manifests = _in_parallel(registry.image_manifest, tags)
        images = {manifest.digest: manifest for manifest in manifests if isinstance(manifest, Manifest)}
        all_attestations = _in_parallel(lambda digest: attachments.record(digest, keys), images)

    skipped, tags_of = [], defaultdict(list)
    for tag, manifest in zip(tags, manifests, strict=True):
        if isinstance(manifest, str):
            skipped.append(SkippedImage(tags=(tag,), reason=manifest))
        else:
            tags_of[manifest.digest].append(tag)
    entries = []
    for (digest, image), attestations in zip(images.items(), all_attestations, strict=True):
        if isinstance(attestations, Attestations) and attestations.certified_for:
            entries.append(_entry(str(reference.at(digest)), tags_of[digest], image, attestations, keys is not None))
        else:
            reason = attestations if isinstance(attestations, str) else _reason_to_skip(attestations)
            skipped.append(SkippedImage(tags=tuple(tags_of[digest]), reason=reason))
    return Catalog(
        repository=reference.repository,
        verified=keys is not None,
        images=_in_order(entries, ImageFilter.of(None)),
        left_out=tuple(skipped),
    )


def _in_parallel(read: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out | str]:
    """Read all items in parallel. A bad image gives its error's message, and a failing registry raises."""

    def attempt(item: _In) -> _Out | str:
        try:
            return read(item)
        except (BadContentError, NotFoundError) as error:
            return error.message

    with ThreadPoolExecutor(MAX_PARALLEL_REQUESTS) as pool:
        return list(pool.map(attempt, items))


def _entry(
    reference: str, tags: Sequence[str], image: Manifest, attestations: Attestations, verified: bool
) -> CatalogEntry:
    passes = passes_in_force(attestations.certificates)
    return CatalogEntry(
        reference=reference,
        tags=tuple(tags),
        status="certified" if verified else "unverified",
        certified_for=attestations.certified_for if verified else (),
        failed_on=tuple(sorted(standing(attestations.certificates).keys() - attestations.certified_for, key=float)),
        size=image.download_size,
        created=passes[0].created,
        min_driver=max((certificate.min_driver for certificate in standing(passes).values()), key=number),
        frameworks=tuple(
            {run.name: run for certificate in reversed(passes) for run in certificate.frameworks}.values()
        ),
        stack=passes[0].stack,
        lock_digest=passes[0].lock_digest,
        certificates=passes,
        packages=packages_in(passes, attestations.facts),
    )


def _reason_to_skip(attestations: Attestations) -> str:
    if attestations.withdrawal:
        return f"Withdrawn: {attestations.withdrawal.reason}"
    if attestations.unreadable:
        return attestations.unreadable[0]
    if attestations.certificates:
        return "Its latest run failed."
    if attestations.misplaced:
        return "Its certificate is for another image."
    return "Not signed by this key." if attestations.untrusted else "No certificate."


def _in_order(entries: Iterable[CatalogEntry], image_filter: ImageFilter) -> tuple[CatalogEntry, ...]:
    """Sort as `resolve` ranks stacks: the newest release, then the newest CUDA. Then the newest certificate."""

    def framework(entry: CatalogEntry) -> FrameworkRun:
        return next(filter(None, map(image_filter.framework_in, entry.certificates)), entry.frameworks[0])

    def rank(entry: CatalogEntry) -> tuple[object, ...]:
        return number(framework(entry).version), number(entry.libraries.cuda or ""), entry.created

    return tuple(sorted(sorted(entries, key=rank, reverse=True), key=lambda entry: framework(entry).name))


keep_released_names(__name__)
