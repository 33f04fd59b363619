"""The command line's released functions, by their old paths."""

import json
import pkgutil
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

from gpuenv.cli import build_plan, choose, locking, make, reproducing, stacks
from gpuenv.cli.app import create_app
from gpuenv.cli.init import init
from gpuenv.engine import NoEngineError
from gpuenv.errors import InputError
from gpuenv.fleet import FleetPlan
from gpuenv.lock import read_lock
from gpuenv.project import Settings, find_project
from gpuenv.system.host_gpus import HostGpu

LOCK = Path(__file__).parents[1] / "formats/lock-1.yaml"


@pytest.fixture(autouse=True)
def _empty_folder_and_no_engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gpuenv.pipeline.engine_if_any", lambda: nullcontext(NoEngineError("None answers.", "")))


def test_commands_take_their_options_by_position_and_by_name(capsys):
    choose.resolve("mxnet", ["t4"], as_json=True)
    assert json.loads(capsys.readouterr().out)["framework"] == "mxnet"
    init(None, "mxnet", gpu=["t4"])
    assert find_project().settings.gpus == ("t4",)
    for command in (make.build, make.lock, make.render):
        with pytest.raises(InputError, match="both upgraded and kept"):
            command(None, locked=True, upgrade=True)


def test_build_plan_reads_the_context_of_build():
    command = typer.main.get_command(create_app("build")).commands["build"]
    with pytest.raises(InputError, match="--cuda is about one image"):
        build_plan.build_plan(command.make_context("build", ["--plan", "fleet.yaml", "--cuda", "12"]))
    with pytest.raises(InputError, match=r"absent\.yaml"):
        build_plan.build_plan(command.make_context("build", ["--plan", "absent.yaml"]))


def test_make_request_expands_auto(monkeypatch):
    gpu = HostGpu(name="Tesla T4", compute_capability="7.5", driver="470.82.01")
    monkeypatch.setattr("gpuenv.system.host_gpus.detect_gpus", lambda: (gpu,))
    request = stacks.make_request("jax", ["auto"], cuda="")
    assert (request.gpus, request.driver, request.cuda) == ((gpu.name,), gpu.driver, None)
    assert stacks.named_gpus(["auto", "t4"]) == ["t4"]


def test_parameters_become_settings_on_top_of_the_project():
    Path("gpuenv.yaml").write_text("framework: jax\ngpus: [t4]")
    settings = locking.settings_of({"gpu": ["a100"], "apt": ["Git,curl"], "image": "own", "as_json": True})
    assert settings == Settings(gpus=("a100",), apt=("git", "curl"), image="own")
    assert locking.project_of(settings, None).settings == settings.model_copy(update={"framework": "jax"})


def test_a_job_has_the_lock_and_can_be_rendered_and_built_again(monkeypatch):
    rendered, reproduction = [], SimpleNamespace(differences=["a file"])
    monkeypatch.setattr("gpuenv.project.lock.render", lambda *arguments, **options: rendered.append(arguments))
    monkeypatch.setattr("gpuenv._compat.cli.check_reproducible", lambda *arguments, **options: reproduction)
    with locking.locked_job(locking.project_of(Settings(), None, LOCK), given=LOCK) as job:
        job.render(Path("out"))
    assert (job.engine, job.no_engine.message, rendered) == (None, "None answers.", [(read_lock(LOCK), Path("out"))])
    assert "differ in 1 file." in reproducing.check_by_building_again(job, None, "image", True)[1].message


def test_exit_status_of_counts_only_impossible_pairs():
    unlocked = [{"image": "a", "message": "No index.", "hint": "Try again.", "exit_status": 3}]
    plan = FleetPlan(images=(), build=(), certify=(), impossible=(), excluded=(), unlocked=unlocked)
    assert (plan.exit_status, pkgutil.resolve_name("gpuenv.cli.plan:exit_status_of")(plan)) == (3, 0)
