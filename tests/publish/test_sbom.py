import json

from gpuenv.oci import parse_reference
from gpuenv.publish.sbom import make_sbom
from support.libraries import inventory_of, wheel

DIGEST = "sha256:" + "0" * 64


def test_the_image_and_its_packages_have_canonical_purls_and_a_nameless_record_is_skipped():
    nameless = {"/opt/conda/conda-meta/x.json": json.dumps({"name": "", "version": "1"})}
    inventory = inventory_of(wheel("Some_Wheel", "1.0+cu117") | nameless)
    sbom = make_sbom(inventory, parse_reference(f"registry.example.org/lab/gpu@{DIGEST}"))
    assert sbom["metadata"]["component"]["purl"] == f"pkg:oci/gpu@{DIGEST}?repository_url=registry.example.org/lab/gpu"
    assert [component["purl"] for component in sbom["components"]] == ["pkg:pypi/some-wheel@1.0%2Bcu117"]
