"""The documents that a registry holds. Other tools write them too, so unknown keys are allowed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import ConfigDict, NonNegativeInt, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from gpuenv.image_identity import ImageContent
from gpuenv.model import Digest, Model, describe_problems, digest_of_bytes
from gpuenv.oci.errors import BadContentError

OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
OCI_INDEX = "application/vnd.oci.image.index.v1+json"
DOCKER_MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"
DOCKER_INDEX = "application/vnd.docker.distribution.manifest.list.v2+json"

BAD_CONTENT_HINT = "Try again. If it happens again, tell whoever runs the registry or published the image."


def parse_object(raw: bytes, what: str) -> dict[str, Any]:
    """Parse a JSON object. `what` begins the message of the BadContentError for anything else."""
    try:
        data = json.loads(raw)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise BadContentError(f"{what} is not a JSON object.", BAD_CONTENT_HINT)
    return data


class _OciDocument(Model):
    model_config = ConfigDict(extra="allow", alias_generator=to_camel, validate_by_name=True)

    def as_json(self) -> dict[str, Any]:
        """Return it as JSON data, with the specification's keys and without defaults."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Descriptor(_OciDocument):
    """A pointer to a blob or a manifest: its media type, digest and size."""

    media_type: str
    """The type of the content."""
    digest: Digest
    """The digest of the content."""
    size: NonNegativeInt
    """In bytes."""
    artifact_type: str | None = None
    """The type of an attachment."""
    annotations: dict[str, str] | None = None
    """Free-form facts about it."""
    platform: dict[str, Any] | None = None
    """In an index: the system that the image is for."""

    @classmethod
    def of(cls, content: bytes, media_type: str, **more: Any) -> Self:
        """Return the descriptor of some content. `more` sets its other fields."""
        return cls(media_type=media_type, digest=digest_of_bytes(content), size=len(content), **more)


class ManifestBody(_OciDocument):
    """The parsed manifest of an image or an artifact, or a parsed index."""

    media_type: str | None = None
    artifact_type: str | None = None
    config: Descriptor | None = None
    layers: tuple[Descriptor, ...] = ()
    manifests: tuple[Descriptor, ...] = ()
    subject: Descriptor | None = None
    annotations: dict[str, str] | None = None

    @field_validator("layers", "manifests", mode="before")
    @classmethod
    def _go_writes_an_empty_list_as_null(cls, value: object) -> object:
        return value or ()


@dataclass(frozen=True)
class Manifest:
    """A manifest or an index. It is kept as bytes, since serialising it again would change its digest."""

    raw: bytes
    """Its bytes."""
    served_as: str = OCI_MANIFEST
    """The media type that came with it."""

    @classmethod
    def of(cls, media_type: str, **fields: Any) -> Self:
        """Make a manifest from its fields, which are named as in the JSON."""
        document = {"schemaVersion": 2, "mediaType": media_type, **fields}
        return cls(json.dumps(document, separators=(",", ":"), default=Descriptor.as_json).encode())

    @cached_property
    def digest(self) -> str:
        """The digest of its bytes."""
        return digest_of_bytes(self.raw)

    @cached_property
    def body(self) -> ManifestBody:
        """Its parsed content. Raises BadContentError if it is malformed."""
        what = f"The manifest {self.digest}"
        try:
            return ManifestBody.model_validate(parse_object(self.raw, what))
        except ValidationError as error:
            raise BadContentError(f"{what} is malformed: {describe_problems(error)}.", BAD_CONTENT_HINT) from error

    @property
    def media_type(self) -> str:
        """The media type that it states, or else the one that it was served with."""
        return self.body.media_type or self.served_as

    @property
    def is_index(self) -> bool:
        """Whether it lists other manifests, such as one for each platform."""
        return self.media_type in (OCI_INDEX, DOCKER_INDEX)

    @property
    def descriptor(self) -> Descriptor:
        """The descriptor that points to it."""
        return Descriptor.of(self.raw, self.media_type)

    @property
    def download_size(self) -> int:
        """The total size of its compressed layers, in bytes."""
        return sum(layer.size for layer in self.body.layers)


@dataclass(frozen=True)
class RemoteImage:
    """An image in a registry: its manifest and its configuration."""

    manifest: Manifest
    """For linux/amd64; never an index."""
    config: Mapping[str, Any]
    """The whole image configuration: `architecture`, `rootfs`, `config` and so on."""

    @property
    def digest(self) -> str:
        """The digest of its manifest."""
        return self.manifest.digest

    @property
    def layers(self) -> tuple[Descriptor, ...]:
        """Its layers, from the bottom up."""
        return self.manifest.body.layers

    @property
    def content(self) -> ImageContent:
        """What identifies it in any registry or engine: its uncompressed layers and how it runs."""
        try:
            return ImageContent.of(self.config["rootfs"]["diff_ids"], self.config.get("config") or {})
        except (KeyError, TypeError, AttributeError, ValidationError) as error:
            raise BadContentError(f"The configuration of {self.digest} is malformed.", BAD_CONTENT_HINT) from error
