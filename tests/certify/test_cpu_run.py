"""Real runs of a real framework on the CPU, working and broken."""

import shutil
from pathlib import Path

import pytest

from gpuenv.certify import Plan, Script, examine, junit_xml, kept_certificates, read_certificate
from gpuenv.certify.workloads import WORKLOADS
from gpuenv.download.blob_store import cached_path
from gpuenv.errors import HostError
from gpuenv.lock import Sources, fetch
from support.images import built_image
from support.toy import SITE

BROKEN_OPERATIONS = """
import os, signal, time
from mxnet import nd

convolve, pool, activate = nd.Convolution, nd.Pooling, nd.Activation
nd.Convolution = lambda *given, **named: convolve(*given, **named) * 1.001
nd.Pooling = lambda *given, **named: pool(*given, **named) * float("nan")
nd.RNN = lambda *given, **named: os.kill(os.getpid(), signal.SIGSEGV) or os.abort()
nd.batch_dot = lambda *given: time.sleep(1000)

def no_code(*given):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

nd.linalg.potrf = no_code
"""


def run_only(monkeypatch, *names):
    monkeypatch.setattr(
        "gpuenv.certify.suite.WORKLOADS", [workload for workload in WORKLOADS if workload.name in names]
    )


def broken_image(engine, toy, folder, start_up):
    folder.mkdir()
    (folder / "breakage.py").write_text(start_up)
    return built_image(
        engine, folder, f"FROM {toy.image}\nCOPY breakage.py /\nRUN cat /breakage.py >>{SITE}/mxnet/__init__.py"
    )


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())


def test_a_working_image_is_rehearsed_and_never_certified(engine, toy, monkeypatch):
    stub = Script("stub.py", b"import ctypes; assert ctypes.CDLL('libcuda.so.1').cuInit(0) == 34")
    outcome = examine(engine, toy.image, plan=Plan([stub]))
    assert (outcome.status, outcome.certified_for, outcome.audit_errors) == ("rehearsed", (), ())
    assert not kept_certificates(engine.image(toy.image).content)
    passed = {result.name: result for result in outcome.workloads if result.outcome == "passed"}
    assert {"convolution-segnet", "activation", "batch-norm-8", "batch-norm-64", "lstm", "training"} <= set(passed)
    assert 0 < passed["lstm"].error < 1e-5
    assert passed["data-parallel"].device == "cpu:0,1"
    assert passed["script:stub.py"].script_sha256 == stub.sha256

    monkeypatch.setattr("gpuenv.certify.cpu_run.run_suite", lambda *args, **kwargs: pytest.fail("it ran again"))
    assert examine(engine, toy.image, plan=Plan([stub])) == outcome


@pytest.mark.full
def test_each_fault_fails_its_own_workload_and_is_named(engine, toy, tmp_path, monkeypatch):
    run_only(monkeypatch, "convolution-ferplus-1", "pooling", "batch-norm-8", "lstm", "matmul", "solve", "training")
    with broken_image(engine, toy, tmp_path / "image", BROKEN_OPERATIONS) as image:
        outcome = examine(engine, image, plan=Plan([Script("own.py", b"raise SystemExit(4)")], time_limit=20))
    results = {result.name: result for result in outcome.workloads}
    assert outcome.status == "failed"
    assert "wrong numbers" in results["convolution-ferplus-1"].message
    assert results["convolution-ferplus-1"].error == pytest.approx(1e-3, rel=0.05)
    assert "NaN" in results["pooling"].message
    assert "crashed" in results["lstm"].message
    assert "hung" in results["matmul"].message
    assert "no kernel image" in results["solve"].message
    assert results["solve"].cause in ("arch-too-new", "arch-dropped")
    assert "exited with 4" in results["script:own.py"].message
    assert [name for name, result in results.items() if result.outcome == "passed"] == [
        "batch-norm-8",
        "training",
        "data-parallel",
    ]
    assert 'failures="6"' in junit_xml(outcome)
    assert not engine.api.containers(all=True, filters={"ancestor": outcome.image_id})


def test_a_framework_that_does_not_import_fails_with_its_cause(engine, toy, tmp_path, monkeypatch):
    run_only(monkeypatch, "pooling", "solve")
    error = "\nraise AttributeError(\"module 'numpy' has no attribute 'bool'.\")"
    with broken_image(engine, toy, tmp_path / "image", error) as image:
        outcome = examine(engine, image)
    assert outcome.status == "failed"
    assert {(result.outcome, result.cause) for result in outcome.workloads} == {("failed", "python-deps")}


def test_an_array_past_the_limit_is_not_read(engine, toy, monkeypatch):
    run_only(monkeypatch, "pooling")
    monkeypatch.setattr("gpuenv.certify.runner.MAX_ARRAY_BYTES", 1000)
    monkeypatch.setattr("gpuenv.certify.cpu_run.suite_digest", lambda frameworks, matrix: "another")
    outcome = examine(engine, toy.image)
    assert (outcome.status, outcome.workloads[0].message) == ("failed", "it did not return `y`")


@pytest.mark.parametrize(
    ("capability", "result", "scripts", "status"),
    [
        ("7.5", "passed", [], "certified"),
        ("7.5", "failed", [], "failed"),
        ("7.5", "passed", [Script("new.py", b"")], "rehearsed"),
        ("9.0", "passed", [], "rehearsed"),
        ("9.0", "failed", [], "rehearsed"),
    ],
)
def test_an_earlier_certificate_counts_only_for_the_target_and_its_scripts(
    engine, toy, monkeypatch, capability, result, scripts, status
):
    real = read_certificate(Path(__file__).parents[1] / "formats/certificate-1.json")
    certificate = real.model_copy(update={"compute_capability": capability, "result": result})
    monkeypatch.setattr("gpuenv.certify.status.kept_certificates", lambda content: [certificate])
    monkeypatch.setattr("gpuenv.certify.status.rehearse", lambda *args: real.workloads)
    assert examine(engine, toy.image, plan=Plan(scripts)).status == status


@pytest.mark.full
def test_offline_the_stubs_come_from_a_folder_and_their_absence_is_not_the_images_fault(
    engine, toy, tmp_path, monkeypatch
):
    run_only(monkeypatch, "solve")
    fetch(toy.lock, toy.lock.stubs)
    (tmp_path / "files").mkdir()
    for stub in toy.lock.stubs:
        shutil.copy(cached_path(stub.sha256), tmp_path / "files" / stub.file_name)
    monkeypatch.setenv("GPUENV_CACHE_DIR", str(tmp_path / "empty"))
    with broken_image(engine, toy, tmp_path / "image", "\n__import__('ctypes').CDLL('libcuda.so.1')") as image:
        with pytest.raises(HostError, match="stubs"):
            examine(engine, image, sources=Sources(offline=True))
        assert examine(engine, image, sources=Sources(True, (tmp_path / "files",))).status == "rehearsed"


def test_a_script_runs_in_the_images_working_folder(engine, toy, tmp_path, monkeypatch):
    run_only(monkeypatch, "solve")
    script = Script("check.py", b"assert __file__ == '/app/tests/check.py'", ("tests",))
    with built_image(engine, tmp_path / "image", f"FROM {toy.image}\nWORKDIR /app") as image:
        assert examine(engine, image, plan=Plan([script])).status == "rehearsed"
