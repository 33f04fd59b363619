import json
import subprocess
from pathlib import Path

import pytest
import yaml

from gpuenv.matrix import Matrix, builtin
from support.libraries import library
from support.needs import program

WORKFLOW = Path(__file__).parents[2] / ".github/workflows/matrices.yml"
TORCH = {"torch/lib/libtorch_cuda.so": "sm_80"}


def publish(index, version):
    index.publish("torch", version, {name: library("own.so", (), code) for name, code in TORCH.items()})


def test_the_printed_diff_applies_and_is_what_write_does(gpuenv, index, site, monkeypatch):
    monkeypatch.chdir(site)
    publish(index, "99.0.0")
    status, diff, stderr = gpuenv("matrix", "refresh", "--framework", "torch")
    assert (status, list(site.iterdir())) == (0, [])
    assert "--write makes the change" in stderr
    subprocess.run([program("git"), "apply"], input=diff, text=True, check=True)
    applied = (site / "frameworks/pytorch.yaml").read_text()
    (site / "frameworks/pytorch.yaml").unlink()
    answer = json.loads(gpuenv("matrix", "refresh", "--framework", "torch", "--write", "--json")[1])
    assert [Path(path).read_text() for path in answer["written"]] == [applied]
    assert Matrix(builtin().folders).find_framework("torch").builds[-1].version == "99.0.0"


def test_a_site_corrects_a_row_of_gpuenvs_in_its_own_folder(gpuenv, index, site):
    publish(index, "2.11.0")
    command = ("matrix", "verify", "--framework", "pytorch==2.11.0")
    status, _, stderr = gpuenv(*command)
    assert status == 1
    assert "pytorch 2.11.0 (cu130): `sass` is 80, not 75" in stderr
    assert gpuenv(*command, "--write")[0] == 0
    builds = Matrix(builtin().folders).find_framework("torch").builds
    assert [build.sass for build in builds if (build.version, build.variant) == ("2.11.0", "cu130")] == [("80",)]


def test_a_deleted_release_fails_even_with_write(gpuenv, index, site):
    status, diff, stderr = gpuenv("matrix", "verify", "--framework", "cntk==2.6", "--write")
    assert (status, diff) == (1, "")
    assert "no Linux x86-64 wheel of cntk-gpu 2.6" in stderr


@pytest.mark.parametrize("framework", ["matlab", "nothing", "pytorch==77"])
def test_bad_input(gpuenv, index, framework):
    assert gpuenv("matrix", "verify", "--framework", framework)[0] == 2


def test_the_workflow_passes_actionlint():
    subprocess.run([program("actionlint"), WORKFLOW], check=True)


def test_the_job_that_reads_wheels_cannot_write():
    workflow = yaml.safe_load(WORKFLOW.read_text())
    assert workflow["permissions"] == {}
    for job in workflow["jobs"].values():
        scripts = "\n".join(step.get("run", "") for step in job["steps"])
        assert "${{" not in scripts
        assert "write" not in job["permissions"].values() or not ("pip " in scripts or "gpuenv matrix" in scripts)
