"""Certifying an Apptainer file, with a stand-in driver. It has no way to compute, so nothing ends `certified`."""

import json

import pytest

from gpuenv import use
from gpuenv.certify import kept_certificates, read_certificate
from gpuenv.certify.workloads import WORKLOADS
from gpuenv.cli.app import run as gpuenv
from gpuenv.system.files import sha256_of
from support.apptainer import apptainer  # noqa: F401
from support.driver import stand_in_driver


@pytest.fixture(autouse=True)
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUENV_ENGINE", "docker")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


@pytest.fixture(scope="module")
def sif(engine, built_toy, apptainer, tmp_path_factory):  # noqa: F811
    path = tmp_path_factory.mktemp("sif") / "toy.sif"
    use.export_apptainer(engine, built_toy.image, path)
    return path


@pytest.mark.full
def test_the_workloads_run_in_the_file_and_the_certificate_names_it_alone(
    engine, toy, sif, tmp_path, monkeypatch, capsys
):
    access = stand_in_driver(tmp_path / "driver")
    monkeypatch.setattr("gpuenv.engine.apptainer.gpu_access_methods", lambda: [access])
    monkeypatch.setattr(
        "gpuenv.certify.suite.WORKLOADS", [workload for workload in WORKLOADS if workload.name == "solve"]
    )
    (tmp_path / "own.py").write_text("import mxnet; assert mxnet.nd.ones(3).sum().asscalar() == 3")
    options = ["--script", str(tmp_path / "own.py"), "--output", str(tmp_path / "out"), "--json"]
    assert gpuenv(["certify", str(sif), *options]) == 1
    outcome = json.loads(capsys.readouterr().out)
    assert (outcome["status"], outcome["audit_errors"]) == ("failed", [])
    assert [(result["name"], result["device"], result["outcome"]) for result in outcome["workloads"]] == [
        ("solve", "cuda:0", "failed"),
        ("script:own.py", "cuda:0", "passed"),
    ]
    (certificate,) = map(read_certificate, (tmp_path / "out").iterdir())
    assert (certificate.content.diff_ids, certificate.content.cmd) == ((), ("apptainer", f"sha256:{sha256_of(sif)}"))
    assert (certificate.driver, certificate.lock_digest) == ("535.104.05", toy.lock.digest)
    assert not kept_certificates(engine.image(toy.image).content)


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (bytes(32) + b"SIF_MAGIC", 3, "no NVIDIA GPU"),
        (b"<html>Not found</html>", 2, "not an Apptainer image"),
        (None, 2, "Cannot read"),
    ],
)
def test_a_missing_gpu_or_bad_file_is_reported_before_anything_is_unpacked(
    tmp_path, monkeypatch, capsys, content, status, words
):
    monkeypatch.setattr("gpuenv.engine.apptainer.gpu_access_methods", list)
    if content:
        (tmp_path / "a.sif").write_bytes(content)
    assert gpuenv(["certify", str(tmp_path / "a.sif")]) == status
    assert words in capsys.readouterr().err
