"""The documents that a registry holds. Others write them, so unknown keys are allowed."""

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
    try:
        data = json.loads(raw)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise BadContentError(f"{what} is not a JSON object.", BAD_CONTENT_HINT)
    return data


class _Document(Model):
    model_config = ConfigDict(extra="allow", alias_generator=to_camel, validate_by_name=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Descriptor(_Document):
    media_type: str
    digest: Digest
    size: NonNegativeInt
    artifact_type: str | None = None
    annotations: dict[str, str] | None = None
    platform: dict[str, Any] | None = None

    @classmethod
    def of(cls, content: bytes, media_type: str, **more: Any) -> Self:
        return cls(media_type=media_type, digest=digest_of_bytes(content), size=len(content), **more)


class ManifestBody(_Document):
    """An image's or an artifact's manifest, or an index."""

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
    """Kept as bytes, since writing it again would change its digest."""

    raw: bytes
    served_as: str = OCI_MANIFEST

    @classmethod
    def of(cls, media_type: str, **fields: Any) -> Self:
        document = {"schemaVersion": 2, "mediaType": media_type, **fields}
        return cls(json.dumps(document, separators=(",", ":"), default=Descriptor.as_json).encode())

    @cached_property
    def digest(self) -> str:
        return digest_of_bytes(self.raw)

    @cached_property
    def body(self) -> ManifestBody:
        what = f"The manifest {self.digest}"
        try:
            return ManifestBody.model_validate(parse_object(self.raw, what))
        except ValidationError as error:
            raise BadContentError(f"{what} is malformed: {describe_problems(error)}.", BAD_CONTENT_HINT) from error

    @property
    def media_type(self) -> str:
        return self.body.media_type or self.served_as

    @property
    def is_index(self) -> bool:
        return self.media_type in (OCI_INDEX, DOCKER_INDEX)

    @property
    def descriptor(self) -> Descriptor:
        return Descriptor.of(self.raw, self.media_type)

    @property
    def download_size(self) -> int:
        return sum(layer.size for layer in self.body.layers)


@dataclass(frozen=True)
class RemoteImage:
    manifest: Manifest
    """For linux/amd64; never an index."""
    config: Mapping[str, Any]
    """The whole image configuration: `architecture`, `rootfs`, `config` and so on."""

    @property
    def digest(self) -> str:
        return self.manifest.digest

    @property
    def layers(self) -> tuple[Descriptor, ...]:
        return self.manifest.body.layers

    @property
    def content(self) -> ImageContent:
        try:
            return ImageContent.of(self.config["rootfs"]["diff_ids"], self.config.get("config") or {})
        except (KeyError, TypeError, AttributeError, ValidationError) as error:
            raise BadContentError(f"The configuration of {self.digest} is malformed.", BAD_CONTENT_HINT) from error
