"""The certified images of a repository, read from their certificates alone. No layer is fetched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Literal, Self, TypeVar

from gpuenv._compat import keep_released_names
from gpuenv.certify import Certificate, FrameworkRun, standing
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
from gpuenv.publish.tags import RESERVED_PREFIXES
from gpuenv.resolver import Request
from gpuenv.stack import Dotted, Stack

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class CatalogEntry(Model):
    reference: str
    """By digest."""
    tags: tuple[str, ...]
    status: Literal["certified", "unverified"]
    """`unverified`: read without a key, so all of this is only a claim."""
    certified_for: tuple[Capability, ...]
    """Empty when unverified."""
    failed_on: tuple[Capability, ...]
    size: int
    """Of its layers, as downloaded."""
    created: datetime
    """Of the newest pass."""
    min_driver: Dotted
    frameworks: tuple[FrameworkRun, ...]
    stack: Stack | None
    lock_digest: Digest | None
    certificates: tuple[Certificate, ...]
    """The passes in force, newest first. Each has its compute capability, driver and suite."""

    @property
    def capabilities(self) -> list[str]:
        return sorted({certificate.compute_capability for certificate in self.certificates}, key=float)

    @property
    def title(self) -> str:
        return ", ".join(f"{run.name} {run.version}" for run in self.frameworks)

    @property
    def libraries(self) -> Stack | FrameworkRun:
        """What tells its `cuda`, `cudnn` and `python`."""
        return self.stack or self.frameworks[0]


class SkippedImage(Model):
    tags: tuple[str, ...]
    reason: str


class Catalog(Model):
    repository: str
    verified: bool
    """Whether signatures were checked."""
    images: tuple[CatalogEntry, ...]
    """By framework; within one, the best first."""
    left_out: tuple[SkippedImage, ...]

    def matching(self, request: Request, *, matrix: Matrix | None = None) -> Self:
        """Only the images that suit all that the request names, the best first."""
        needs = ImageFilter.of(request, matrix=matrix)
        fitting = [image for image in self.images if needs.are_met_by(image.certificates)]
        return self.model_copy(update={"images": _in_order(fitting, needs)})


def read_catalog(repository: str, keys: Sequence[PublicKey] | None) -> Catalog:
    """With None for `keys`, no signature is checked and every entry is `unverified`."""
    reference = parse_published(repository)
    if reference.tag or reference.digest:
        raise InputError(f"{reference} is one image, not a repository.", f"Give {reference.repository}.")
    with Registry(reference) as registry:
        all_tags = registry.tags()
        attachments = Attachments(registry, all_tags)
        tags = [tag for tag in all_tags if not tag.startswith(RESERVED_PREFIXES)]
        manifests = _in_parallel(registry.image_manifest, tags)
        images = {manifest.digest: manifest for manifest in manifests if isinstance(manifest, Manifest)}
        records = _in_parallel(lambda digest: attachments.record(digest, keys), images)

    left_out, tags_of = [], defaultdict(list)
    for tag, manifest in zip(tags, manifests, strict=True):
        if isinstance(manifest, str):
            left_out.append(SkippedImage(tags=(tag,), reason=manifest))
        else:
            tags_of[manifest.digest].append(tag)
    entries = []
    for (digest, image), record in zip(images.items(), records, strict=True):
        if isinstance(record, Attestations) and record.certified_for:
            entries.append(_entry(str(reference.at(digest)), tags_of[digest], image, record, keys is not None))
        else:
            reason = record if isinstance(record, str) else _why_not(record)
            left_out.append(SkippedImage(tags=tuple(tags_of[digest]), reason=reason))
    return Catalog(
        repository=reference.repository,
        verified=keys is not None,
        images=_in_order(entries, ImageFilter.of(None)),
        left_out=tuple(left_out),
    )


def _in_parallel(read: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out | str]:
    """One bad image gives its reason, and hides no other. A failing registry fails the whole."""

    def attempt(item: _In) -> _Out | str:
        try:
            return read(item)
        except (BadContentError, NotFoundError) as error:
            return error.message

    with ThreadPoolExecutor(MAX_PARALLEL_REQUESTS) as pool:
        return list(pool.map(attempt, items))


def _entry(reference: str, tags: Sequence[str], image: Manifest, record: Attestations, verified: bool) -> CatalogEntry:
    passes = passes_in_force(record.certificates)
    return CatalogEntry(
        reference=reference,
        tags=tuple(tags),
        status="certified" if verified else "unverified",
        certified_for=record.certified_for if verified else (),
        failed_on=tuple(sorted(standing(record.certificates).keys() - record.certified_for, key=float)),
        size=image.download_size,
        created=passes[0].created,
        min_driver=max((certificate.min_driver for certificate in standing(passes).values()), key=number),
        frameworks=tuple(
            {run.name: run for certificate in reversed(passes) for run in certificate.frameworks}.values()
        ),
        stack=passes[0].stack,
        lock_digest=passes[0].lock_digest,
        certificates=passes,
    )


def _why_not(record: Attestations) -> str:
    if record.withdrawal:
        return f"Withdrawn: {record.withdrawal.reason}"
    if record.unreadable:
        return record.unreadable[0]
    if record.certificates:
        return "Its latest run failed."
    if record.misplaced:
        return "Its certificate is for another image."
    return "Not signed by this key." if record.untrusted else "No certificate."


def _in_order(entries: Iterable[CatalogEntry], needs: ImageFilter) -> tuple[CatalogEntry, ...]:
    """As `resolve` ranks stacks: the newest release, then the newest CUDA. Then the newest certificate."""

    def framework(entry: CatalogEntry) -> FrameworkRun:
        return next(filter(None, map(needs.framework_in, entry.certificates)), entry.frameworks[0])

    def merit(entry: CatalogEntry) -> tuple[object, ...]:
        return number(framework(entry).version), number(entry.libraries.cuda or ""), entry.created

    return tuple(sorted(sorted(entries, key=merit, reverse=True), key=lambda entry: framework(entry).name))


keep_released_names(__name__)
