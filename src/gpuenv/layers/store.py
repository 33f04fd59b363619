"""The cache's layers, each kept by a digest of its inputs, and the images that were made of them."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from gpuenv.download.blob_store import is_cached
from gpuenv.image_identity import ImageContent
from gpuenv.layers.model import BuiltImage, BuiltLayer, settings_of
from gpuenv.model import Model, digest_of
from gpuenv.system.files import matches_checksum, sha256_of, write_with_checksum
from gpuenv.system.paths import CacheFolder

WRITER_VERSION = 1
"""Part of every key. Increase it when the same inputs would give another layer."""

_Record = TypeVar("_Record", bound=Model)


class _KnownRepository(Model):
    path: str


def find_layer(inputs: object) -> BuiltLayer | None:
    """Return the layer that these inputs gave, unless it is gone or damaged. Its wheels are not checked."""
    layer = _read(BuiltLayer, ["layer", inputs])
    return layer if layer and _has_pieces(layer) else None


def cached_layer(inputs: object, make: Callable[[], BuiltLayer]) -> BuiltLayer:
    """Return the layer that these inputs gave before, or else make it."""
    if not (layer := find_layer(inputs)):
        _write(layer := make(), ["layer", inputs])
    return layer


def keep_image(image: BuiltImage) -> None:
    """Record an image, so that `find_image` knows its layers."""
    layers = tuple(layer.model_copy(update={"files": {}, "packages": {}}) for layer in image.layers)
    _write(image.model_copy(update={"layers": layers}), _image_key(image.content, image.settings))


def find_image(content: ImageContent, config: Mapping[str, Any]) -> BuiltImage | None:
    """Return the image with this content and this `config` object, if it was made with this cache."""
    return _read(BuiltImage, _image_key(content, config))


def is_whole(image: BuiltImage) -> bool:
    """Return whether the cache has every byte of an image's layers. They are hashed."""
    wheels = {wheel for layer in image.layers for wheel in layer.wheels}
    with ThreadPoolExecutor() as pool:
        return all(pool.map(_has_pieces, image.layers)) and all(pool.map(is_cached, wheels))


def keep_repository(layer: BuiltLayer, registry: str, path: str) -> None:
    """Record that a repository of a registry has a layer."""
    _write(_KnownRepository(path=path), ["repository", registry, layer.digest])


def repository_with(layer: BuiltLayer, registry: str) -> str | None:
    """Return the path of the repository where this registry was last seen to have a layer."""
    repository = _read(_KnownRepository, ["repository", registry, layer.digest])
    return repository.path if repository else None


def _has_pieces(layer: BuiltLayer) -> bool:
    with suppress(OSError):
        return sha256_of(layer.pieces_path) == layer.pieces
    return False


def _image_key(content: ImageContent, config: Mapping[str, Any]) -> object:
    return ["image", content.digest, settings_of(config)]


def _read(model: type[_Record], key: object) -> _Record | None:
    with suppress(OSError, ValidationError):
        if matches_checksum(path := _path(key)):
            return model.model_validate_json(path.read_bytes())
    return None


def _write(record: Model, key: object) -> None:
    with write_with_checksum(_path(key)) as temporary:
        temporary.write_bytes(record.model_dump_json().encode())


def _path(key: object) -> Path:
    return CacheFolder.LAYERS.path / f"{digest_of([WRITER_VERSION, key]).removeprefix('sha256:')}.json"
