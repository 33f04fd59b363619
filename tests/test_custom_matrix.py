"""A caller's own `Matrix` is used from the project to the workloads. Each stage's folder tests what it changes."""

import shutil

import pytest

from gpuenv.fleet import plan_fleet_file
from gpuenv.lock import write_lock
from gpuenv.matrix import Matrix
from gpuenv.project import ProjectOptions, Settings, build_project, init_project
from gpuenv.system.paths import data_dir


@pytest.fixture
def matrix(tmp_path, monkeypatch):
    """A copy of the matrices with one more GPU. Any use of the built-in ones fails the test."""
    folder = shutil.copytree(data_dir("matrices"), tmp_path / "matrices")
    gpus = folder / "gpus.yaml"
    gpus.write_text(
        gpus.read_text().replace("      GeForce RTX 2080 Ti:", "      Lab Z9000: 24\n      GeForce RTX 2080 Ti:")
    )
    monkeypatch.setattr(
        "gpuenv.matrix.loader._with_site", lambda setting: pytest.fail("the built-in matrices were read")
    )
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return Matrix([folder])


def test_a_project_is_written_for_a_gpu_that_only_the_matrix_knows(matrix, tmp_path):
    (tmp_path / "project/requirements.txt").write_text("torch==2.5.1\n")
    stack = init_project(Settings(gpus=("z9000",), apt=("git",)), matrix=matrix).stack
    assert (stack.version, [gpu.name for gpu in stack.gpus]) == ("2.5.1", ["Lab Z9000"])


@pytest.mark.full
def test_a_lock_is_built_audited_and_rehearsed(engine, toy, matrix, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUENV_ENGINE", engine.name)
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    write_lock(toy.lock, tmp_path / "toy.lock")
    options = ProjectOptions(lock_file=tmp_path / "toy.lock", find_links=toy.sources.find_links)
    assert build_project(options, tag=toy.image, matrix=matrix).outcome.status == "rehearsed"


def test_a_fleet_is_planned_for_such_a_gpu(matrix, tmp_path):
    (tmp_path / "fleet.yaml").write_text("frameworks: [mxnet]\ngpus: [z9000, t4]\nexclude: [{gpu: t4}]")
    plan = plan_fleet_file(tmp_path / "fleet.yaml", matrix=matrix)
    assert [(job.gpu, job.compute_capability) for job in plan.certify] == [("z9000", "7.5")]
