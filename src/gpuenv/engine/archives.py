"""The archives of `docker save` and `docker load`, as streams. Their paths and tags are made here, never copied."""

import json
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from gpuenv.engine.client import Engine, ImageInfo
from gpuenv.engine.errors import EngineRefusalError, reading_tar
from gpuenv.errors import HostError
from gpuenv.image_identity import ImageContent
from gpuenv.model import digest_of_bytes
from gpuenv.system.disk_space import DiskFullError, says_disk_is_full
from gpuenv.system.streams import chunks_of, stream_of
from gpuenv.system.tar import Streamed, TarMember, tar_chunks
from gpuenv.system.tar_reader import TarStream

_Stored = TypeVar("_Stored")


class ImageRejectedError(HostError):
    """The engine is running, and did not take an archive's image."""


class IncompleteArchiveError(HostError):
    """The engine saved an image without some of its files."""


def save_image(
    engine: Engine, image_id: str, store: Callable[[Iterable[bytes]], _Stored]
) -> tuple[_Stored, list[_Stored]]:
    """Give each file of an image to `store`. Return its results for the configuration, and for each layer."""
    stored, links, entry = {}, {}, {}
    with reading_tar("The engine's copy of the base image"):
        archive = TarStream(stream_of(engine.save_image(image_id)))
        for member in archive:
            if member.issym():  # A layer that occurs twice.
                links[member.name] = posixpath.normpath(f"{posixpath.dirname(member.name)}/{member.linkname}")
            elif member.name == "manifest.json":
                entry = json.load(archive.content(member))[0]
            elif member.isfile():
                stored[member.name] = store(chunks_of(archive.content(member)))
        archive.require_end()
    paths = [links.get(path, path) for path in (entry["Config"], *entry["Layers"])]
    # With the containerd store, Docker 26.1's manifest can name a blob that the archive lacks.
    if not stored.keys() >= set(paths):
        hint = "Remove it, and get it again."
        raise IncompleteArchiveError(f"{engine.name} cannot save the whole base image.", hint)
    config, *layers = (stored[path] for path in paths)
    return config, layers


def docker_archive(
    name: str, config: bytes, layers: Sequence[TarMember], sent: TarMember | None = None
) -> list[TarMember]:
    """Return the members of an image in Docker's format, without one of its layers that was `sent` ahead.

    A layer that the engine has may be empty, except for the containerd store.
    """
    config_name = f"{digest_of_bytes(config).removeprefix('sha256:')}.json"
    manifest = [{"Config": config_name, "RepoTags": [name], "Layers": [layer.name for layer in layers]}]
    others = (layer for layer in layers if layer is not sent)
    return [TarMember("manifest.json", json.dumps(manifest).encode()), TarMember(config_name, config), *others]


def oci_archive(name: str, manifest: bytes, config: bytes, layers: Mapping[str, Streamed]) -> list[TarMember]:
    """Return the members of an OCI layout. `layers` are by digest, and need not include those that the engine has."""
    entry = {
        "mediaType": json.loads(manifest)["mediaType"],
        "digest": digest_of_bytes(manifest),
        "size": len(manifest),
        "annotations": {"io.containerd.image.name": name},
    }
    blobs: dict[str, bytes | Streamed] = {digest_of_bytes(document): document for document in (manifest, config)}
    return [
        TarMember("oci-layout", b'{"imageLayoutVersion":"1.0.0"}'),
        TarMember("index.json", json.dumps({"schemaVersion": 2, "manifests": [entry]}).encode()),
        *(TarMember(f"blobs/{digest.replace(':', '/')}", content) for digest, content in {**blobs, **layers}.items()),
    ]


def send_archive(engine: Engine, members: Iterable[TarMember], what: str = "the image") -> str | None:
    """Load an archive, and return the engine's reason if it refuses. Give that to `require_loaded`."""
    try:
        return next(filter(None, map(_failure_in, engine.load_image(tar_chunks(members), what))), None)
    except EngineRefusalError as error:
        return error.message.partition(": ")[2]


def require_loaded(
    engine: Engine, name: str, content: ImageContent, refusal: str | None, what: str = "the image"
) -> ImageInfo:
    """Return the image that was loaded as `name`. Unless it has this content, remove the name and raise."""
    image = engine.find_image(name)
    if image and image.content == content and not refusal:
        return image
    engine.remove_image(name)
    message = f"{engine.name} could not load {what}: {refusal or 'it has other content afterwards'}"
    if says_disk_is_full(message):
        raise DiskFullError(message, engine.how_to_free_space)
    raise ImageRejectedError(message, "Check its free disk space, and try again.")


def _failure_in(event: Mapping[str, str]) -> str | None:
    """Return an event's error. Docker's containerd store keeps an image that it cannot unpack, and only logs that."""
    text = event.get("stream", "").strip()
    return event.get("error") or (text if text.startswith("Error unpacking") else None)
