"""Uploading an image to a repository, and checking what arrived before anything is signed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from gpuenv._compat import keep_released_names
from gpuenv.download.blob_store import cache_mutex
from gpuenv.engine import Engine
from gpuenv.engine.push_pull import pull_with_retry, push_with_retry
from gpuenv.errors import InputError, RefusedError
from gpuenv.image_identity import ImageContent
from gpuenv.layers.model import BuiltImage
from gpuenv.layers.store import find_image, is_whole
from gpuenv.layers.uploader import Uploader
from gpuenv.oci import BadContentError, NotFoundError, Reference, Registry, RemoteImage, parse_reference
from gpuenv.oci.layers import diff_id_of
from gpuenv.progress import Progress
from gpuenv.publish.tags import candidate_tag
from gpuenv.system.streams import stream_of

# `cache prune` leaves the layers alone while a mutex of such a name is held.
_UPLOAD_MUTEX = "context-upload"


@dataclass
class ImageToPublish:
    """The image to publish. One that only a registry has is pulled only if its files are needed."""

    engine: Engine
    content: ImageContent
    copies: tuple[Reference, ...]
    """Where registries hold it, by digest."""
    image_id: str | None
    built: BuiltImage | None = None
    """Its layers, if gpuenv wrote them with this cache."""

    @classmethod
    def find(cls, engine: Engine, image: str, destination: Reference) -> Self:
        """Find an image in the engine, or else in the destination's registry."""
        if local := engine.find_image(image):
            if local.architecture != "amd64":
                raise RefusedError(f"{image} is for {local.architecture}.", "gpuenv publishes linux/amd64 images.")
            copies = tuple(_references(local.repo_digests))
            return cls(engine, local.content, copies, local.id, find_image(local.content, local.config))
        reference = parse_reference(image)
        # A mistyped local name must not be looked up on a public registry.
        if reference.registry != destination.registry:
            raise InputError(
                f"{engine.name} has no image named {image}, and it is not in the registry {destination.registry}.",
                f"`{engine.name} images` lists those it has. Pull an image from another registry first.",
            )
        with Registry(reference) as registry:
            remote = registry.image(reference.tag_or_digest)
        return cls(engine, remote.content, (reference.at(remote.digest),), None)

    def is_known_to_be(self, remote: RemoteImage) -> bool:
        """Return whether a manifest names the very layers that gpuenv wrote, so that they need not be downloaded."""
        return bool(self.built and self.built.manifest.digest == remote.digest)

    def in_engine(self, progress: Progress) -> str:
        """Return the image's ID in the engine, pulling it first if necessary."""
        self.image_id = self.image_id or pull_with_retry(self.engine, str(self.copies[0]), progress).id
        return self.image_id


def _references(names: Iterable[str]) -> Iterator[Reference]:
    for name in names:
        with suppress(InputError):
            yield parse_reference(name)


def copies_in(registry: Registry, source: ImageToPublish, tags: Iterable[str]) -> list[RemoteImage]:
    """Return the repository's images that claim the source's content. Another push could give it a second digest."""
    digests = [copy.tag_or_digest for copy in source.copies if copy.repository == registry.reference.repository]
    by_digest = {}
    for name in dict.fromkeys([*tags, candidate_tag(source.content), *digests]):
        with suppress(NotFoundError):
            if (image := registry.image(name)).content == source.content:
                by_digest[image.digest] = image
    return list(by_digest.values())


def push_candidate(registry: Registry, source: ImageToPublish, progress: Progress) -> tuple[RemoteImage, bool]:
    """Push to the candidate tag. Return what arrived, and whether the sender confirmed that manifest's digest."""
    if source.built:
        with cache_mutex(_UPLOAD_MUTEX), Uploader(registry, progress) as uploader:
            if is_whole(source.built):
                with progress.step(f"Upload to {registry.reference.repository}"):
                    return tag_candidate(registry, source.built, uploader), True
    target = registry.reference.tagged(candidate_tag(source.content))
    sent = push_with_retry(source.engine, source.in_engine(progress), str(target), progress)
    arrived = registry.image(sent or target.tag_or_digest)
    if arrived.content != source.content:
        raise BadContentError(f"{target} does not hold the image that was pushed.", "Run the same command again.")
    return arrived, sent is not None


def tag_candidate(registry: Registry, image: BuiltImage, uploader: Uploader) -> RemoteImage:
    """Upload what the repository still lacks of an image, and then give it the candidate tag."""
    uploader.finish(image)
    registry.put_manifest(image.manifest, candidate_tag(image.content))
    return registry.image(image.manifest.digest)


def confirm_layers(registry: Registry, image: RemoteImage, progress: Progress) -> None:
    """Download and hash an image's layers. Its configuration only claims them, and anyone who can push can forge it."""
    actual = []
    with progress.step("Confirm the layers in the registry"):
        for layer in image.layers:
            with progress.transfer(layer.digest[7:19], layer.size) as report:
                actual.append(diff_id_of(stream_of(_counted(registry.stream_blob(layer.digest), report))))
    if tuple(actual) != image.content.diff_ids:
        raise BadContentError(
            f"The layers of {registry.reference.at(image.digest)} are not those that were certified.",
            "Someone else may have written to the repository. `gpuenv publish --candidate` pushes yours again.",
        )


def _counted(chunks: Iterable[bytes], report: Callable[[int], None]) -> Iterator[bytes]:
    byte_count = 0
    for chunk in chunks:
        byte_count += len(chunk)
        report(byte_count)
        yield chunk


keep_released_names(__name__)
