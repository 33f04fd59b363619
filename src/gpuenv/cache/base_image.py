"""A base image as files in the cache: saved from its registry or engine, and loaded into another engine."""

from typing import Self

from gpuenv._compat import keep_released_names
from gpuenv.download.blob_store import cached_path, is_cached, store_blob
from gpuenv.engine import Engine
from gpuenv.engine.archives import docker_archive, require_loaded, save_image, send_archive
from gpuenv.engine.push_pull import name_image
from gpuenv.errors import InputError
from gpuenv.image_identity import ImageContent
from gpuenv.lock import LocalBase, RegistryBase
from gpuenv.lock.base_image import base_reference, provide_base
from gpuenv.model import Model, Sha256
from gpuenv.oci import Manifest, Registry, parse_reference
from gpuenv.oci.http import MAX_DOCUMENT_BYTES
from gpuenv.oci.layers import diff_id_of
from gpuenv.oci.manifests import RemoteImage, parse_object
from gpuenv.system.tar import TarMember

_WHAT = "the base image"


class SavedBase(Model):
    """The SHA-256 of each file that makes up a base image."""

    manifest: Sha256 | None = None
    """Only for a base from a registry. It ties the rest to the lock's digest."""
    config: Sha256
    layers: tuple[Sha256, ...]

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        config = manifest.body.config.digest if manifest.body.config else manifest.digest
        layers = tuple(_hex(layer.digest) for layer in manifest.body.layers)
        return cls(manifest=_hex(manifest.digest), config=_hex(config), layers=layers)

    @property
    def blobs(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.manifest, self.config, *self.layers)))


def save_from_registry(base: RegistryBase) -> SavedBase:
    """Download a base into the cache. An engine cannot give back the bytes that the lock's digest names."""
    with Registry(parse_reference(base.image)) as registry:
        if is_cached(_hex(base.digest)):
            manifest = Manifest(_read_document(_hex(base.digest)))
        else:
            manifest = registry.manifest(base.digest)
            store_blob([manifest.raw])
        saved = SavedBase.of(manifest)
        for sha256 in saved.blobs:
            if not is_cached(sha256):
                store_blob(registry.stream_blob(f"sha256:{sha256}"))
    return saved


def save_from_engine(base: LocalBase, engine: Engine) -> SavedBase:
    """Copy an engine's own image into the cache."""
    config, layers = save_image(engine, engine.image(provide_base(base, engine)).id, store_blob)
    return SavedBase(config=config, layers=tuple(layers))


def restore_base(saved: SavedBase, base: RegistryBase | LocalBase, engine: Engine) -> RegistryBase | LocalBase:
    """Load a saved base into the engine.

    Return `base` if the engine can find it by that name, or else a local base with the same content.
    """
    content = _verified_content(saved, base)
    existing = engine.find_image(base_reference(base))
    if existing and existing.content == content:
        return base
    fallback_name = f"localhost/gpuenv-base:{_hex(content.digest)[:16]}"
    layers = [TarMember(f"{number}.tar", cached_path(sha256)) for number, sha256 in enumerate(saved.layers)]
    refusal = send_archive(engine, docker_archive(fallback_name, _read_document(saved.config), layers), _WHAT)
    image = require_loaded(engine, fallback_name, content, refusal, _WHAT)
    # Only a pull gives an image a registry's digest. And a name that is taken is not ours to move.
    if isinstance(base, RegistryBase) or existing:
        return LocalBase(image=fallback_name, digest=content.digest)
    name_image(engine, image.id, base.image)
    engine.remove_image(fallback_name)
    return base


def _verified_content(saved: SavedBase, base: RegistryBase | LocalBase) -> ImageContent:
    """Return the saved base's content, after checking that it is the lock's base."""
    manifest = Manifest(_read_document(saved.manifest) if saved.manifest else b"{}")
    content = RemoteImage(manifest, parse_object(_read_document(saved.config), "The base's configuration")).content
    if isinstance(base, RegistryBase):
        matches = manifest.digest == base.digest and SavedBase.of(manifest) == saved
    else:
        # Docker's containerd store loads layers that are not the ones that the configuration names.
        matches = content.digest == base.digest and tuple(map(_diff_id, saved.layers)) == content.diff_ids
    if not matches:
        raise InputError(f"The archive's base is not the lock's {base.image}.", "Save the archive again.")
    return content


def _diff_id(sha256: str) -> str | None:
    with cached_path(sha256).open("rb") as layer:
        return diff_id_of(layer)


def _read_document(sha256: str) -> bytes:
    with cached_path(sha256).open("rb") as file:
        return file.read(MAX_DOCUMENT_BYTES)


def _hex(digest: str) -> str:
    return digest.removeprefix("sha256:")


keep_released_names(__name__)
