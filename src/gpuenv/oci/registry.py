"""The client for one repository in a registry. Everything that is asked for by digest is checked against it."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Self
from urllib.parse import urljoin

import requests

from gpuenv.errors import GpuenvError, HostError, InputError
from gpuenv.model import digest_of_bytes
from gpuenv.net.retry import REQUEST_PAUSES, Backoff, wait_with_jitter
from gpuenv.oci.errors import BadContentError, NotFoundError, RegistryUnreachableError, RejectedRequestError
from gpuenv.oci.http import DEFAULT_TIMEOUTS, MAX_DOCUMENT_BYTES, QUICK_TIMEOUTS, read_body
from gpuenv.oci.manifests import (
    BAD_CONTENT_HINT,
    DOCKER_INDEX,
    DOCKER_MANIFEST,
    OCI_INDEX,
    OCI_MANIFEST,
    Descriptor,
    Manifest,
    RemoteImage,
    parse_object,
)
from gpuenv.oci.reference import DIGEST, Reference, is_tag, parse_tag
from gpuenv.oci.transport import Transport
from gpuenv.oci.uploads import finish_upload, mount_blob, start_upload, upload_blob

MAX_PAGES = 1000

_ACCEPT = {"Accept": ", ".join((OCI_MANIFEST, OCI_INDEX, DOCKER_MANIFEST, DOCKER_INDEX))}


class Registry:
    """A client for one repository. Use it in a `with` block. Safe to use from several threads.

    With `quick`, it gives up soon, and retries only after a timeout.
    """

    def __init__(self, reference: Reference, *, quick: bool = False) -> None:
        self.reference = reference
        self._transport = Transport(reference, QUICK_TIMEOUTS if quick else DEFAULT_TIMEOUTS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def manifest(self, tag_or_digest: str) -> Manifest:
        """Fetch a manifest or an index."""
        by_digest = DIGEST.fullmatch(tag_or_digest)
        name = tag_or_digest if by_digest else parse_tag(tag_or_digest)
        reply, raw = self._transport.read(f"manifests/{name}", name if by_digest else f"the tag {name}", _ACCEPT)
        manifest = Manifest(raw, reply.headers.get("Content-Type", "").partition(";")[0])
        if by_digest:
            self._require_match(name, manifest.digest)
        return manifest

    def image_manifest(self, tag_or_digest: str) -> Manifest:
        """Fetch the manifest for linux/amd64, through an index if there is one."""
        manifest = self.manifest(tag_or_digest)
        if manifest.is_index:
            entry = next(filter(_is_linux_amd64, manifest.body.manifests), None)
            if not entry:
                raise self._no_image_error(tag_or_digest)
            manifest = self.manifest(entry.digest)
        return manifest

    def image(self, tag_or_digest: str) -> RemoteImage:
        """Fetch the manifest and the configuration of the linux/amd64 image."""
        manifest = self.image_manifest(tag_or_digest)
        if not manifest.body.config:
            raise self._no_image_error(tag_or_digest)
        config = parse_object(self.blob(manifest.body.config.digest), f"The configuration of {manifest.digest}")
        if (config.get("os"), config.get("architecture")) != ("linux", "amd64"):
            raise self._no_image_error(tag_or_digest)
        return RemoteImage(manifest, config)

    def blob(self, digest: str, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
        """Fetch a blob of at most `limit` bytes into memory."""
        _, content = self._transport.read(*_blob_at(digest), limit=limit)
        self._require_match(digest, digest_of_bytes(content))
        return content

    def stream_blob(self, digest: str) -> Iterator[bytes]:
        """Yield a blob in chunks. A wrong hash shows only at the end, so trust nothing before that."""
        actual = hashlib.sha256()
        for chunk in self._transport.stream(*_blob_at(digest)):
            actual.update(chunk)
            yield chunk
        self._require_match(digest, f"sha256:{actual.hexdigest()}")

    def has_blob(self, digest: str) -> bool:
        """Return whether the repository has the blob."""
        try:
            read_body(self._transport.request("HEAD", *_blob_at(digest)))
        except NotFoundError:
            return False
        return True

    def tags(self) -> list[str]:
        """Return all of the repository's tags, sorted."""
        tags: set[str] = set()
        for page in self.pages("tags/list", "the repository"):
            listed = parse_object(page, f"The tag list of {self.reference.repository}").get("tags")
            if isinstance(listed, list):
                tags.update(tag for tag in listed if isinstance(tag, str) and is_tag(tag))
        return sorted(tags)

    def pages(self, path: str, what: str) -> Iterator[bytes]:
        """Yield each page of a list at `path` in the repository. `what` names the list in an error."""
        for _ in range(MAX_PAGES):
            reply, page = self._transport.read(path, what, {"Accept": f"application/json, {OCI_INDEX}"})
            yield page
            if "next" not in reply.links:
                return
            path = urljoin(reply.url, reply.links["next"]["url"])
        raise BadContentError(f"A list in {self.reference.repository} has over {MAX_PAGES} pages.", BAD_CONTENT_HINT)

    def put_blob(self, content: bytes, media_type: str) -> Descriptor:
        """Upload a small blob, unless the repository has it."""
        blob = Descriptor.of(content, media_type)
        if not self.has_blob(blob.digest):
            location = start_upload(self._transport)
            try:
                finish_upload(self._transport, location, blob.digest, content)
            except (NotFoundError, RejectedRequestError):
                # A try that failed, or whose reply was lost, may have used the upload up.
                if not self.has_blob(blob.digest):
                    finish_upload(self._transport, start_upload(self._transport), blob.digest, content)
        return blob

    def put_layer(self, layer: Descriptor, read_from: Callable[[int], Iterator[bytes]]) -> None:
        """Upload a blob of any size, which `read_from` yields from a given byte on. One that is cut off is resumed."""
        upload_blob(self._transport, layer, read_from, lambda: self.has_blob(layer.digest))

    def mount_blob(self, digest: str, repository_path: str) -> bool:
        """Take a blob from another repository of the same registry, with no upload. Return whether that worked."""
        return mount_blob(self._transport, digest, repository_path)

    def put_manifest(self, manifest: Manifest, tag: str | None = None) -> bool:
        """Upload a manifest. Return whether the registry says that it lists it among its subject's referrers."""
        name = parse_tag(tag) if tag else manifest.digest
        try:
            reply = self._send_manifest(manifest, name, f"writing {'the tag ' if tag else ''}{name}")
        except RegistryUnreachableError:
            raise
        except HostError:
            # Where tags are immutable, even writing the same again is refused.
            if tag and self._tag_points_to(tag, manifest):
                return False
            raise
        read_body(reply)
        self._require_match(manifest.digest, reply.headers.get("Docker-Content-Digest", manifest.digest))
        return "OCI-Subject" in reply.headers

    def _send_manifest(self, manifest: Manifest, name: str, what: str) -> requests.Response:
        backoff, headers = Backoff(REQUEST_PAUSES), {"Content-Type": manifest.media_type}
        while True:
            try:
                return self._transport.request("PUT", f"manifests/{name}", what, headers, manifest.raw)
            except RejectedRequestError as error:
                # Docker's registry says this for a moment while another client uploads one of the same blobs.
                if "DIGEST_INVALID" not in error.message or (pause := backoff.next_pause()) is None:
                    raise
                wait_with_jitter(pause)

    def require_push_access(self) -> None:
        """Raise unless this user may push. It starts an upload and cancels it, which stores nothing."""
        location = start_upload(self._transport)
        with suppress(HostError, NotFoundError):
            read_body(self._transport.request("DELETE", location, "an upload"))

    def _tag_points_to(self, tag: str, manifest: Manifest) -> bool:
        with suppress(GpuenvError):
            return self.manifest(tag).digest == manifest.digest
        return False

    def _require_match(self, expected: str, actual: str) -> None:
        if actual != expected:
            raise BadContentError(
                f"{self.reference.repository}: the content of {expected} does not match its digest.", BAD_CONTENT_HINT
            )

    def _no_image_error(self, name: str) -> NotFoundError:
        return NotFoundError(
            f"{self.reference.repository}: {name} holds no image for linux/amd64.", "Name an image for that platform."
        )


def _blob_at(digest: str) -> tuple[str, str]:
    """Return a blob's path, and its name for a message."""
    if not DIGEST.fullmatch(digest):
        raise InputError(f"{digest[:80]!r} is not a digest.", "Write `sha256:` and 64 hexadecimal digits.")
    return f"blobs/{digest}", f"the blob {digest}"


def _is_linux_amd64(entry: Descriptor) -> bool:
    platform = entry.platform or {}
    baseline = platform.get("variant") in (None, "", "v1")
    return baseline and (platform.get("os"), platform.get("architecture")) == ("linux", "amd64")
