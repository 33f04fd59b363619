"""Pushing, pulling and tagging images through the engine."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

from docker import auth
from docker.errors import create_api_error_from_http_exception
from docker.utils import parse_repository_tag
from docker.utils.json_stream import json_stream
from requests import HTTPError

from gpuenv.engine.client import Engine, ImageInfo
from gpuenv.engine.errors import EngineRefusalError, engine_call
from gpuenv.errors import HostError
from gpuenv.net.urls import is_loopback, redact
from gpuenv.progress import SILENT, Progress

_Event = Mapping[str, Any]
_Result = TypeVar("_Result")
_HINT = "Check the name, the credentials (`docker login`) and the free disk space, then run the command again."
_PUSHED_DIGEST = re.compile(r"digest: (sha256:[0-9a-f]{64})")
_UNAUTHORIZED = re.compile(r"(?i)unauthorized|authentication required|token has expired|invalid username/password")


def pull_with_retry(engine: Engine, reference: str, progress: Progress) -> ImageInfo:
    """Pull as `pull_image` does, and try once more if the registry's token expires."""
    return _retry_if_unauthorized(lambda: pull_image(engine, reference, progress), progress)


def push_with_retry(engine: Engine, image_id: str, target: str, progress: Progress) -> str | None:
    """Push as `push_image` does, and try once more if the registry's token expires.

    `target` must be a name that only gpuenv uses. Docker gives it to the image for the push, and keeps it if the push
    is killed, so it is removed here first.
    """
    names = tags_of(engine, engine.image(image_id).id)
    if target in names and len(names) > 1:
        engine.remove_image(target)
    return _retry_if_unauthorized(lambda: push_image(engine, image_id, target, progress), progress)


def pull_image(engine: Engine, reference: str, progress: Progress = SILENT) -> ImageInfo:
    """Pull the linux/amd64 image, even if the engine has one of that name."""
    action = f"pull {reference}"
    with progress.step(f"Pull {reference}"), _transferring(engine, action):
        if engine.name == "podman":
            registry, path = auth.resolve_repository_name(reference)
            # Podman would look a short name up in its own list of registries.
            query = {"reference": f"{registry}/{path}", "policy": "always", "OS": "linux", "Arch": "amd64"}
            events = _libpod_events(engine, "images/pull", reference, query)
        else:
            events = engine.api.pull(reference, platform="linux/amd64", stream=True, decode=True)
        _follow_events(events, action, progress)
    return engine.image(reference)


def push_image(engine: Engine, image_id: str, target: str, progress: Progress = SILENT) -> str | None:
    """Push to a REPOSITORY:TAG. Return the digest that the engine says it sent; Podman 4.3 does not say."""
    action = f"push {target}"
    repository, tag = parse_repository_tag(target)
    engine.image(image_id)  # The engine's own refusal would seem to be about the registry.
    with progress.step(f"Push to {repository}"), _transferring(engine, action):
        if engine.name == "podman":
            path = f"images/{quote(image_id.removeprefix('sha256:'))}/push"
            return _follow_events(
                _libpod_events(engine, path, target, {"destination": target, "quiet": "false"}), action, progress
            )
        # Docker pushes only an image that has the target's name. Removing an image's only name would delete it.
        names = tags_of(engine, image_id)
        name_image(engine, image_id, target)
        try:
            # With no credentials the SDK sends no X-Registry-Auth header, and Docker 28.3.3 then drops the push.
            registry, _ = auth.resolve_repository_name(repository)
            credentials = auth.load_config().resolve_authconfig(registry) or {}
            events = engine.api.push(repository, tag, stream=True, decode=True, auth_config=credentials)
            return _follow_events(events, action, progress)
        finally:
            if names and names < tags_of(engine, image_id):
                engine.remove_image(target)


def tags_of(engine: Engine, image_id: str) -> set[str]:
    """Return an image's tags. The containerd store may list NAME@DIGEST too, which goes with NAME's last tag."""
    with engine_call(f"inspect {image_id}"):
        return {name for name in engine.api.inspect_image(image_id).get("RepoTags") or () if "@" not in name}


def name_image(engine: Engine, image_id: str, name: str) -> None:
    """Give an image another name, as `docker tag` does."""
    with engine_call(f"name an image {name}"):
        engine.api.tag(image_id, *parse_repository_tag(name))


def _retry_if_unauthorized(transfer: Callable[[], _Result], progress: Progress) -> _Result:
    """Call `transfer` again if its token expired, as gigabytes can outlast one. The finished layers are kept."""
    try:
        return transfer()
    except HostError as error:
        if not _UNAUTHORIZED.search(error.message):
            raise
    progress.note("The registry denied the engine access, perhaps because its token expired. Logging in again.")
    return transfer()


@contextmanager
def _transferring(engine: Engine, action: str) -> Iterator[None]:
    try:
        with engine_call(action):
            # The SDK read the credentials when it connected, and a build since then may have outlasted them.
            engine.api.reload_config()
            yield
    except EngineRefusalError as error:
        raise HostError(error.message, _HINT) from error


def _libpod_events(engine: Engine, path: str, reference: str, query: Mapping[str, str]) -> Iterator[Any]:
    """Yield events from Podman's own API, since its Docker-compatible one cannot be told to trust loopback."""
    registry, _ = auth.resolve_repository_name(reference)
    auth_header = auth.get_config_header(engine.api, registry)
    reply = engine.api.post(
        f"{engine.api.base_url}/v4.0.0/libpod/{path}",
        params={**query, **({"tlsVerify": "false"} if is_loopback(registry) else {})},
        headers={"X-Registry-Auth": auth_header} if auth_header else {},
        stream=True,
    )
    with closing(reply):
        try:
            reply.raise_for_status()
        except HTTPError as error:
            create_api_error_from_http_exception(error)
        yield from json_stream(reply.iter_content(None))


def _follow_events(events: Iterable[_Event], action: str, progress: Progress) -> str | None:
    """Show a transfer's progress, and return the digest that it reports. A failure is an event in a 200 response."""
    digest = None
    with ExitStack() as cleanup:
        bars = _LayerProgressBars(progress, cleanup)
        for event in events:
            if failure := (event.get("errorDetail") or {}).get("message") or event.get("error"):
                raise HostError(f"The engine could not {action}: {redact(failure).strip()}", _HINT)
            text = (event.get("status") or event.get("stream") or "").strip()
            digest_match = _PUSHED_DIGEST.search(text)
            digest = event.get("manifestdigest") or (digest_match and digest_match[1]) or digest
            if text in ("Downloading", "Pushing"):
                bars.update(event.get("id", ""), event.get("progressDetail") or {})
            elif text and text != "Extracting":
                progress.detail(f"{event.get('id', '')} {text}".strip())
    return digest


class _LayerProgressBars:
    def __init__(self, progress: Progress, cleanup: ExitStack) -> None:
        self._progress = progress
        self._cleanup = cleanup
        self._bars: dict[str, Any] = {}

    def update(self, layer: str, detail: Mapping[str, int]) -> None:
        if layer not in self._bars:
            self._bars[layer] = self._cleanup.enter_context(self._progress.transfer(layer, detail.get("total")))
        self._bars[layer](detail.get("current", 0))
