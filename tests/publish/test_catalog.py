import threading

import pytest

from gpuenv.errors import HostError
from gpuenv.matrix import Matrix
from gpuenv.publish import read_catalog, verify, write_page
from gpuenv.resolver import Request
from gpuenv.system.paths import data_dir
from support.hosted_registry import hosted_registry, refusal
from support.published import KeyPair, Shelved


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return KeyPair.make(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="module")
def server(keys):
    with hosted_registry(page_size=3) as server:
        server.lab = lab = f"{server.host}/lab"
        Shelved(f"{lab}:mxnet").certify(keys.key)
        Shelved(f"{lab}:old").certify(keys.key, framework="pytorch", version="2.9.1", cuda="12.8", day=9)
        new = {"framework": "pytorch", "version": "2.10.0+cu126", "min_driver": "525.60.13"}
        Shelved(f"{lab}:new").certify(keys.key, cuda="12.6", **new).certify(keys.key, "9.0", cuda="12.6", **new)
        Shelved(f"{lab}:newest").certify(keys.key, "9.0", **new | {"cuda": "13.0", "min_driver": "580.65.06"})
        Shelved(f"{lab}:candidate-1")
        Shelved(f"{lab}:plain")
        yield server


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({}, ["mxnet", "newest", "new", "old"]),
        ({"framework": "torch"}, ["newest", "new", "old"]),
        ({"framework": "pytorch<2.10"}, ["old"]),
        ({"framework": "pytorch", "gpus": ["h100"], "driver": "535"}, ["new"]),
        ({"gpus": ["h100", "rtx2080ti"]}, ["new"]),
        ({"cuda": "12"}, ["new", "old"]),
        ({"gpus": ["a100"]}, []),
    ],
)
def test_the_best_fitting_image_comes_first(server, keys, request_, expected):
    catalog = read_catalog(server.lab, [keys.key.public]).matching(Request(**request_))
    assert [image.tags[0] for image in catalog.images] == expected


def test_the_table_has_the_facts_and_no_layer_is_fetched(gpuenv, server, keys):
    layer = Shelved(f"{server.lab}:mxnet").image.layers[0].digest
    server.calls.clear()
    status, printed = gpuenv("catalog", server.lab, "--key", keys.public, "--framework", "mxnet")
    row = "mxnet 1.9.1 11.2 8.1.0 3.8.20 NVIDIA GeForce RTX 2080 Ti (7.5) >=450.80.02 0 kB 2025-01-01 mxnet"
    assert (status, printed.splitlines()[1].split()) == (0, row.split())
    assert "plain  No certificate." in printed
    assert not any(layer in call.path or "candidate" in call.path for call in server.calls)


def test_without_a_key_nothing_is_called_certified(gpuenv, server):
    _, printed = gpuenv("catalog", server.lab)
    assert printed.startswith("NOT VERIFIED")
    assert "certified" not in printed.lower()
    _, catalog = gpuenv("catalog", server.lab, "--json")
    assert not catalog["verified"]
    assert [(image["status"], image["certified_for"]) for image in catalog["images"]] == [("unverified", [])] * 4


def test_an_empty_list_of_keys_trusts_nobody(server):
    assert read_catalog(server.lab, []).images == ()


def test_tags_are_read_in_parallel(server, monkeypatch):
    all_asked = threading.Barrier(5, timeout=20)

    def wait_for_the_others(call):
        if "/manifests/" in call.path and ":" not in call.path:
            all_asked.wait()

    monkeypatch.setattr(server, "intercept", wait_for_the_others)
    assert len(read_catalog(server.lab, None).images) == 4


def test_a_failing_registry_is_not_taken_for_a_shorter_list(server, monkeypatch):
    monkeypatch.setattr(server, "intercept", lambda call: call.path.endswith("/newest") and refusal(400))
    with pytest.raises(HostError, match="HTTP 400"):
        read_catalog(server.lab, None)


def test_a_custom_matrix_names_the_gpus(server, keys, tmp_path):
    generation = "{capability: 9.0, source: a test, cards: {Acme 9000: 24}}"
    (tmp_path / "gpus.yaml").write_text(f"format: 1\ngenerations: [{generation}]")
    matrix, request = Matrix([data_dir("matrices"), tmp_path]), Request(gpus=("acme 9000",))
    catalog = read_catalog(server.lab, [keys.key.public])
    assert [image.tags[0] for image in catalog.matching(request, matrix=matrix).images] == ["newest", "new"]
    assert verify(f"{server.lab}:new", [keys.key.public], request, matrix=matrix).verified
    assert not verify(f"{server.lab}:old", [keys.key.public], request, matrix=matrix).verified
    assert "Acme 9000" in write_page(catalog, tmp_path / "site", None, matrix=matrix).read_text()
