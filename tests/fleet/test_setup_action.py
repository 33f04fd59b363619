import json
import os
import subprocess
import sys

import pytest
import yaml

from gpuenv.engine import connect
from gpuenv.oci import AccessDeniedError
from gpuenv.publish import check_destination
from support.needs import lacking, program
from support.registry import running_registry
from support.workflows import ROOT, evaluate

STEPS = yaml.safe_load((ROOT / ".github/actions/setup/action.yml").read_text())["runs"]["steps"]
LOG_IN = STEPS[-1]["run"]


@pytest.mark.parametrize(
    ("pythons", "chosen"),
    [
        ({"python3": "pass", "python3.12": "pass"}, "python3"),
        ({"python3": "sys.version_info = (3, 10)", "python3.12": "pass"}, "python3.12"),
        ({"python3": "sys.modules['ensurepip'] = None"}, None),
        ({}, None),
    ],
)
def test_the_runners_own_python_is_used_where_it_is_new_enough(tmp_path, pythons, chosen):
    find, download, install = STEPS[:3]
    for name, change in pythons.items():
        (tmp_path / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "import sys; {change}; $2"\n')
        (tmp_path / name).chmod(0o755)
    (output := tmp_path / "output").touch()
    env = {"PATH": str(tmp_path), "GITHUB_OUTPUT": str(output)}
    subprocess.run([program("bash"), "-e", "-c", find["run"]], env=env, check=True)
    steps = {find["id"]: {"outputs": dict(line.split("=", 1) for line in output.read_text().splitlines())}}
    assert evaluate("${{" + download["if"] + "}}", {"steps": steps}) == (chosen is None)
    steps[download["id"]] = {"outputs": {"python-path": "downloaded"}}
    assert evaluate(install["env"]["PYTHON"], {"steps": steps}) == (str(tmp_path / chosen) if chosen else "downloaded")


def test_a_repository_with_no_host_is_refused_before_the_password_goes_anywhere(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "docker").write_text("#!/bin/sh\nexit 9\n")
    (programs / "docker").chmod(0o755)
    env = {"PATH": f"{programs}:{os.defpath}", "RUNNER_TEMP": str(tmp_path), "REPOSITORY": "ada/lab", "LOGIN": "a:b"}
    step = subprocess.run(["bash", "-e", "-c", LOG_IN], env=env, capture_output=True, text=True)
    assert (step.returncode, "HOST/NAME" in step.stdout) == (2, True)


def test_the_login_step_lets_gpuenv_push_and_keeps_the_credentials_in_the_jobs_own_folder(
    engine, tmp_path, monkeypatch
):
    if engine.name.lower() != "docker":
        lacking("only Docker logs in to a loopback registry without TLS")
    (tmp_path / "htpasswd").write_text("ada:$2b$04$C3M.o.AahgApVKUznq9uvu7Bq/PoZdgfPgyNwm2nm95Xfdya/y46m\n")  # hunter2
    with running_registry(tmp_path, auth={"htpasswd": {"realm": "test", "path": str(tmp_path / "htpasswd")}}) as host:
        with pytest.raises(AccessDeniedError):
            check_destination(f"{host}/lab")
        runner = {"RUNNER_TEMP": str(tmp_path / "temp"), "GITHUB_ENV": str(tmp_path / "env")}
        env = os.environ | runner | {"REPOSITORY": f"{host}/lab", "LOGIN": "ada:hunter2"}
        subprocess.run(["bash", "-e", "-c", LOG_IN], env=env, check=True)
        for line in (tmp_path / "env").read_text().splitlines():
            name, value = line.split("=", 1)
            assert value.startswith(runner["RUNNER_TEMP"])
            monkeypatch.setenv(name, value)
        check_destination(f"{host}/lab")


@pytest.mark.parametrize("each_engine", ["docker"], indirect=True)
def test_the_login_step_keeps_the_runners_engine_and_buildx_and_avoids_its_keyring(each_engine, tmp_path, monkeypatch):
    own, programs, socket = tmp_path / "own", tmp_path / "bin", tmp_path / "rootless.sock"
    socket.symlink_to(each_engine.api._custom_adapter.socket_path)
    (own / "cli-plugins").mkdir(parents=True)
    (own / "cli-plugins/docker-buildx").touch()
    programs.mkdir()
    for name in ("pass", "docker-credential-pass", "docker-credential-secretservice"):
        (programs / name).write_text("#!/bin/sh\necho {}\n")
        (programs / name).chmod(0o755)
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(own))
    for words in (["create", "rootless", f"--docker=host=unix://{socket}"], ["use", "rootless"]):
        subprocess.run(["docker", "context", *words], check=True)
    with running_registry(tmp_path / "registry") as host:
        runner = {"RUNNER_TEMP": str(tmp_path / "temp"), "GITHUB_ENV": str(tmp_path / "env")}
        inputs = {"REPOSITORY": f"{host}/lab", "LOGIN": "ada:hunter2", "PATH": f"{programs}:{os.environ['PATH']}"}
        subprocess.run(["bash", "-e", "-c", LOG_IN], env=os.environ | runner | inputs, check=True)
    folder = tmp_path / "temp/gpuenv/logins"
    monkeypatch.setenv("DOCKER_CONFIG", str(folder))
    with connect("docker") as engine:
        assert engine.address == f"unix://{socket}"
    assert (folder / "cli-plugins/docker-buildx").exists()
    assert json.loads((folder / "config.json").read_text())["auths"][host].get("auth")
