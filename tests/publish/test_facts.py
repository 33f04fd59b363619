"""The facts beside a certificate: in its file, in its statement, and in `verify`."""

import json
from pathlib import Path

import pytest

from gpuenv.certify import Certificate, PackageResult, RunFacts, read_certificate, read_facts, write_certificate
from gpuenv.certify.facts import certificate_digest
from gpuenv.errors import InputError, RefusedError
from gpuenv.publish import pull
from gpuenv.publish.predicates import to_predicate
from gpuenv.resolver import Request
from support.published import Shelved, certificate_for
from support.run_facts import facts_of

SAMPLE = Path(__file__).parents[1] / "formats/certificate-1.json"


def shape_of(schema):
    """Drop a schema's wording."""
    if isinstance(schema, dict):
        return {key: shape_of(value) for key, value in schema.items() if key not in ("description", "title", "$schema")}
    return [shape_of(value) for value in schema] if isinstance(schema, list) else schema


def test_a_certificate_has_exactly_the_released_keys_and_values():
    """gpuenv 0.1 refuses any other. A new fact goes in `RunFacts`."""
    released = json.loads(Path(__file__).with_name("released-certificate.schema.json").read_text())
    assert shape_of(Certificate.model_json_schema()) == shape_of(released)


def test_facts_are_read_only_beside_their_own_certificate(tmp_path):
    certificate, path = read_certificate(SAMPLE), tmp_path / "run.json"
    assert read_facts(certificate, path) is None
    write_certificate(certificate, path, facts_of(certificate))
    assert list(tmp_path.glob("*.json")) == [path]
    assert read_facts(read_certificate(path), path) == facts_of(certificate)
    with pytest.raises(InputError, match=r"run\.facts belongs to another certificate"):
        read_facts(certificate.model_copy(update={"driver": "1"}), path)
    for damaged in ("[]", "{", '{"imports": 1}'):
        path.with_suffix(".facts").write_text(damaged)
        with pytest.raises(InputError, match=r"run\.facts"):
            read_facts(certificate, path)


def test_verify_shows_the_imports_and_ignores_what_it_does_not_know(repository, ours, gpuenv):
    image = Shelved(f"{repository}:v1")
    certificate = certificate_for(image.image.content)
    predicate = to_predicate(certificate, facts_of(certificate))
    predicate["gpuenvFacts"]["later"] = [1]
    predicate["gpuenvFacts"]["imports"].append({"name": "novel", "outcome": "deferred", "cause": "later"})
    image.sign(ours.key, predicate)
    status, text = gpuenv("verify", image.reference, "--key", ours.public)
    assert status == 0
    assert "Imported fine Import skipped viewer Import deferred novel" in " ".join(text.split())
    imports = gpuenv("verify", image.reference, "--key", ours.public, "--json")[1]["imports"]
    assert [(each["name"], each["outcome"]) for each in imports[:2]] == [("fine", "passed"), ("viewer", "skipped")]


@pytest.mark.parametrize("facts", [None, "damaged", facts_of(read_certificate(SAMPLE)).model_dump(mode="json")])
def test_verify_says_nothing_of_imports_without_the_certificates_own_facts(repository, ours, gpuenv, facts):
    image = Shelved(f"{repository}:v1")
    beside = {"gpuenvFacts": facts} if facts else {}
    image.sign(ours.key, to_predicate(certificate_for(image.image.content)) | beside)
    status, text = gpuenv("verify", image.reference, "--key", ours.public)
    assert (status, "import" in text.lower()) == (0, False)


def shelve(reference, key, *packages, capabilities=("7.5",)):
    """Publish an image whose run on 7.5 has these packages, each as a name, a version and an outcome."""
    image = Shelved(reference)
    results = [PackageResult(name=name, version=version, outcome=outcome) for name, version, outcome in packages]
    for capability in capabilities:
        certificate = certificate_for(image.image.content, compute_capability=capability)
        facts = RunFacts(certificate=certificate_digest(certificate), packages=results)
        image.sign(key, to_predicate(certificate, facts if capability == "7.5" else None))
    return image


def test_verify_and_catalog_name_each_gpu_package_and_can_ask_for_one(repository, ours, gpuenv, tmp_path):
    shelve(f"{repository}:bare", ours.key)
    shelve(f"{repository}:untested", ours.key, ("flash-attn", "2.6", "imported"))
    shelve(f"{repository}:run", ours.key, ("flash-attn", "2.8", "run"), ("triton", "3", "audited"))

    def listed(*options):
        images = gpuenv("catalog", repository, "--key", ours.public, "--json", *options)[1]["images"]
        return [image["tags"][0] for image in images]

    assert listed("--package", "Flash_Attn") == ["run", "untested"]
    assert listed("--package", "flash-attn<2.7") == ["untested"]
    assert listed("--package", "flash-attn<2.7", "--package", "triton") == []
    for command in (("catalog", repository, "--html", tmp_path / "site"), ("verify", f"{repository}:run")):
        text = " ".join(gpuenv(*command, "--key", ours.public)[1].split())
        assert "flash-attn 2.8: run on the GPU GPU package triton 3: only audited" in text
    assert "<dt>Not run on it</dt><dd>triton 3</dd>" in (tmp_path / "site/index.html").read_text()
    status, result = gpuenv("verify", f"{repository}:bare", "--key", ours.public, "--package", "triton", "--json")
    assert (status, result["checks"][-1]["name"], result["checks"][-1]["outcome"]) == (1, "package", "failed")
    with pytest.raises(RefusedError, match="no image of vllm that is certified"):
        pull(None, repository, [ours.key.public], Request(gpus=("t4",)), packages=["vllm"])
    assert gpuenv("catalog", repository, "--package", "two words")[0] == 2


def test_a_package_counts_as_run_only_on_the_gpus_that_ran_it(repository, ours, gpuenv):
    image = shelve(f"{repository}:v1", ours.key, ("triton", "3", "run"), capabilities=("7.5", "9.0"))
    for gpus, outcome in ((["--gpu", "t4"], "run"), (["--gpu", "t4", "--gpu", "h100"], "imported")):
        result = gpuenv("verify", image.reference, "--key", ours.public, "--json", *gpus)[1]
        assert [package["outcome"] for package in result["packages"]] == [outcome]
