import pytest
from docker.auth import INDEX_NAME, INDEX_URL
from hypothesis import given
from hypothesis import strategies as st

from gpuenv.errors import HostError, InputError
from gpuenv.net.urls import is_loopback
from gpuenv.oci import Reference, parse_reference
from gpuenv.oci.http import require_safe_redirect

DIGEST = "sha256:" + "ab" * 32


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("debian", Reference(INDEX_NAME, "library/debian")),
        ("nvidia/cuda:11.8.0-base", Reference(INDEX_NAME, "nvidia/cuda", "11.8.0-base")),
        (f"index.{INDEX_NAME}/debian:12", Reference(INDEX_NAME, "library/debian", "12")),
        ("localhost/a", Reference("localhost", "a")),
        ("localhost:5000/a/b__c", Reference("localhost:5000", "a/b__c")),
        ("[::1]:5000/a:B", Reference("[::1]:5000", "a", "B")),
        (f" Registry.Example.org/a:1@{DIGEST}\r\n", Reference("registry.example.org", "a", "1", DIGEST)),
    ],
)
def test_references_are_read_as_docker_reads_them(text, expected):
    assert parse_reference(text) == expected


def test_the_default_registry_serves_its_api_under_another_name():
    assert f"//{parse_reference('debian').api_host}/" in INDEX_URL


@pytest.mark.parametrize(
    "text",
    ["", "a:", "a/", "A", "a b", "a:1+cu117", "a@sha256:12", "a.b/../c", "a.b:99999/c", "https://a.b/c", "a" * 256],
)
def test_bad_references_are_refused(text):
    with pytest.raises(InputError):
        parse_reference(text)


@pytest.mark.parametrize("text", ["me:hunter2@example.org/a", "https://me:hunter2@example.org/a"])
def test_a_password_in_a_reference_is_not_repeated(text):
    with pytest.raises(InputError) as raised:
        parse_reference(text)
    assert "hunter2" not in raised.value.message + raised.value.hint


@given(st.text("ab1A._-/:@[] \n", max_size=14) | st.binary(max_size=30).map(lambda raw: raw.decode("latin-1")))
def test_any_text_is_refused_or_reads_back_the_same(text):
    try:
        reference = parse_reference(text)
    except InputError:
        return
    assert parse_reference(str(reference)) == reference


def test_only_this_machine_counts_as_loopback():
    assert all(map(is_loopback, ["localhost", "localhost:5000", "127.0.0.1:5000", "[::1]:5000"]))
    assert not any(map(is_loopback, ["localhost.example.org", "127.0.0.1.example.org", "192.0.2.1:5000", "[", ""]))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("https://example.org/v2/", "http://example.org/token"),
        ("https://example.org/v2/", "http://127.0.0.1:1/token"),
        ("http://127.0.0.1:1/v2/", "http://example.org/token"),
        ("https://example.org/v2/", "file:///token"),
    ],
)
def test_a_registry_cannot_redirect_out_of_tls(source, target):
    with pytest.raises(HostError, match="no TLS"):
        require_safe_redirect(source, target)
