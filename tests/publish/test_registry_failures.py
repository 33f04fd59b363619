"""A registry that fails half-way, or lets a token expire, under real engines."""

import secrets
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from docker.errors import NotFound

from gpuenv.certify import keep_certificate
from gpuenv.engine.store import uses_containerd
from gpuenv.oci import Registry, parse_reference
from gpuenv.publish import publish, publish_candidate, verify
from support.hosted_registry import hosted_registry, refusal
from support.images import built_image, tar_of
from support.published import certificate_for
from support.registry import log_in


def writes_a_manifest(call, *, with_subject):
    return call.method == "PUT" and "/manifests/" in call.path and (b'"subject"' in call.body) == with_subject


STAGES = {
    "layer": lambda call: call.uploads_a_layer,
    "manifest": lambda call: writes_a_manifest(call, with_subject=False) and "/candidate-" in call.path,
    "attestation's file": lambda call: call.method == "PUT" and b"dsseEnvelope" in call.body,
    "attestation": lambda call: writes_a_manifest(call, with_subject=True) and b"test-result" in call.body,
    "tag": lambda call: call.method == "PUT" and call.path.endswith("/stable"),
}


@pytest.fixture
def image(each_engine, tmp_path, monkeypatch):
    """Certified on this host, and known to no registry."""
    monkeypatch.setenv("GPUENV_ENGINE", each_engine.name)
    (tmp_path / "image").mkdir()
    (tmp_path / "image/root.tar").write_bytes(tar_of({"unique": secrets.token_hex()}))
    with built_image(each_engine, tmp_path / "image", 'FROM scratch\nADD root.tar /\nCMD ["/unique"]\n') as tag:
        info = each_engine.image(tag)
        keep_certificate(certificate_for(info.content))
        yield tag
        with suppress(NotFound):
            each_engine.api.remove_image(info.id, force=True)


def release_tags(repository, key):
    """Each has been verified."""
    with Registry(parse_reference(repository)) as registry:
        tags = [tag for tag in registry.tags() if not tag.startswith(("candidate-", "sha256-"))]
    assert all(verify(f"{repository}:{tag}", [key.public]).verified for tag in tags)
    return tags


def leftovers(engine, image):
    """The image's other names, and its containers."""
    info = engine.api.inspect_image(image)
    containers = [
        container for container in engine.api.containers(all=True) if container["ImageID"].endswith(info["Id"][-64:])
    ]
    return [name for name in info["RepoTags"] if name != image] + containers


def test_a_registry_that_fails_at_each_stage_in_turn(each_engine, image, gpuenv, ours, pauses):
    with hosted_registry() as server:
        repository = f"{server.host}/lab"
        command = ("publish", image, f"{repository}:stable", "--key", ours.private)
        # Only the first two go through the engine, and Podman is slow to start.
        for stage, is_there in list(STAGES.items())[: 2 if each_engine.name == "podman" else None]:
            # Docker would try a layer again for a minute after any other answer.
            answer = refusal(403, "DENIED", "over quota") if stage == "layer" else refusal(503, "UNKNOWN", "disk fault")
            server.intercept = lambda call, is_there=is_there, answer=answer: is_there(call) and answer
            status, printed = gpuenv(*command)
            assert status == 3, printed
            # The containerd store passes on only the status.
            causes = ("over quota", "403 Forbidden", "disk fault", "503 Service")
            assert any(cause in " ".join(printed.split()) for cause in causes), printed
            assert len(release_tags(repository, ours.key)) == (stage == "tag")
            assert not leftovers(each_engine, image)
        server.intercept = None
        assert gpuenv(*command)[0] == 0
        assert "stable" in release_tags(repository, ours.key)
        assert len(verify(f"{repository}:stable", [ours.key.public]).certificates) == 1


def test_a_publish_that_is_killed_in_mid_push(each_engine, image, gpuenv, ours):
    reached, killed = threading.Event(), threading.Event()

    def hold_the_layer(call):
        if call.uploads_a_layer and not killed.is_set():
            reached.set()
            killed.wait(120)

    with hosted_registry(intercept=hold_the_layer) as server:
        command = ["publish", image, f"{server.host}/lab:stable", "--key", str(ours.private)]
        with subprocess.Popen([sys.executable, "-m", "gpuenv", *command]) as process:
            try:
                assert reached.wait(120)
            finally:
                process.kill()
        killed.set()
        assert not release_tags(f"{server.host}/lab", ours.key)
        assert gpuenv(*command)[0] == 0
        assert "stable" in release_tags(f"{server.host}/lab", ours.key)
    assert not leftovers(each_engine, image)


def test_a_token_that_expires_under_the_engine(each_engine, image, gpuenv, ours, docker_config):
    expiries, containerd = [], uses_containerd(each_engine.api.info())

    def expire(call):
        if expiries and expiries[0](call) and not call.headers["User-Agent"].startswith("gpuenv"):
            expiries.pop(0)
            server.tokens.clear()

    def reads_a_blob(call):
        return call.method == "GET" and "/blobs/" in call.path

    with hosted_registry(credentials=("ada", "hunter2"), intercept=expire) as server:
        log_in(docker_config, server.host, *server.credentials)
        repository, content = f"{server.host}/lab", each_engine.image(image).content
        pushing = ("publish", image, f"{repository}:stable", "--key", ours.private)
        expiries[:] = [STAGES["layer"]] * 2
        if containerd:  # It fetches a new token by itself.
            assert (gpuenv(*pushing)[0], expiries) == (0, [])
        else:
            status, printed = gpuenv(*pushing)
            assert (status, "unauthorized" in printed.lower(), release_tags(repository, ours.key)) == (3, True, [])
            assert not leftovers(each_engine, image)
            expiries[:] = [STAGES["manifest"]]
            status, printed = gpuenv(*pushing)
            assert (status, "Logging in again" in printed, expiries) == (0, True, [])

        each_engine.api.remove_image(each_engine.image(image).id, force=True)
        # The containerd store may still have the blobs, and then asks only for the manifest.
        expiries[:] = [lambda call: "/manifests/" in call.path] if containerd else [reads_a_blob]
        status, pulled = gpuenv("pull", f"{repository}:stable", "--key", ours.public, "--json")
        assert (status, expiries, each_engine.image(pulled["image"]).content) == (0, [], content)


def test_a_registry_whose_tags_are_immutable_and_whose_lists_lag(each_engine, image, ours, pauses):
    def lag(call):
        return "/referrers/" in call.path and not any(pauses) and (200, {}, b'{"manifests": null}')

    with hosted_registry(immutable_tags=True, intercept=lag) as server:
        repository = f"{server.host}/lab"
        first, again = (publish_candidate(each_engine, image, repository) for _ in range(2))
        assert first == again
        assert publish(each_engine, image, repository, ours.key).certified_for == ("7.5",)
        on_another = certificate_for(each_engine.image(image).content, "9.0")
        assert publish(each_engine, image, repository, ours.key, certificates=[on_another]).certificates_added == 1
