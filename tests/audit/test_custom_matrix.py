"""A framework that only a custom `Matrix` knows is found, audited and given its adapter."""

import shutil
from types import SimpleNamespace

import pytest

from gpuenv.audit import audit, inspect_folder, inspect_image, inspection
from gpuenv.audit.rootfs import folder_entries
from gpuenv.audit.scan import take_inventory
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.suite_identity import suite_digest
from gpuenv.errors import InputError
from gpuenv.image_identity import ImageContent
from gpuenv.matrix import Matrix
from gpuenv.system.paths import data_dir
from support.libraries import PYTHON, SITE, library, nvidia_wheels, wheel

ACME = """
format: 1
name: acme
title: Acme
distributions: acme
package: acme
adapter_file: cupy_adapter.py
libraries: set
audit:
  core: acme/libacme.so
sources:
  test: made up
builds:
  - {version: 1.0.0, variant: cu12, released: 2025-01-01, python: 3.12, pythons: 3.10-3.13, cuda: 12.4, sass: 90,
     evidence: documented, source: test}
"""


@pytest.fixture
def matrix(tmp_path):
    folder = shutil.copytree(data_dir("matrices"), tmp_path / "matrices")
    (folder / "frameworks/acme.yaml").write_text(ACME)
    return Matrix([folder])


@pytest.fixture
def root(tmp_path):
    core = library("libacme.so", ("libcudart.so.12",), "sm_90", runpath="$ORIGIN/../nvidia/cuda_runtime/lib")
    files = {PYTHON: library("python")} | nvidia_wheels() | wheel("acme", "1.0.0", {"acme/libacme.so": core})
    files[f"{SITE}/extension/ops.so"] = library("ops.so", ("libGL.so.1",), "sm_80 sm_90")
    for name, content in files.items():
        path = tmp_path / "root" / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "root"


@pytest.fixture
def no_builtin_matrix(tmp_path, monkeypatch):
    """Makes every use of the built-in matrices raise."""
    monkeypatch.setenv("GPUENV_MATRICES", str(tmp_path / "absent"))


@pytest.mark.usefixtures("no_builtin_matrix")
def test_its_framework_is_found_and_audited(root, matrix):
    inventory = inspect_folder(root, matrix=matrix)
    assert [(framework.name, framework.version) for framework in inventory.frameworks] == [("acme", "1.0.0")]
    report = audit(inventory, [matrix.gpus.find("h100")], "550.54.15", matrix=matrix)
    assert (report.errors, report.cuda) == ((), "12.4.127")
    assert ["libGL.so.1" in finding.message for finding in report.warnings] == [True]
    (finding,) = audit(inventory, [matrix.gpus.find("a100")], matrix=matrix).errors
    assert "acme/libacme.so has no code" in finding.message


@pytest.mark.usefixtures("no_builtin_matrix")
def test_its_framework_is_run_with_the_adapter_that_it_names(root, matrix):
    image = SimpleNamespace(id="id", content=ImageContent(diff_ids=()))
    under_test = ImageUnderTest(None, (), "image", image, inspect_folder(root, matrix=matrix), matrix)
    ((framework, runner),) = under_test.benches(60)
    assert (framework.name, runner.adapter) == ("acme", "cupy_adapter.py")
    assert suite_digest(["acme"], matrix=matrix) == suite_digest(["cupy"], matrix=matrix)


def test_the_builtin_matrix_does_not_know_its_framework(root, matrix):
    assert inspect_folder(root).frameworks == ()
    with pytest.raises(InputError, match="acme"):
        audit(inspect_folder(root, matrix=matrix), ())


def test_a_cached_inventory_serves_only_matrices_that_find_the_same_frameworks(root, matrix, monkeypatch):
    info = SimpleNamespace(architecture="amd64", content=ImageContent(diff_ids=()))
    engine, reads = SimpleNamespace(image=lambda name: info), []

    def read_in_place(engine, info, progress, matrix):
        reads.append(matrix)
        return take_inventory(folder_entries(root), {}, matrix=matrix)

    monkeypatch.setattr(inspection, "read_in_place", read_in_place)
    matrices = (None, matrix, Matrix(matrix.folders), None)
    assert [len(inspect_image(engine, "image", matrix=choice).frameworks) for choice in matrices] == [0, 1, 1, 0]
    assert len(reads) == 2
