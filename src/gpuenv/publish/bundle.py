"""A signed in-toto statement about an image, in the Sigstore bundle that cosign reads."""

import base64
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gpuenv.oci import Reference
from gpuenv.publish.keys import PublicKey, SigningKey

BUNDLE_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json"
PREDICATE_ANNOTATION = "dev.sigstore.bundle.predicateType"

_PAYLOAD_TYPE = "application/vnd.in-toto+json"
_STATEMENT_TYPE = "https://in-toto.io/Statement/v1"


@dataclass(frozen=True)
class Statement:
    """An in-toto statement."""

    subjects: tuple[str, ...]
    """Manifest digests. Their names are ignored, so that a mirror's copy verifies."""
    predicate_type: str
    predicate: Mapping[str, Any]


@dataclass(frozen=True)
class Envelope:
    """A DSSE envelope: a statement's bytes and their signatures."""

    payload: bytes
    signatures: tuple[bytes, ...]

    def is_signed_by(self, keys: Iterable[PublicKey]) -> bool:
        message = _signed_bytes(self.payload)
        return any(key.signed(message, signature) for key in keys for signature in self.signatures)

    def statement(self) -> Statement | None:
        """Parse the payload, without checking its signatures. Return None if it is not a statement."""
        try:
            data = json.loads(self.payload)
            subjects = tuple(f"sha256:{subject['digest']['sha256']}" for subject in data["subject"])
            return Statement(subjects, data["predicateType"], dict(data["predicate"]))
        except (ValueError, LookupError, TypeError, RecursionError):
            return None


def sign_bundle(key: SigningKey, image: Reference, predicate_type: str, predicate: Mapping[str, Any]) -> bytes:
    """Return a bundle with a signed statement about `image`, which names a manifest by digest."""
    statement = {
        "_type": _STATEMENT_TYPE,
        "subject": [{"name": image.repository, "digest": {"sha256": image.tag_or_digest.removeprefix("sha256:")}}],
        "predicateType": predicate_type,
        "predicate": predicate,
    }
    payload = json.dumps(statement, separators=(",", ":")).encode()
    # cosign refuses a `keyid`, a second signature, and any further key.
    bundle = {
        "mediaType": BUNDLE_TYPE,
        "verificationMaterial": {"publicKey": {"hint": key.public.fingerprint}},
        "dsseEnvelope": {
            "payloadType": _PAYLOAD_TYPE,
            "payload": base64.b64encode(payload).decode(),
            "signatures": [{"sig": base64.b64encode(key.sign(_signed_bytes(payload))).decode()}],
        },
    }
    return json.dumps(bundle, separators=(",", ":")).encode()


def open_bundle(raw: bytes) -> Envelope | None:
    """Return a bundle's envelope, or None if it has none: anyone who can push can attach anything."""
    try:
        envelope = json.loads(raw)["dsseEnvelope"]
        # A bundle has one signature. The bound keeps a flood of them from costing minutes.
        signatures = tuple(base64.b64decode(signature["sig"]) for signature in envelope["signatures"][:4])
        return Envelope(base64.b64decode(envelope["payload"]), signatures)
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _signed_bytes(payload: bytes) -> bytes:
    """Return DSSE's pre-authentication encoding of a payload."""
    return b"DSSEv1 %d %b %d %b" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(payload), payload)
