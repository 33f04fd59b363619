"""What hosted registries do that the specification leaves open, or forbids."""

import base64
import json
import os
import secrets
from contextlib import nullcontext

import pytest

from gpuenv.errors import HostError
from gpuenv.net.tls import registry_ca_bundle
from gpuenv.oci import AccessDeniedError, NotFoundError, Referrers, Registry, parse_reference
from gpuenv.oci.credentials import find_credentials
from gpuenv.oci.tokens import bearer_challenge
from support.hosted_registry import hosted_registry, refusal
from support.registry import log_in, upload_image


@pytest.fixture
def server():
    with hosted_registry() as server:
        server.digest = upload_image(f"{server.host}/lab:1", b"layer")
        server.calls.clear()
        yield server


@pytest.fixture
def registry(server):
    with Registry(parse_reference(f"{server.host}/lab")) as registry:
        yield registry


@pytest.fixture
def credential_helper(server, docker_config, monkeypatch):
    """A credential helper. Call it with the password that it gives from then on."""
    program = docker_config / "docker-credential-test"
    monkeypatch.setenv("PATH", str(docker_config), prepend=os.pathsep)
    (docker_config / "config.json").write_text(json.dumps({"credHelpers": {server.host: "test"}}))

    def set_password(password):
        program.write_text(f"#!/bin/sh\necho '{json.dumps({'Username': 'ada', 'Secret': password})}'\n")
        program.chmod(0o755)

    return set_password


def encoded(password):
    return base64.b64encode(f"ada:{password}".encode()).decode()


def test_an_expired_password_is_asked_of_the_credential_helper_again(server, registry, credential_helper):
    for password in ("first", "an hour later"):
        credential_helper(password)
        server.credentials = ("ada", password)
        server.tokens.clear()
        assert registry.tags() == ["1"]


def test_an_expired_password_is_renewed_after_a_403_too(server, registry, credential_helper):
    def check(call):
        if "Authorization" not in call.headers:
            return refusal(401, WWW_Authenticate='Basic realm="hosted"')
        return call.headers["Authorization"] != f"Basic {encoded(valid)}" and refusal(403, "DENIED", "It has expired.")

    server.intercept = check
    for valid in ("first", "twelve hours later"):
        credential_helper(valid)
        assert registry.tags() == ["1"]
    valid = "revoked"
    server.calls.clear()
    with pytest.raises(AccessDeniedError, match=r"with the stored credentials.*It has expired"):
        registry.tags()
    # Repeating a refused password can lock an account.
    assert sum("Authorization" in call.headers for call in server.calls) == 1


def test_a_registry_that_challenges_only_at_its_root(server, registry, docker_config):
    server.credentials = ("ada", "hunter2")
    log_in(docker_config, server.host, *server.credentials)
    server.intercept = lambda call: "/lab/" in call.path and "Authorization" not in call.headers and refusal(403)
    assert registry.tags() == ["1"]


def test_a_new_token_that_expires_during_a_rate_limits_wait(server, registry, docker_config, pauses):
    server.credentials = ("ada", "hunter2")
    log_in(docker_config, server.host, *server.credentials)

    def limit_once(call):
        if server.tokens and not pauses:
            server.tokens.clear()
            return refusal(429, Retry_After="60")
        return None

    server.intercept = limit_once
    assert (registry.tags(), pauses) == (["1"], [60])


def test_a_token_renewed_by_a_read_still_allows_the_push_that_is_under_way(server, registry, docker_config):
    server.credentials = ("ada", "hunter2")
    log_in(docker_config, server.host, *server.credentials)
    registry.require_push_access()
    server.tokens.clear()
    challenge = f'Bearer realm="http://{server.host}/token",scope="repository:lab:pull"'
    server.intercept = lambda call: (
        not (server.tokens or call.path == "/token") and (refusal(401, WWW_Authenticate=challenge))
    )
    registry.tags()
    assert list(server.tokens.values()) == ["repository:lab:pull,push"]


@pytest.mark.parametrize(
    "header",
    [
        'Bearer realm="https://a/t",scope="repository:x:pull,push"',
        'Basic realm="Our registry", bearer Realm="https://a/t", scope="repository:x:pull,push"',
        'Bearer scope="repository:x:pull,push", realm=https://a/t, Basic realm="Our registry"',
    ],
)
def test_the_bearer_challenge_is_found_among_others(header):
    assert bearer_challenge(header) == {"realm": "https://a/t", "scope": "repository:x:pull,push"}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"errors": [{"code": "DENIED", "message": None, "detail": "over quota"}]}, ", DENIED: over quota"),
        ({"errors": [{"code": "DENIED", "message": "no", "detail": {}}]}, ", DENIED: no"),
        ({"details": "incorrect username\nor password"}, ", incorrect username or password"),
        ({"error": "invalid_grant", "error_description": "expired"}, ", invalid_grant: expired"),
        ({"errors": []}, ""),
        ({"errors": [None]}, ""),
        ({"errors": "no"}, ""),
    ],
)
def test_the_reason_is_found_in_each_shape_of_error(server, registry, body, reason):
    server.intercept = lambda call: (400 if "error" in body else 401, {}, json.dumps(body).encode())
    with pytest.raises(AccessDeniedError, match=rf"\(HTTP 40\d{reason}\)"):
        registry.tags()


def test_a_repository_that_must_be_created_first(server, registry):
    server.intercept = lambda call: refusal(404, "NAME_UNKNOWN")
    with pytest.raises(NotFoundError) as raised:
        registry.require_push_access()
    assert "created first" in raised.value.hint


def test_an_immutable_tag_may_be_written_again_but_not_moved(server, registry):
    other = registry.manifest(upload_image(f"{server.host}/lab:2", b"other"))
    server.immutable_tags = True
    registry.put_manifest(registry.manifest("1"), "1")
    with pytest.raises(HostError, match=r"the tag 1 .*immutable") as raised:
        registry.put_manifest(other, "1")
    assert "Choose another tag" in raised.value.hint


@pytest.mark.parametrize("arrived", [True, False])
def test_an_upload_that_a_failed_try_used_up(server, registry, pauses, arrived):
    replies = [refusal(502), refusal(404, "BLOB_UPLOAD_UNKNOWN")]

    def spoil(call):
        if call.method == "PUT" and replies:
            server.blobs.update({call.query["digest"]: call.body} if arrived else {})
            return replies.pop(0)
        return None

    server.intercept = spoil
    assert registry.blob(registry.put_blob(b"text", "text/plain").digest) == b"text"


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_layer_that_breaks_off_is_resumed(server, registry, pauses, knows_ranges):
    content, starts = secrets.token_bytes(3 << 20), []
    digest = registry.put_blob(content, "application/octet-stream").digest

    def cut_twice(call):
        starts.append(int(call.headers.get("Range", "bytes=0-")[6:-1]))
        rest = content[starts[-1] :] if knows_ranges else content
        sent = rest[: 600_000 * len(starts)] if len(starts) < 3 else rest
        return 206 if rest != content else 200, {"Content-Length": len(rest), "Connection": "close"}, sent

    server.intercept = cut_twice
    assert b"".join(registry.stream_blob(digest)) == content
    assert 0 == starts[0] < starts[1] < starts[2]


def test_a_layer_that_gets_further_each_time_outlasts_the_retries(server, registry, pauses):
    content = secrets.token_bytes(4 << 20)
    digest = registry.put_blob(content, "application/octet-stream").digest

    def always_cut(call):
        rest = content[int(call.headers.get("Range", "bytes=0-")[6:-1]) :]
        return 206 if rest != content else 200, {"Content-Length": len(rest), "Connection": "close"}, rest[: 1 << 19]

    server.intercept = always_cut
    assert b"".join(registry.stream_blob(digest)) == content
    assert len(pauses) == 7


def test_a_layer_that_always_restarts_and_breaks_off_is_given_up(server, registry, pauses):
    server.intercept = lambda call: (200, {"Content-Length": 4 << 20, "Connection": "close"}, bytes(1 << 20))
    with pytest.raises(HostError, match="broke off"):
        list(registry.stream_blob(server.digest))
    assert len(pauses) == 3


def test_a_document_that_breaks_off_is_read_again(server, registry, pauses):
    replies = iter([(200, {"Content-Length": 100, "Connection": "close"}, b"{")])
    server.intercept = lambda call: next(replies, None)
    assert (registry.manifest("1").digest, len(pauses)) == (server.digest, 1)


@pytest.mark.parametrize("answer", [refusal(404), refusal(501), (200, {"Content-Type": "text/html"}, b"<html>")])
def test_a_registry_that_claims_to_list_an_artifact_and_has_no_api(server, registry, answer):
    server.intercept = lambda call: "/referrers/" in call.path and answer
    artifact = Referrers(registry).artifact(registry.manifest("1"), "text/plain", b"text")
    Referrers(registry).attach(server.digest, [artifact])
    assert [entry.digest for entry in Referrers(registry).of(server.digest)] == [artifact.digest]
    assert sum(tag.startswith("sha256-") for tag in registry.tags()) == 2


def test_podmans_persistent_file_is_read_and_its_longest_match_wins(tmp_path, monkeypatch):
    monkeypatch.delenv("REGISTRY_AUTH_FILE")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    keys = ["a.example/other", "a.example/lab", "a.example/lab/gpu", "b.example/other", "b.example"]
    (tmp_path / "containers").mkdir()
    (tmp_path / "containers/auth.json").write_text(json.dumps({"auths": {key: {"auth": encoded(key)} for key in keys}}))
    assert find_credentials("a.example", "lab/gpu").password == "a.example/lab/gpu"
    assert find_credentials("a.example", "lab/cpu").password == "a.example/lab"
    assert find_credentials("b.example", "lab").password == "b.example"
    assert find_credentials("a.example", "laboratory") is None


def test_a_ca_file_may_have_any_name_that_the_engines_accept(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / ".config/containers/certs.d/a.example:5000/company.crt"
    path.parent.mkdir(parents=True)
    path.touch()
    assert registry_ca_bundle("a.example:5000") == str(path)


@pytest.mark.parametrize(("redirect", "then"), [(303, 404), (303, 429), (307, 404)])
def test_a_registry_that_sends_the_referrers_request_to_its_web_site(server, registry, pauses, redirect, then):
    with hosted_registry(intercept=lambda call: refusal(then, Retry_After="60")) as site:
        elsewhere = redirect, {"Location": f"http://{site.host}/packages"}, b'<a href="/packages">See Other</a>'
        server.intercept = lambda call: "/referrers/" in call.path and elsewhere
        artifact = Referrers(registry).artifact(registry.manifest("1"), "text/plain", b"text")
        Referrers(registry).attach(server.digest, [artifact])
        assert [entry.digest for entry in Referrers(registry).of(server.digest)] == [artifact.digest]
    assert not pauses


def test_a_blob_is_followed_through_a_303(server, registry):
    blob = registry.put_blob(b"text", "text/plain")
    with hosted_registry(intercept=lambda call: (200, {}, b"text")) as storage:
        server.intercept = lambda call: (303, {"Location": f"http://{storage.host}/file"}, b"")
        assert registry.blob(blob.digest) == b"text"


@pytest.mark.parametrize(("code", "tries"), [("DIGEST_INVALID", 2), ("MANIFEST_INVALID", 1)])
def test_a_manifest_is_sent_again_while_another_client_rewrites_its_blob(server, registry, pauses, code, tries):
    manifest, refusals = registry.manifest("1"), [refusal(400, code)]
    server.intercept = lambda call: call.method == "PUT" and refusals and refusals.pop()
    with nullcontext() if tries > 1 else pytest.raises(HostError, match=code):
        registry.put_manifest(manifest, "2")
    assert [call.method for call in server.calls].count("PUT") == tries
