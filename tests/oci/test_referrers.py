from concurrent.futures import ThreadPoolExecutor

import pytest

from gpuenv.errors import HostError
from gpuenv.oci import Referrers, Registry, parse_reference
from support.hosted_registry import hosted_registry, refusal
from support.registry import running_registry, upload_image


def attach(repository, text):
    with Registry(parse_reference(repository)) as registry:
        referrers, image = Referrers(registry), registry.manifest("1")
        artifact = referrers.artifact(image, "text/plain", text.encode(), {"text": text})
        referrers.attach(image.digest, [artifact])


def texts(entries):
    return sorted(entry.annotations["text"] for entry in entries)


def test_the_referrers_api_is_read_page_by_page_and_needs_no_tag():
    with hosted_registry(page_size=2) as server:
        digest = upload_image(f"{server.host}/lab:1", b"layer")
        for text in "abcde":
            attach(f"{server.host}/lab", text)
        registry = Registry(parse_reference(f"{server.host}/lab"))
        assert texts(Referrers(registry).of(digest)) == list("abcde")
        assert registry.tags() == ["1"]


@pytest.mark.parametrize("status", [400, 404, 406])
def test_any_way_of_saying_that_there_is_no_such_api_leads_to_the_index(status):
    with hosted_registry(has_referrers_api=False) as server:
        server.intercept = lambda call: "/referrers/" in call.path and refusal(status)
        digest = upload_image(f"{server.host}/lab:1", b"layer")
        attach(f"{server.host}/lab", "a")
        assert texts(Referrers(Registry(parse_reference(f"{server.host}/lab"))).of(digest)) == ["a"]


def test_eight_writers_at_once_lose_nothing_from_the_index_that_other_tools_read(tmp_path):
    with running_registry(tmp_path) as host, ThreadPoolExecutor(8) as pool:
        digest = upload_image(f"{host}/lab:1", b"layer")
        list(pool.map(attach, [f"{host}/lab"] * 8, "abcdefgh"))
        index = Registry(parse_reference(f"{host}/lab")).manifest(digest.replace(":", "-"))
    assert texts(index.body.manifests) == list("abcdefgh")


def test_what_a_stopped_writer_left_out_of_the_index_is_read_and_then_repaired():
    with hosted_registry(has_referrers_api=False) as server:
        repository = f"{server.host}/lab"
        digest = upload_image(f"{repository}:1", b"layer")
        index_tag = digest.replace(":", "-")
        server.intercept = lambda call: call.method == "PUT" and call.path.endswith(index_tag) and refusal(403)
        with pytest.raises(HostError):
            attach(repository, "a")
        server.intercept = None
        registry = Registry(parse_reference(repository))
        assert texts(Referrers(registry).of(digest)) == ["a"]
        attach(repository, "b")
        assert texts(registry.manifest(index_tag).body.manifests) == ["a", "b"]
