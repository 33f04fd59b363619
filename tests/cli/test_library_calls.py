"""The functions behind the commands that need no engine to test, called from Python."""

from pathlib import Path

import pytest

from gpuenv.audit import audit_image
from gpuenv.certify import certify_image
from gpuenv.errors import InputError
from gpuenv.fleet import build_fleet_file, plan_fleet_file
from gpuenv.publish import create_key_pair, load_signing_key, publish_image
from gpuenv.upkeep import MatrixUpdate, Row
from gpuenv.use import export_image


@pytest.fixture(autouse=True)
def _empty_folder_and_no_engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    for name in ("GPUENV_ENGINE", "GPUENV_KEY_PASSWORD", "GPUENV_SIGNING_KEY"):
        monkeypatch.delenv(name, raising=False)
    Path("fleet.yaml").write_text("frameworks: [mxnet]\ngpus: [t4, a100]")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: audit_image("any", gpus=["rtx2800ti"]), "rtx2800ti"),
        (lambda: certify_image("any", scripts=[Path("absent.py")]), "absent.py"),
        (lambda: certify_image("absent.sif"), "absent.sif"),
        (lambda: publish_image("any", "localhost/lab", candidate=True, tags=["v1"]), "neither signed nor tagged"),
        (lambda: publish_image("any", "localhost/lab"), "signing key"),
        (lambda: plan_fleet_file(Path("fleet.yaml"), key_files=[Path("lab.pub")]), "none is named"),
        (lambda: build_fleet_file(Path("fleet.yaml"), repository="localhost/lab"), "signing key"),
        (lambda: export_image(None, "devcontainer", "any", output=Path("fleet.yaml")), "exists"),
        (lambda: export_image(None, "apptainer", "any", output=Path("image.tar")), "does not end in"),
    ],
)
def test_wrong_input_is_refused_before_an_engine_is_needed(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_a_fleet_file_is_planned_with_its_locks_beside_it():
    plan = plan_fleet_file(Path("fleet.yaml"), gpus=["a100"])
    assert ([job.gpu for job in plan.certify], plan.build[0].lock.parent) == (["a100"], Path("fleet.locks"))


def test_a_new_key_asks_for_a_password_only_if_the_variable_is_unset(monkeypatch):
    pair = create_key_pair("lab.key", lambda: "secret")
    assert (pair.private_key, pair.public_key, pair.has_password) == (Path("lab.key"), Path("lab.pub"), True)
    assert load_signing_key(pair.private_key, lambda: "secret").public.fingerprint == pair.fingerprint
    monkeypatch.setenv("GPUENV_KEY_PASSWORD", "")
    assert not create_key_pair("other", lambda: "secret").has_password


@pytest.mark.parametrize(
    ("problem", "written", "expected"), [(None, False, True), (None, True, False), ("Yanked.", True, True)]
)
def test_a_matrix_update_needs_attention_until_it_is_written_and_has_no_problem(problem, written, expected):
    correction = {"key": "cuda", "was": "11.2", "found": "11.8"}
    row = Row(framework="jax", version="1", variant="cuda", corrections=[correction], problem=problem)
    assert MatrixUpdate((row,), (), "", written).needs_attention == expected
