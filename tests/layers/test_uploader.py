"""Uploading layers to Debian's registry, and to a stand-in that fails in chosen ways."""

import random
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from gpuenv.errors import HostError
from gpuenv.layers.model import BuiltImage
from gpuenv.layers.uploader import Uploader
from gpuenv.layers.writer import header_of, writing_layer
from gpuenv.oci import AccessDeniedError, NotFoundError, Registry, parse_reference
from gpuenv.progress import SILENT
from gpuenv.publish.upload import tag_candidate
from support.commands import eventually
from support.hosted_registry import hosted_registry, pauses, refusal  # noqa: F401
from support.registry import docker_config, log_in, running_registry  # noqa: F401

pytestmark = pytest.mark.usefixtures("pauses")
MEGABYTE = 1 << 20


@pytest.fixture
def image():
    layers = []
    for seed in range(2):
        with writing_layer(threading.Event()) as writer:
            writer.add(header_of("noise", size=8 * MEGABYTE), [random.Random(seed).randbytes(8 * MEGABYTE)])
            layers.append(writer.finish("Noise"))
    return BuiltImage(layers=tuple(layers), settings={})


def push(image, repository):
    with Registry(parse_reference(repository)) as registry, Uploader(registry, SILENT) as uploader:
        remote = tag_candidate(registry, image, uploader)
        assert [b"".join(registry.stream_blob(layer.digest)) for layer in remote.layers] == [
            b"".join(layer.compressed()) for layer in image.layers
        ]


@contextmanager
def counting_proxy(host, cut_after=None):
    """Counts what clients send. The first connection to send `cut_after` bytes is cut there."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(tuple(host.split(":"))) as upstream, suppress(OSError):
                threading.Thread(target=self.reply, args=(upstream,), daemon=True).start()
                sent = 0
                while data := self.request.recv(1 << 16):
                    upstream.sendall(data)
                    server.sent.append(len(data))
                    if server.cut_after and (sent := sent + len(data)) > server.cut_after:
                        server.cut_after = None
                        break
                upstream.shutdown(socket.SHUT_RDWR)

        def reply(self, upstream):
            with suppress(OSError):
                while data := upstream.recv(1 << 16):
                    self.request.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.sent, server.cut_after, server.daemon_threads = [], cut_after, True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}", server.sent
        server.shutdown()


def test_what_a_registry_has_in_this_or_another_repository_is_not_sent(image, tmp_path):
    with running_registry(tmp_path) as registry, counting_proxy(registry) as (host, sent):
        for repository in ("first", "first", "lab/second"):
            push(image, f"{host}/{repository}")
            assert sum(sent) // MEGABYTE == 16


def test_a_repository_that_has_lost_the_layers_is_no_obstacle(image, tmp_path):
    with hosted_registry() as server:
        push(image, f"{server.host}/first")
        server.blobs.clear()
        push(image, f"{server.host}/second")
        assert [call.query["from"] for call in server.calls if "mount" in call.query] == ["first"] * 2


def test_a_connection_that_is_cut_costs_at_most_that_layer(image, tmp_path):
    with running_registry(tmp_path) as registry, counting_proxy(registry, cut_after=6 * MEGABYTE) as (host, sent):
        push(image, f"{host}/lab")
    assert 16 <= sum(sent) // MEGABYTE <= 22


def test_an_upload_goes_on_from_what_the_registry_has_kept(image):
    def keep_a_part(call):
        if call.method == "PATCH" and "Content-Range" not in call.headers:
            server._uploads[call.path.rpartition("/")[2]] = call.body[: 5 * MEGABYTE]
            return refusal(502)
        return None

    with hosted_registry(intercept=keep_a_part) as server:
        push(image, f"{server.host}/lab")
    assert sorted(len(call.body) // MEGABYTE for call in server.calls if call.method == "PATCH") == [3, 3, 8, 8]


def test_an_upload_is_retried_for_as_long_as_it_advances_and_waits_when_asked_to(image, pauses):  # noqa: F811
    tries = count()

    def keep_a_little(call):
        if call.method != "PATCH" or len(call.body) < 2 * MEGABYTE:
            return None
        if next(tries) == 2:
            return refusal(429, Retry_After="42")
        upload = call.path.rpartition("/")[2]
        server._uploads[upload] = server._uploads.get(upload, b"") + call.body[:MEGABYTE]
        return refusal(502)

    with hosted_registry(intercept=keep_a_little) as server:
        push(BuiltImage(layers=image.layers[:1], settings={}), f"{server.host}/lab")
    sent = [len(call.body) // MEGABYTE for call in server.calls if call.method == "PATCH"]
    assert (sent, max(pauses)) == ([8, 7, 6, 6, 5, 4, 3, 2, 1], 42)


def test_a_layer_that_is_too_large_for_the_registry_is_sent_once(image):
    with hosted_registry(intercept=lambda call: call.method == "PATCH" and refusal(413)) as server:
        with pytest.raises(HostError, match="HTTP 413"):
            push(BuiltImage(layers=image.layers[:1], settings={}), f"{server.host}/lab")
        assert [call.method for call in server.calls].count("PATCH") == 1


def test_an_interruption_does_not_wait_for_a_registry_that_has_stalled(image):
    stalled, released = threading.Event(), threading.Event()

    def stall(call):
        if call.method == "PATCH":
            stalled.set()
            released.wait(30)
            stalled.clear()

    with hosted_registry(intercept=stall) as server, Registry(parse_reference(f"{server.host}/lab")) as registry:
        with Uploader(registry, SILENT) as uploader:
            uploader.start(image.layers[0])
            stalled.wait(30)
        assert stalled.is_set()
        released.set()


def test_a_registry_that_keeps_failing_gets_no_manifest_and_a_rerun_sends_only_the_rest(image):
    failing, finished = image.layers[1].digest, image.layers[0].digest

    def fail_once_the_other_is_stored(call):
        if call.query.get("digest") != failing:
            return None
        # A failure stops the uploads that are still under way.
        eventually(lambda: finished in server.blobs, "the other layer", 60)
        return refusal(500)

    with hosted_registry(intercept=fail_once_the_other_is_stored) as server:
        with pytest.raises(HostError, match="HTTP 500"):
            push(image, f"{server.host}/lab")
        assert (list(server.blobs), server.manifests) == ([finished], {})
        server.intercept, server.calls = None, []
        push(image, f"{server.host}/lab")
        assert [len(call.body) for call in server.calls if call.method == "PATCH"] == [image.layers[1].size]


def test_a_token_that_expires_during_the_upload_is_renewed(image, docker_config):  # noqa: F811
    def expire_once(call):
        if call.method == "PATCH":
            server.intercept = None
            server.tokens.clear()

    with hosted_registry(credentials=("me", "secret"), intercept=expire_once) as server:
        with pytest.raises(AccessDeniedError):
            push(image, f"{server.host}/lab")
        log_in(docker_config, server.host, "me", "secret")
        push(image, f"{server.host}/lab")
        assert server.intercept is None


def test_a_layer_that_changed_on_disk_is_refused_by_the_registry(image, tmp_path):
    path = image.layers[0].pieces_path
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with running_registry(tmp_path) as host:
        with pytest.raises(HostError, match="DIGEST_INVALID"):
            push(image, f"{host}/lab")
        with Registry(parse_reference(f"{host}/lab")) as registry, pytest.raises(NotFoundError):
            registry.manifest(image.manifest.digest)


def test_a_layer_that_is_gone_from_the_cache_is_not_blamed_on_the_registry(image, pauses):  # noqa: F811
    image.layers[0].pieces_path.unlink()
    with hosted_registry() as server, pytest.raises(HostError, match=r"^Cannot read a layer from the cache"):
        push(image, f"{server.host}/lab")
    assert (server.manifests, pauses) == ({}, [])
