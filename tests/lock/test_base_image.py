"""Whether the base that is locked is the registry's or the engine's own."""

import secrets
import socket
import threading
from dataclasses import replace

import pytest

from gpuenv.engine.push_pull import name_image, pull_image
from gpuenv.lock import LocalBase, RegistryBase
from gpuenv.lock.base_image import find_base
from gpuenv.lock.context import Context
from gpuenv.oci import RegistryUnreachableError
from gpuenv.oci.http import QUICK_TIMEOUTS
from support.hosted_registry import hosted_registry, refusal
from support.images import small_image, tar_of
from support.registry import upload_image


@pytest.fixture
def server():
    with hosted_registry() as server:
        server.name = f"{server.host}/base:1"
        server.base = publish(server.name)
        yield server


def publish(name):
    return RegistryBase(image=name, digest=upload_image(name, tar_of({"unique": secrets.token_hex()})))


def test_a_base_that_was_rebuilt_here_wins_over_the_registrys(each_engine, server, tmp_path):
    with small_image(each_engine, tmp_path, {"unique": secrets.token_hex()}) as tag:
        name_image(each_engine, tag, server.name)
        try:
            local = LocalBase(image=server.name, digest=each_engine.image(tag).content.digest)
            assert find_base(server.name, Context.of(engine=each_engine)) == local
        finally:
            each_engine.remove_image(server.name)


def test_a_base_that_was_pulled_is_the_registrys_even_after_a_server_error_or_a_newer_push(each_engine, server):
    pulled = pull_image(each_engine, server.name)
    try:
        faults = iter([refusal(503)])
        server.intercept = lambda call: next(faults, None)
        assert find_base(server.name, Context.of(engine=each_engine)) == server.base
        newer = publish(server.name)
        assert find_base(server.name, Context.of(engine=each_engine)) == newer
    finally:
        each_engine.api.remove_image(pulled.id, force=True)


def test_a_registry_that_is_slow_once_is_asked_again(server, monkeypatch):
    monkeypatch.setattr("gpuenv.oci.registry.QUICK_TIMEOUTS", replace(QUICK_TIMEOUTS, read_seconds=0.2))
    asked_again = threading.Event()
    replies = iter([lambda: asked_again.wait(60) and None, asked_again.set])
    server.intercept = lambda call: next(replies, lambda: None)()
    assert find_base(server.name, Context.of()) == server.base
    assert asked_again.is_set()


@pytest.mark.parametrize(
    ("failure", "tries"),
    [
        (TimeoutError("timed out"), 2),
        (socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution"), 2),
        (socket.gaierror(socket.EAI_NONAME, "Name or service not known"), 1),
        (ConnectionRefusedError(), 1),
    ],
)
def test_only_a_timeout_or_a_temporary_dns_failure_gets_a_second_and_longer_try(monkeypatch, failure, tries):
    limits = []

    def connect(address, timeout, **_):
        limits.append(timeout)
        raise failure

    monkeypatch.setattr("urllib3.util.connection.create_connection", connect)
    with pytest.raises(RegistryUnreachableError):
        find_base("127.0.0.1:1/base:1", Context.of())
    assert limits == [3, 10][:tries]
