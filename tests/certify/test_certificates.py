import json
from datetime import timedelta
from pathlib import Path

import jsonschema
import pytest

from gpuenv.certify import Certificate, certified_for, keep_certificate, kept_certificates, read_certificate
from gpuenv.errors import InputError
from gpuenv.matrix import frameworks

ROOT = Path(__file__).parents[2]
REAL = sorted((ROOT / "examples/certificates").glob("*.json"))
PYTORCH = ROOT / "examples/certificates/pytorch.json"


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.stem)
def test_a_real_certificate_meets_the_schema_and_is_kept_whole(path):
    schema = json.loads((ROOT / "schemas/certificate.schema.json").read_text())
    assert schema == Certificate.model_json_schema(), "run `make docs`"
    jsonschema.validate(json.loads(path.read_text()), schema)
    certificate = read_certificate(path)
    keep_certificate(certificate)
    assert kept_certificates(certificate.content) == (certificate,)


def test_all_certified_evidence_rests_on_a_pass_of_that_release_on_that_capability():
    claims = {
        (framework.name, build.version, build.cuda, capability, "passed"): read_certificate(ROOT / path)
        for framework in frameworks()
        for build in framework.builds
        for capability, path in build.certified.items()
    }
    assert len(claims) == len(REAL)
    for claim, certificate in claims.items():
        ran = certificate.frameworks[0]
        assert claim == (
            ran.name,
            ran.version,
            certificate.stack.cuda if certificate.stack else ran.cuda,
            certificate.compute_capability,
            certificate.result,
        )


def test_certificates_add_up_and_the_newest_for_a_capability_counts():
    hopper = read_certificate(PYTORCH)
    turing = hopper.model_copy(update={"compute_capability": "7.5"})
    failure = hopper.model_copy(update={"result": "failed"})
    later = hopper.model_copy(update={"created": hopper.created + timedelta(days=1)})
    assert certified_for([hopper, turing]) == ("7.5", "9.0")
    assert certified_for([failure, hopper, turing]) == ("7.5",)
    assert certified_for([later, failure]) == ("9.0",)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"cuda:0"', '"cpu:0"'), "did not run on a GPU"),
        (lambda text: text.replace('"outcome": "passed"', '"outcome": "failed"', 1), "did not pass"),
        (lambda text: text.replace('"outcome": "passed"', '"outcome": "skipped"'), "did not pass"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2"),
        (lambda text: text[:500], "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_a_pass_is_refused(tmp_path, change, words):
    (tmp_path / "changed.json").write_text(change(PYTORCH.read_text()))
    with pytest.raises(InputError, match=words):
        read_certificate(tmp_path / "changed.json")
