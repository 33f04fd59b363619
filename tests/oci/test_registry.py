"""The protocol, against a server that behaves as hosted registries do."""

import json
import os

import pytest

from gpuenv.errors import HostError
from gpuenv.oci import (
    AccessDeniedError,
    BadContentError,
    Manifest,
    NotFoundError,
    Registry,
    RegistryUnreachableError,
    parse_reference,
    transport,
)
from gpuenv.oci.manifests import DOCKER_INDEX
from support.hosted_registry import hosted_registry, refusal
from support.registry import free_port, log_in, upload_image

CREDENTIALS = ("ada", "hunter2")


def client(server, **options):
    return Registry(parse_reference(f"{server.host}/lab"), **options)


@pytest.fixture
def server():
    with hosted_registry() as server:
        server.digest = upload_image(f"{server.host}/lab:1", b"layer", {"Cmd": ["x"]})
        server.calls.clear()
        yield server


def test_an_index_resolves_to_linux_amd64(server):
    registry = client(server)
    arm = upload_image(f"{server.host}/lab:arm", b"other", architecture="arm64")
    platforms = {arm: "arm64", server.digest: "amd64"}
    entries = [
        registry.manifest(digest).descriptor.as_json() | {"platform": {"os": "linux", "architecture": name}}
        for digest, name in platforms.items()
    ]
    registry.put_manifest(Manifest.of(DOCKER_INDEX, manifests=entries), "both")
    registry.put_manifest(Manifest.of(DOCKER_INDEX, manifests=entries[:1]), "arm-index")
    image = registry.image("both")
    assert (image.digest, image.content.cmd, len(image.layers)) == (server.digest, ("x",), 1)
    for tag in ("arm", "arm-index"):
        with pytest.raises(NotFoundError, match="linux/amd64"):
            registry.image(tag)


def test_a_missing_tag_is_told_from_a_missing_registry(server):
    with pytest.raises(NotFoundError, match="MANIFEST_UNKNOWN"):
        client(server).image("2")
    with pytest.raises(RegistryUnreachableError, match="Connection refused"):
        Registry(parse_reference(f"127.0.0.1:{free_port()}/lab"), quick=True).image("1")


def test_plain_http_is_for_loopback_only(server, monkeypatch):
    monkeypatch.setattr(transport, "is_loopback", lambda host: False)
    with pytest.raises(RegistryUnreachableError, match="does not speak TLS"):
        client(server).tags()
    assert not server.calls


def test_content_that_does_not_match_its_digest_is_refused(server):
    registry = client(server)
    layer = registry.image("1").layers[0].digest
    server.blobs[layer] = b"changed"
    media_type, raw = server.manifests["lab", server.digest]
    server.manifests["lab", server.digest] = media_type, raw + b" "
    for read in (registry.blob, lambda digest: list(registry.stream_blob(digest))):
        with pytest.raises(BadContentError, match="does not match its digest"):
            read(layer)
    with pytest.raises(BadContentError, match="does not match its digest"):
        registry.manifest(server.digest)


@pytest.mark.parametrize("body", [b"", b"<html>", b"[]", b'{"layers": 1}', b"[" * 100_000, b" " * (5 << 20)], ids=len)
def test_a_malformed_or_huge_manifest_is_refused(server, body):
    server.intercept = lambda call: (200, {}, body)
    with pytest.raises(BadContentError):
        client(server).image("1")


def test_a_download_that_always_breaks_off_is_an_error(server, pauses):
    server.intercept = lambda call: (200, {"Content-Length": 100, "Connection": "close"}, b"half")
    with pytest.raises(HostError, match="broke off"):
        list(client(server).stream_blob(server.digest))


def test_lists_are_followed_to_their_last_page_and_may_be_null(server):
    registry = client(server)
    for tag in "edcb":
        registry.put_manifest(registry.manifest("1"), tag)
    server.page_size = 2
    assert registry.tags() == ["1", "b", "c", "d", "e"]
    assert Registry(parse_reference(f"{server.host}/empty")).tags() == []


@pytest.mark.parametrize("retry_after", ["7", "Sat, 01 Jan 2000 00:00:07 GMT"])
def test_429_is_waited_out(server, pauses, retry_after):
    replies = iter([refusal(429, Retry_After=retry_after, Date="Sat, 01 Jan 2000 00:00:00 GMT"), refusal(503)])
    server.intercept = lambda call: next(replies, None)
    assert client(server).tags() == ["1"]
    assert (len(pauses), pauses[0]) == (2, 7)


def test_a_long_wait_is_reported_instead(server, pauses):
    server.intercept = lambda call: refusal(429, "TOOMANYREQUESTS", Retry_After="21600")
    with pytest.raises(HostError, match=r"limits the rate.*21600"):
        client(server).tags()
    assert not pauses


@pytest.mark.parametrize(("quick", "tries"), [(False, 4), (True, 1)])
def test_retries_are_limited(server, pauses, quick, tries):
    server.intercept = lambda call: refusal(502)
    with pytest.raises(HostError, match="HTTP 502"):
        client(server, quick=quick).tags()
    assert len(server.calls) == tries


def test_a_token_is_reused_widened_for_a_push_and_renewed(server, docker_config):
    server.credentials = CREDENTIALS
    log_in(docker_config, server.host, *CREDENTIALS)
    registry = client(server)
    manifest = registry.image("1").manifest
    registry.put_manifest(manifest, "2")
    assert list(server.tokens.values()) == ["repository:lab:pull", "repository:lab:pull,push"]
    server.tokens.clear()
    assert registry.tags() == ["1", "2"]


@pytest.mark.parametrize("user", ["ada", "<token>"])
def test_a_credential_helper_gives_a_password_or_an_identity_token(server, docker_config, monkeypatch, user):
    server.credentials = CREDENTIALS
    helper = docker_config / "docker-credential-test"
    helper.write_text(f"#!/bin/sh\necho '{json.dumps({'Username': user, 'Secret': CREDENTIALS[1]})}'\n")
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(docker_config), prepend=os.pathsep)
    (docker_config / "config.json").write_text(json.dumps({"credHelpers": {server.host: "test"}}))
    assert client(server).tags() == ["1"]
    assert [call.method for call in server.calls if call.path == "/token"] == ["GET" if user == "ada" else "POST"]


def test_podmans_credentials_are_used_too(server, tmp_path, monkeypatch):
    server.credentials = CREDENTIALS
    log_in(tmp_path / "podman", server.host, *CREDENTIALS)
    monkeypatch.setenv("REGISTRY_AUTH_FILE", str(tmp_path / "podman" / "config.json"))
    assert client(server).tags() == ["1"]


def test_a_denial_says_whether_there_were_credentials_and_does_not_repeat_them(server, docker_config):
    server.credentials = CREDENTIALS
    log_in(docker_config, "another.example.org", *CREDENTIALS)
    with pytest.raises(AccessDeniedError, match="without credentials"):
        client(server).tags()
    assert not any("Authorization" in call.headers for call in server.calls)
    log_in(docker_config, server.host, "ada", "mistyped")
    with pytest.raises(AccessDeniedError, match="with the stored credentials") as denial:
        client(server).tags()
    assert "mistyped" not in denial.value.message + denial.value.hint


def test_credentials_do_not_follow_a_redirect_a_link_or_an_upload_to_another_host(server, docker_config):
    log_in(docker_config, server.host, *CREDENTIALS)
    server.credentials = CREDENTIALS
    registry = client(server)
    layer = registry.image("1").layers[0].digest
    with hosted_registry(blobs=server.blobs) as storage:
        elsewhere = f"http://{storage.host}/v2/lab"
        replies = {
            f"/v2/lab/blobs/{layer}": (307, {"Location": f"{elsewhere}/blobs/{layer}"}, b""),
            "/v2/lab/tags/list": (200, {"Link": f'<{elsewhere}/tags/list>; rel="next"'}, b"{}"),
            "/v2/lab/blobs/uploads/": (202, {"Location": f"{elsewhere}/blobs/uploads/1?state=kept"}, b""),
        }
        server.intercept = lambda call: replies.get(call.path)
        registry.blob(layer)
        registry.tags()
        registry.put_blob(b"new", "text/plain")
        storage.credentials = CREDENTIALS
        with pytest.raises(AccessDeniedError):
            registry.blob(layer)
    assert len(storage.calls) == 4
    assert not any("Authorization" in call.headers for call in storage.calls)
