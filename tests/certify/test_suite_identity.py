"""Which edits to gpuenv make a framework's certificates out of date."""

import shutil
from pathlib import Path

import pytest

from gpuenv.certify import suite_identity
from gpuenv.certify.suite_identity import has_current_suite, suite_digest
from gpuenv.image_identity import ImageContent
from gpuenv.system.paths import data_dir
from support.published import certificate_for

NAMES = ("pytorch", "tensorflow", "onnxruntime", "matlab")


@pytest.fixture
def code(tmp_path, monkeypatch):
    shutil.copytree(data_dir("smoke"), tmp_path / "smoke")
    shutil.copytree(Path(suite_identity.__file__).parent, tmp_path / "certify")
    monkeypatch.setattr(suite_identity, "data_dir", lambda name: tmp_path / name)
    monkeypatch.setattr(suite_identity, "__file__", str(tmp_path / "certify/suite_identity.py"))
    return tmp_path


@pytest.mark.parametrize(
    ("file", "added", "changed"),
    [
        ("smoke/pytorch_adapter.py", "# A comment.", ()),
        ("smoke/runner.m", "% A comment.", ()),
        ("certify/workloads.py", '\n\n"""A docstring."""', ()),
        ("smoke/probe.py", "x = 1", ()),
        ("smoke/pytorch_adapter.py", "x = 1", ("pytorch",)),
        ("smoke/onnx_model.py", "x = 1", ("onnxruntime",)),
        ("smoke/runner.m", "x = 1", ("matlab",)),
        ("smoke/evidence.py", "x = 1", ("pytorch", "tensorflow", "onnxruntime")),
        ("certify/judge.py", "x = 1", NAMES),
        ("certify/reference.py", "x = 1", NAMES),
        ("certify/workloads.py", "x = 1", NAMES),
    ],
)
def test_an_edit_changes_the_suites_that_it_affects(code, file, added, changed):
    before = {name: suite_digest([name]) for name in NAMES}
    (code / file).write_text(f"{(code / file).read_text()}{added}\n")
    assert tuple(name for name in NAMES if suite_digest([name]) != before[name]) == changed


def test_a_certificate_is_current_until_its_own_frameworks_suite_changes(code):
    certificate = certificate_for(ImageContent(diff_ids=()), framework="pytorch", suite=suite_digest(["pytorch"]))
    (code / "smoke/jax_adapter.py").write_text("x = 1")
    assert has_current_suite(certificate)
    (code / "smoke/pytorch_adapter.py").write_text("x = 1")
    assert not has_current_suite(certificate)
