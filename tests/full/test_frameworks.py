"""Every framework, built and run as a user would. `-s` shows each one's row for docs/reference/frameworks.md."""

import json
import subprocess
import sys
from typing import NamedTuple

import pytest

from gpuenv.engine import ContainerSpec
from gpuenv.image_layout import LABEL_PREFIX, LOCK_LABEL
from gpuenv.lock import read_lock
from support.needs import has_gpu_like

pytestmark = pytest.mark.full


class Case(NamedTuple):
    framework: str
    gpu: str
    skips: str = ""
    """The workloads that it cannot run on a CPU."""
    status: str = "rehearsed"


CASES = {
    "mxnet": Case("mxnet==1.9.1", "rtx2080ti", "fft"),
    "cntk": Case("cntk==2.7", "TITAN RTX", "fft solve data-parallel"),
    "tensorflow-1.15": Case("tensorflow==1.15", "v100"),
    "tensorflow-2.4": Case("tensorflow==2.4", "Quadro T2000"),
    "tensorflow-newest": Case("tensorflow", "h100"),
    "pytorch-1.4": Case("pytorch==1.4", "v100"),
    "pytorch-1.13": Case("pytorch==1.13", "rtx3090"),
    "pytorch-newest": Case("pytorch", "h100"),
    "jax": Case("jax", "h100"),
    "onnxruntime-inference": Case("onnxruntime", "h100", "fft solve training"),
    "onnxruntime-training": Case("onnxruntime-training", "a100", "fft solve data-parallel"),
    "paddle": Case("paddle", "a100", "data-parallel"),
    "cupy": Case("cupy", "h100", status="built"),
}

LIST_UNWANTED = r"""
find / -xdev \( -name 'libcuda.so*' -o -name 'libnvidia-*.so*' -o -path '*/stubs/lib*.so*' \
  -o -name '*.deb' -o -name '*.conda' -o -name '*.tar.bz2' -o \( -name '*.whl' ! -path '*/ensurepip/*' \) \
  -o -path '/root/.cache/*' -o -path '/tmp/*' -o -path '/var/lib/apt/lists/*_Packages*' -o -path '/opt/gpuenv/pkgs/*' \
  \) -print
"""


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_builds_and_runs(case, engine, tag, tmp_path):
    options = ["--framework", case.framework, "--gpu", case.gpu, "--tag", tag, "--json"]
    finished = subprocess.run([sys.executable, "-m", "gpuenv", "build", *options], cwd=tmp_path, stdout=subprocess.PIPE)
    result = json.loads(finished.stdout)

    assert "error" not in result, result["error"]
    assert (result["audit_errors"], result["audit_warnings"]) == ([], [])
    assert {
        workload["name"]: workload["message"] for workload in result["workloads"] if workload["outcome"] == "failed"
    } == {}
    assert finished.returncode == 0
    status = "certified" if has_gpu_like(case.gpu) else case.status
    assert result["status"] == status
    if status == "rehearsed":
        assert {workload["name"] for workload in result["workloads"] if workload["outcome"] == "skipped"} == set(
            case.skips.split()
        )

    stack = result["stack"]
    assert _run(engine, tag, "python", "--version").startswith(f"Python {stack['python']}.")
    installed = json.loads(
        _run(engine, tag, "pip", "list", "--format=json", "--disable-pip-version-check").splitlines()[-1]
    )
    assert stack["package"] in {package["name"].lower().replace("_", "-") for package in installed}
    assert _run(engine, tag, "sh", "-c", LIST_UNWANTED) == ""

    image = engine.image(tag)
    assert image.id == result["image_id"]
    assert image.env["NVIDIA_VISIBLE_DEVICES"] == "all"
    assert "compute" in image.env["NVIDIA_DRIVER_CAPABILITIES"].split(",")
    assert image.labels["org.opencontainers.image.version"] == stack["version"]
    assert image.labels[LOCK_LABEL] == read_lock(tmp_path / "gpuenv.lock").digest
    for name in ("framework", "python", "cuda", "cudnn"):
        assert image.labels.get(LABEL_PREFIX + name) == stack[name]
    print(_row(result))


def _run(engine, image, *command):
    with engine.container(ContainerSpec(image, command)) as container:
        ended = container.run(300)
    assert ended.status == 0, ended.output
    return ended.output


def _row(result):
    stack = result["stack"]
    passed = [workload for workload in result["workloads"] if workload["outcome"] == "passed"]
    worst = max(passed, key=lambda workload: workload["error"], default=None)
    cells = (
        f"{stack['package']} {stack['version']}",
        stack["gpus"][0]["name"],
        stack["python"],
        stack["cuda"],
        stack["cudnn"] or "none",
        f"{result['size'] / 1e9:.0f} GB",
        f"`{result['status']}`",
        str(len(passed)),
        f"{worst['error']:.1e} ({worst['name']})" if worst else "",
    )
    return f"\n| {' | '.join(cells)} |"
