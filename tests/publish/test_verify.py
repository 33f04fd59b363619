"""What `verify` accepts and refuses, against a real registry."""

import base64
import json
import subprocess

import pytest

from gpuenv.oci import Referrers
from gpuenv.publish.bundle import BUNDLE_TYPE
from gpuenv.publish.predicates import to_predicate
from gpuenv.system.host_gpus import HostGpu
from support.hosted_registry import hosted_registry
from support.needs import program
from support.published import Shelved, certificate_for


@pytest.fixture
def image(repository):
    return Shelved(f"{repository}:1")


@pytest.fixture
def failure(gpuenv, ours):
    """The check that refuses an image, with its message; None if `verify` accepts it. `catalog` must agree."""

    def failure(image, *options):
        status, result = gpuenv("verify", image.tagged, "--key", ours.public, *options, "--json")
        _, catalog = gpuenv("catalog", image.registry.reference.repository, "--key", ours.public, *options, "--json")
        listed = image.reference in [entry["reference"] for entry in catalog["images"]]
        assert (status, listed) == ((0, True) if result["verified"] else (1, False))
        return None if result["verified"] else "{name}: {message}".format(**result["checks"][-1])

    return failure


def attach_raw(image, bundle):
    referrers = Referrers(image.registry)
    referrers.attach(image.image.digest, [referrers.artifact(image.image.manifest, BUNDLE_TYPE, bundle)])


def test_a_pass_verifies_and_says_what_was_not_checked(gpuenv, image, ours):
    image.certify(ours.key)
    status, printed = gpuenv("verify", image.tagged, "--key", ours.public)
    assert (status, printed.splitlines()[0]) == (0, f"verified: {image.reference}")
    assert printed.count("not checked") == 2


def test_no_certificate_is_refused(failure, image):
    assert failure(image).startswith("signature: No certificate is attached")


def test_another_key_is_refused_unless_it_is_trusted_too(failure, image, theirs):
    image.certify(theirs.key)
    assert failure(image).startswith("signature: No certificate has a valid signature")
    assert failure(image, "--key", theirs.public) is None


def test_a_changed_certificate_is_refused(failure, image, ours, repository):
    other = Shelved(f"{repository}:2")
    signed = other.sign(ours.key, to_predicate(certificate_for(image.image.content)))
    bundle = json.loads(other.registry.blob(signed.body.layers[0].digest))
    payload = base64.b64decode(bundle["dsseEnvelope"]["payload"]).decode()
    changed = payload.replace(other.image.digest[7:], image.image.digest[7:])
    bundle["dsseEnvelope"]["payload"] = base64.b64encode(changed.encode()).decode()
    attach_raw(image, json.dumps(bundle).encode())
    assert failure(image).startswith("signature: No certificate has a valid signature")


def test_a_certificate_copied_from_another_image_is_refused(failure, image, ours, repository):
    other = Shelved(f"{repository}:2")
    signed = other.sign(ours.key, to_predicate(certificate_for(other.image.content)))
    attach_raw(image, other.registry.blob(signed.body.layers[0].digest))
    assert failure(image) == f"subject: The certificate is for another image, {other.image.digest}."


def test_a_signed_certificate_of_other_content_is_refused(gpuenv, image, ours):
    image.sign(ours.key, to_predicate(certificate_for(image.image.content.model_copy(update={"user": "other"}))))
    status, result = gpuenv("verify", image.tagged, "--key", ours.public, "--json")
    assert (status, result["checks"][-1]["name"], result["certified_for"]) == (1, "subject", [])


def test_the_newest_run_decides_in_whatever_order_they_were_attached(failure, image, ours):
    image.certify(ours.key, result="failed", day=1)
    assert failure(image).startswith("result: It failed (convolution) on NVIDIA GeForce RTX 2080 Ti")
    image.certify(ours.key, day=0)
    assert failure(image).startswith("result: It failed")
    image.certify(ours.key, day=2)
    assert failure(image) is None


def test_a_failure_counts_only_for_its_compute_capability(failure, image, ours):
    image.certify(ours.key, "7.5").certify(ours.key, "9.0").certify(ours.key, "9.0", "failed", day=1)
    assert failure(image, "--gpu", "t4") is None
    assert "It failed (convolution) on NVIDIA H100" in failure(image, "--gpu", "t4", "--gpu", "h100")


def test_a_rehearsal_that_is_signed_as_a_pass_is_refused(failure, image, ours):
    predicate = json.dumps(to_predicate(certificate_for(image.image.content)))
    image.sign(ours.key, json.loads(predicate.replace("cuda:0", "cpu:0")))
    assert "did not run on a GPU" in failure(image)


def test_a_statement_of_a_newer_format_may_be_a_failure_and_so_refuses(failure, image, ours):
    image.certify(ours.key).sign(ours.key, {"result": "FAILED", "gpuenvCertificate": {"format": 2}})
    assert "Upgrade gpuenv" in failure(image)


def test_what_strangers_and_other_tools_attach_changes_nothing(failure, image, ours, theirs):
    image.certify(ours.key).certify(theirs.key, result="failed", day=1)
    image.sign(ours.key, {"result": "FAILED", "configuration": []})
    for junk in (b"junk", b"[]", b'{"dsseEnvelope": {"payload": 1, "signatures": [{"sig": ""}]}}'):
        attach_raw(image, junk)
    assert failure(image) is None


def test_a_withdrawal_is_for_good_and_needs_the_publishers_key(gpuenv, failure, image, ours, theirs):
    image.certify(ours.key)
    assert gpuenv("withdraw", image.tagged, "--reason", "spite", "--key", theirs.private)[0] == 1
    assert gpuenv("withdraw", image.tagged, "--reason", " ", "--key", ours.private)[0] == 2
    assert failure(image) is None
    assert gpuenv("withdraw", image.tagged, "--reason", "NaN in\nfp16", "--key", ours.private)[0] == 0
    image.certify(ours.key, day=36500)
    assert failure(image).endswith(": NaN in fp16")


def test_the_gpu_and_the_driver_must_suit(failure, image, ours):
    image.certify(ours.key)
    assert failure(image, "--gpu", "rtx2080ti", "--driver", "450.80.02") is None
    assert failure(image, "--gpu", "rtx3090").startswith("gpu: It is certified for compute capability 7.5, and not")
    assert failure(image, "--driver", "440.33.01") == "driver: It needs driver 450.80.02 or later, not 440.33.01."
    assert failure(image, "--driver", "451.48").startswith("driver: It needs driver 452.39")  # Windows


def test_this_machines_gpu_is_the_default(gpuenv, image, ours, monkeypatch):
    image.certify(ours.key)
    gpu = HostGpu(name="Tesla T4", compute_capability="7.5", driver="440.33.01")
    monkeypatch.setattr("gpuenv.system.host_gpus.detect_gpus", lambda: (gpu,))
    _, result = gpuenv("verify", image.tagged, "--key", ours.public, "--json")
    assert [(check["name"], check["outcome"]) for check in result["checks"][-2:]] == [
        ("gpu", "passed"),
        ("driver", "failed"),
    ]


def test_a_blob_that_does_not_match_its_digest_cannot_hide_a_failure(gpuenv, ours):
    with hosted_registry() as server:
        image = Shelved(f"{server.host}/lab:1").certify(ours.key)
        later = image.sign(ours.key, to_predicate(certificate_for(image.image.content, result="failed", day=1)))
        server.blobs[later.body.layers[0].digest] = b"{}"
        status, printed = gpuenv("verify", image.tagged, "--key", ours.public)
        _, catalog = gpuenv("catalog", f"{server.host}/lab", "--key", ours.public, "--json")
    assert (status, catalog["images"]) == (1, [])
    assert "does not match its digest" in printed
    assert "does not match its digest" in catalog["left_out"][0]["reason"]


@pytest.mark.parametrize("registry_host", ["registry.example.org", "127.0.0.1:5000", "localhost:5000"])
def test_a_bare_host_is_not_taken_for_an_image_of_dockers_registry(gpuenv, ours, monkeypatch, registry_host):
    monkeypatch.setattr("gpuenv.oci.http.Http.send", lambda *_: pytest.fail("A registry was asked."))
    for command in (
        ("catalog", registry_host),
        ("verify", registry_host, "--key", ours.public),
        ("withdraw", registry_host, "--reason", "Wrong.", "--key", ours.private),
        ("build", "--framework", "jax", "--gpu", "t4", "--push", registry_host, "--key", ours.private),
    ):
        status, text = gpuenv(*command)
        assert (status, f"as in {registry_host}/lab/gpu" in text) == (2, True)


def test_a_repository_in_place_of_an_image_leads_to_the_catalog(gpuenv, repository, ours):
    status, text = gpuenv("verify", repository, "--key", ours.public)
    assert (status, f"`gpuenv catalog {repository}` lists the tags" in text) == (2, True)


def test_a_copy_through_a_folder_verifies_and_keeps_its_withdrawals(gpuenv, repository, ours, tmp_path):
    """The steps of docs/reference/cache.md."""
    good, bad = (Shelved(f"{repository}:{tag}").certify(ours.key) for tag in ("good", "bad"))
    assert gpuenv("withdraw", bad.tagged, "--reason", "Wrong sums.", "--key", ours.private)[0] == 0
    copy, site = [program("oras"), "cp", "-r"], f"{repository}-site"
    for tag in ("good", "bad"):
        carried = f"{tmp_path}/carried:{tag}"
        subprocess.run([*copy, "--from-plain-http", "--to-oci-layout", f"{repository}:{tag}", carried], check=True)
        subprocess.run([*copy, "--to-plain-http", "--from-oci-layout", carried, f"{site}:{tag}"], check=True)
    _, catalog = gpuenv("catalog", site, "--key", ours.public, "--json")
    assert [image["reference"] for image in catalog["images"]] == [f"{site}@{good.image.digest}"]
    assert catalog["left_out"] == [{"tags": ["bad"], "reason": "Withdrawn: Wrong sums."}]
    assert gpuenv("verify", f"{site}:good", "--key", ours.public, "--gpu", "t4")[0] == 0
