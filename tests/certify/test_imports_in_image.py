"""The import check in real project images, on the CPU and with a stand-in driver."""

from contextlib import contextmanager

import pytest

from gpuenv.certify import RunFacts, certify_image, examine, junit_xml, keep_certificate, read_certificate, read_facts
from gpuenv.certify.facts import certificate_digest
from gpuenv.certify.store import known_failure
from gpuenv.certify.suite_identity import suite_digest
from gpuenv.certify.workloads import WORKLOADS
from gpuenv.cli.format_outcome import describe_outcome
from gpuenv.progress import Progress
from support.driver import stand_in_driver
from support.published import certificate_for
from support.toy_project import toy_project

pytestmark = pytest.mark.full

PACKAGES = {
    "fine": "import mxnet",
    "viewer": "import ctypes; ctypes.CDLL('libGL.so.1')",
    "kernels": "import ctypes\nif ctypes.CDLL('libcuda.so.1').cuInit(0): raise RuntimeError('Found no NVIDIA driver')",
}


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    """A list of the ways to a GPU, which starts empty."""
    ways = []
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ways)
    monkeypatch.setattr("gpuenv.certify.suite.WORKLOADS", [each for each in WORKLOADS if each.name == "solve"])
    return ways


@pytest.fixture
def project(engine, toy, tmp_path):
    @contextmanager
    def build(**options):
        with toy_project(engine, toy, tmp_path / "project", PACKAGES, **options) as image:
            yield image

    return build


def outcomes(imports):
    return {result.name: result.outcome for result in imports}


def test_a_bare_stack_starts_no_check(engine, toy, monkeypatch):
    monkeypatch.setattr("gpuenv.certify.cpu_run.run_imports", lambda *args, **kwargs: pytest.fail("it ran"))
    assert examine(engine, toy.image).imports == ()


def test_a_failed_import_fails_the_image_on_the_cpu_and_on_a_gpu(engine, project, gpu, tmp_path):
    with project() as image:
        outcome = examine(engine, image)
        assert "viewer does not import: OSError: libGL.so.1" in known_failure(engine.image(image).content)
        gpu.append(stand_in_driver(tmp_path / "driver"))
        on_gpu = certify_image(image, output=tmp_path / "runs").outcome
    assert outcome.status == "failed"
    assert outcomes(outcome.imports) == {
        "fine": "passed",
        "kernels": "not-checked",
        "viewer": "failed",
        "own": "passed",
    }
    assert "Add `apt: [libgl1]` to gpuenv.yaml." in describe_outcome(outcome, "docker")
    assert 'failures="1" skipped="1"' in junit_xml(outcome)

    (path,) = (tmp_path / "runs").glob("*.json")
    certificate = read_certificate(path)
    assert (certificate.workloads[-1].name, certificate.workloads[-1].outcome) == ("import:viewer", "failed")
    assert read_facts(certificate, path).imports == on_gpu.imports
    assert outcomes(on_gpu.imports) == outcomes(outcome.imports) | {"kernels": "passed"}
    assert "import:viewer" not in describe_outcome(on_gpu, "docker")


def test_a_skipped_import_is_shown_and_a_certificate_counts_only_with_its_imports(
    engine, project, gpu, tmp_path, monkeypatch
):
    progress, notes = Progress(), []
    progress.note = notes.append
    with project(skip_imports=("viewer", "misspelt")) as image:
        outcome = examine(engine, image, progress=progress)
        assert (outcome.status, outcomes(outcome.imports)["viewer"]) == ("rehearsed", "skipped")
        assert any("no effect on misspelt:" in note for note in notes)

        monkeypatch.setattr("gpuenv.certify.cpu_run.run_imports", lambda *args, **kwargs: pytest.fail("it ran again"))
        same_run = {"driver": "535.104.05", "gpus": [{"name": "Stand-in", "memory_mib": 1}], "suite": suite_digest()}
        certificate = certificate_for(engine.image(image).content, **same_run)
        keep_certificate(certificate)
        assert examine(engine, image).status == "rehearsed"
        path = keep_certificate(
            certificate, RunFacts(certificate=certificate_digest(certificate), imports=outcome.imports)
        )
        assert examine(engine, image).status == "certified"

        gpu.append(stand_in_driver(tmp_path / "driver"))
        assert examine(engine, image).certificates == (certificate,)
        path.with_suffix(".facts").unlink()
        assert examine(engine, image).certificates != (certificate,)


def test_with_an_older_lock_it_is_a_warning(engine, project):
    with project(lock_format=2) as image:
        outcome = examine(engine, image)
    assert (outcome.status, outcomes(outcome.imports)["viewer"]) == ("rehearsed", "warning")
    assert "only a warning" in describe_outcome(outcome, "docker")
