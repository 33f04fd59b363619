"""The contract of the command line: exit statuses, JSON, and no traceback."""

import json
import subprocess
import sys

import pytest
import typer

from gpuenv.cli.app import create_app, run
from gpuenv.doctor import installed_frameworks
from gpuenv.lock import Sources, read_lock, write_lock
from gpuenv.system.host_gpus import HostGpu, detect_gpus
from support.images import unique_tag
from support.registry import free_port


@pytest.fixture
def gpuenv(capsys, tmp_path, monkeypatch):
    """Run a command with --json in an empty folder, and return its exit status and its one object."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = run([*map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return command


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("build --framework mxnet --gpu rtx2800ti", 2, "RTX 2080 Ti"),
        ("build --framework mxnett --gpu rtx2080ti", 2, "nearest is mxnet"),
        ("build --framework mxnet --gpu h100", 1, "pytorch"),
        ("build --framework pytorch --gpu gh200", 1, "Arm"),
        ("build --gpu h100", 2, "--framework"),
        ("build --lock absent.lock", 2, "absent.lock"),
        ("build --lock gpuenv.lock --framework mxnet", 2, "--lock"),
        ("build --framework mxnet --gpu t4 --tag Not/Valid", 2, "not a valid image name"),
        ("build --framework mxnet --gpu t4 --script absent.py", 2, "absent.py"),
        ("lock --framework mxnet --gpu t4 --find-links absent", 2, "not a folder"),
        ("build --frameworks mxnet", 2, "--framework"),
        ("build --locked --upgrade", 2, "The options are --upgrade and --locked."),
        ("build --plan fleet.yaml --publish", 2, "--publish is about one image"),
        ("fleet build absent.yaml", 2, "absent.yaml"),
        ("fleet build fleet.yaml --framework jax", 2, "No such option"),
        ("fleet build fleet.yaml --driver 470 --driver 535", 2, "470 and as 535"),
    ],
)
def test_bad_input_gets_its_status_and_a_next_step_and_writes_nothing(gpuenv, tmp_path, arguments, status, words):
    actual, answer = gpuenv(*arguments.split())
    assert actual == status
    assert words in answer["error"]["message"] + answer["error"]["hint"]
    assert answer["error"]["hint"]
    assert not list(tmp_path.glob("gpuenv*"))


def test_a_traceback_needs_debug():
    command = [sys.executable, "-m", "gpuenv", "resolve", "--framework", "none"]
    plain, debug = (subprocess.run(command + more, capture_output=True, text=True) for more in ([], ["--debug"]))
    assert (plain.returncode, plain.stdout, "Traceback" in plain.stderr) == (2, "", False)
    assert "Traceback" in debug.stderr


def test_every_command_has_an_example():
    def leaves(command):
        children = getattr(command, "commands", {}).values()
        return [leaf for child in children for leaf in leaves(child)] or [command]

    assert [leaf.name for leaf in leaves(typer.main.get_command(create_app())) if "Example" not in leaf.help] == []


def test_build_of_a_lock_answers_with_the_contracts_keys(gpuenv, engine, toy, tmp_path, monkeypatch):
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    write_lock(toy.lock, tmp_path / "toy.lock")
    status, answer = gpuenv("build", "--lock", "toy.lock", "--tag", toy.image, "--junit", "results.xml")
    assert (status, answer["status"], answer["certified_for"]) == (0, "rehearsed", [])
    assert (answer["image"], answer["image_id"]) == (toy.image, engine.image(toy.image).id)
    assert answer["stack"]["package"] == "mxnet-cu112"
    assert {"name", "device", "outcome", "error"} <= set(answer["workloads"][0])
    assert 'failures="0"' in (tmp_path / "results.xml").read_text()

    assert gpuenv("certify", toy.image)[0] == 3

    monkeypatch.setattr("gpuenv.publish.check_destination", lambda repository: None)
    gpuenv("keygen")
    status, answer = gpuenv(
        "build", "--lock=toy.lock", f"--tag={toy.image}", "--push=127.0.0.1:9/x", "--key=gpuenv.key"
    )
    assert (status, answer["status"], answer["publication"]) == (1, "rehearsed", None)
    assert "Nothing was pushed" in answer["error"]["message"]


def test_with_no_engine_the_dockerfile_is_still_written(gpuenv, toy, tmp_path, monkeypatch):
    monkeypatch.delenv("GPUENV_ENGINE", raising=False)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setattr("gpuenv.pipeline.lock_stack", lambda *arguments, **options: toy.lock)
    status, answer = gpuenv("build", "--framework", "mxnet", "--gpu", "rtx2080ti", "--tag", unique_tag())
    assert status == 3
    assert "install podman" in answer["error"]["hint"]
    assert read_lock(tmp_path / "gpuenv.lock").digest == toy.lock.digest
    assert "FROM scratch" in (tmp_path / "gpuenv-build/Dockerfile").read_text()


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return install


def test_an_old_driver_that_cannot_name_the_capability_still_names_the_gpu(nvidia_smi):
    nvidia_smi("case $1 in *compute_cap*) exit 2;; *) echo 'GeForce RTX 2080 Ti, 440.33.01';; esac")
    assert detect_gpus() == (HostGpu(name="GeForce RTX 2080 Ti", compute_capability=None, driver="440.33.01"),)


def test_doctor_gives_a_remedy_for_each_problem(gpuenv, nvidia_smi, tmp_path, monkeypatch):
    nvidia_smi("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")
    monkeypatch.delenv("GPUENV_ENGINE", raising=False)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    status, answer = gpuenv("doctor")
    problems = {
        observation["topic"]: observation["remedy"]
        for observation in answer["observations"]
        if observation["state"] == "problem"
    }
    assert status == 1
    assert "podman" in problems["Engine"]
    assert "While DOCKER_HOST is set" in problems["Engine"]
    assert "reboot" in problems["GPU"]


def test_doctor_checks_the_installed_frameworks_against_this_hosts_gpu():
    installed = {"torch": "2.0.1", "nvidia_cuda_runtime_cu11": "11.7.99", "numpy": "1.26.4"}
    h100 = HostGpu(name="NVIDIA H100 PCIe", compute_capability="9.0", driver="580.65.06")
    observations = {observation.topic: observation for observation in installed_frameworks(installed, [h100])}
    assert observations["torch 2.0.1"].state == "problem"
    assert observations["torch 2.0.1"].remedy.startswith("gpuenv build --framework pytorch==")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_that_cannot_be_written_is_the_hosts_failure(options):
    command = [sys.executable, "-m", "gpuenv", "resolve", "--framework", "mxnet", "--gpu", "t4", *options]
    with open("/dev/full", "w") as full:  # noqa: PTH123
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ended.returncode, "No space left" in ended.stderr) == (3, True)
    assert "Traceback" not in ended.stderr
    assert "Exception" not in ended.stderr


def test_a_user_with_no_home_is_told_to_name_a_cache_and_then_needs_no_home(tmp_path, monkeypatch, capsys):
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "GPUENV_CACHE_DIR", "GPUENV_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 54321)
    assert run(["cache", "show"]) == 3
    assert "Set GPUENV_CACHE_DIR" in capsys.readouterr().err
    monkeypatch.setenv("GPUENV_CACHE_DIR", str(tmp_path))
    assert run(["cache", "show", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["data_folder"] == str(tmp_path)
    assert Sources().uv_environment()["HOME"].startswith(str(tmp_path))
    assert run(["catalog", f"127.0.0.1:{free_port()}/lab"]) == 3
    assert run(["run", "--volume", "~/data:/data"]) == 2
    assert "This is a bug" not in capsys.readouterr().err
