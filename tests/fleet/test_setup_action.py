import os
import subprocess

import pytest
import yaml

from gpuenv.oci import AccessDeniedError
from gpuenv.publish import check_destination
from support.needs import lacking
from support.registry import running_registry
from support.workflows import ROOT

LOG_IN = yaml.safe_load((ROOT / ".github/actions/setup/action.yml").read_text())["runs"]["steps"][-1]["run"]


def test_a_repository_with_no_host_is_refused_before_the_password_goes_anywhere(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "docker").write_text("#!/bin/sh\nexit 9\n")
    (programs / "docker").chmod(0o755)
    env = {"PATH": f"{programs}:{os.defpath}", "RUNNER_TEMP": str(tmp_path), "REPOSITORY": "ada/lab", "LOGIN": "a:b"}
    step = subprocess.run(["bash", "-e", "-c", LOG_IN], env=env, capture_output=True, text=True)
    assert (step.returncode, "HOST/NAME" in step.stdout) == (2, True)


def test_the_login_step_lets_gpuenv_push_and_keeps_the_login_in_the_jobs_own_folder(engine, tmp_path, monkeypatch):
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
