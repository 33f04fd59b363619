"""Reading and writing the artifacts attached to an image in its repository: signed statements and the lock."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from gpuenv.oci import Manifest, NotFoundError, Referrers, Registry
from gpuenv.publish.attestations import Attestations, read_attestations
from gpuenv.publish.bundle import BUNDLE_TYPE, PREDICATE_ANNOTATION, Envelope, open_bundle, sign_bundle
from gpuenv.publish.keys import PublicKey, SigningKey
from gpuenv.publish.predicates import TEST_RESULT

LOCK_TYPE = "application/vnd.gpuenv.lock.v1+yaml"
MAX_BUNDLE_BYTES = 32 << 20

# Some registries report the configuration's type for an artifact's, and some clients report none.
_MAY_BE_A_BUNDLE = (BUNDLE_TYPE, "application/vnd.oci.empty.v1+json", None)


class Attachments:
    """The artifacts attached to the images of one repository."""

    def __init__(self, registry: Registry, tags: Iterable[str] | None = None) -> None:
        self._registry = registry
        self._referrers = Referrers(registry, tags)

    def record(self, digest: str, keys: Sequence[PublicKey] | None) -> Attestations:
        """Read an image's certificates and withdrawal. With None for `keys`, check no signature."""
        return read_attestations(self._envelopes(digest, TEST_RESULT), digest, keys)

    def has_statement(self, digest: str, predicate_type: str, key: PublicKey) -> bool:
        """Return whether the image has a statement of this type that `key` signed."""
        signed = (
            envelope.statement() for envelope in self._envelopes(digest, predicate_type) if envelope.is_signed_by([key])
        )
        return any(
            statement and statement.predicate_type == predicate_type and digest in statement.subjects
            for statement in signed
        )

    def _envelopes(self, digest: str, predicate_type: str) -> Iterator[Envelope]:
        for entry in self._referrers.of(digest):
            # The annotation is unsigned. It only saves a download: whoever can change it can remove the entry too.
            announced = (entry.annotations or {}).get(PREDICATE_ANNOTATION, predicate_type)
            if entry.artifact_type not in _MAY_BE_A_BUNDLE or announced != predicate_type:
                continue
            # Deleting an artifact often leaves its entry behind.
            with suppress(NotFoundError):
                for layer in self._registry.manifest(entry.digest).body.layers[:1]:
                    is_bundle = layer.media_type == BUNDLE_TYPE
                    if is_bundle and (envelope := open_bundle(self._registry.blob(layer.digest, MAX_BUNDLE_BYTES))):
                        yield envelope

    def statement(self, image: Manifest, key: SigningKey, kind: str, predicate: Mapping[str, Any]) -> Manifest:
        """Sign and upload a statement, ready for `attach`."""
        bundle = sign_bundle(key, self._registry.reference.at(image.digest), kind, predicate)
        annotations = {
            "dev.sigstore.bundle.content": "dsse-envelope",
            PREDICATE_ANNOTATION: kind,
            "org.opencontainers.image.created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        return self._referrers.artifact(image, BUNDLE_TYPE, bundle, annotations)

    def lock(self, image: Manifest, text: bytes) -> Manifest:
        """Upload a lock, ready for `attach`. It is unsigned, since the signed certificate holds its digest."""
        return self._referrers.artifact(image, LOCK_TYPE, text, file_name="gpuenv.lock")

    def attach(self, image: Manifest, artifacts: Sequence[Manifest]) -> None:
        self._referrers.attach(image.digest, artifacts)
