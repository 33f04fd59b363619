"""Pushing and pulling through real engines, to a real registry that has no TLS."""

import base64
import secrets

import pytest

from gpuenv.engine.push_pull import pull_image, push_image, push_with_retry
from gpuenv.errors import HostError
from gpuenv.oci import Registry, parse_reference
from gpuenv.progress import SILENT
from support.hosted_registry import pauses  # noqa: F401
from support.images import tar_of
from support.registry import (
    docker_config,  # noqa: F401
    running_registry,
    upload_image,
)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("registry")) as host:
        yield host


def test_an_image_keeps_its_content_through_a_pull_and_a_push(each_engine, host):
    name = f"{host}/{each_engine.name}"
    digest = upload_image(f"{name}/from:1", tar_of({"unique": secrets.token_hex()}), {"Cmd": ["/unique"]})
    pulled = pull_image(each_engine, f"{name}/from@{digest}")
    try:
        reported_digest = push_image(each_engine, pulled.id, f"{name}/to:2")
    finally:
        each_engine.api.remove_image(pulled.id, force=True)
    pushed = Registry(parse_reference(f"{name}/to")).image("2")
    assert pushed.content == pulled.content == Registry(parse_reference(f"{name}/from")).image("1").content
    assert reported_digest == pushed.digest or (reported_digest is None and each_engine.name == "podman")


def test_a_failed_pull_is_an_error(each_engine, host):
    with pytest.raises(HostError, match=r"could not pull .*(unknown|not details|not found)"):
        pull_image(each_engine, f"{host}/absent:1")


@pytest.mark.parametrize("each_engine", ["docker"], indirect=True)
def test_a_push_with_no_credentials_still_sends_their_header(each_engine, host, monkeypatch):
    """Docker 28.3.3 drops a push without it."""
    name, headers = f"{host}/header", []

    def record(reply, **_):
        if "/push" in reply.url:
            headers.append(reply.request.headers.get("X-Registry-Auth"))

    monkeypatch.setitem(each_engine.api.hooks, "response", [record])
    upload_image(f"{name}:1", tar_of({"unique": secrets.token_hex()}))
    pulled = pull_image(each_engine, f"{name}:1")
    try:
        push_image(each_engine, pulled.id, f"{name}:2")
    finally:
        each_engine.api.remove_image(pulled.id, force=True)
    assert headers == [base64.b64encode(b"{}")]


@pytest.mark.parametrize("each_engine", ["docker"], indirect=True)
def test_an_image_that_was_pulled_by_digest_outlasts_pushes_to_its_repository(each_engine, host, monkeypatch):
    name, inspect = f"{host}/by-digest", each_engine.api.inspect_image
    reference = f"{name}@{upload_image(f'{name}:1', tar_of({'unique': secrets.token_hex()}))}"

    def as_newer_dockers_do(image):
        details = inspect(image)
        return details | {"RepoTags": list({*details["RepoTags"], reference})}

    monkeypatch.setattr(each_engine.api, "inspect_image", as_newer_dockers_do)
    pulled = pull_image(each_engine, reference)
    try:
        for _ in range(2):
            push_with_retry(each_engine, pulled.id, f"{name}:candidate", SILENT)
            assert each_engine.image(reference).id == pulled.id
    finally:
        each_engine.api.remove_image(pulled.id, force=True)
