"""The add-ons' adapters against the references, with the real packages that can also compute on a CPU."""

import json
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from gpuenv.certify.addon_workloads import ADDON_WORKLOADS
from gpuenv.certify.judge import Device, Report, Run, judge
from gpuenv.matrix import builtin
from gpuenv.system.paths import data_dir

pytestmark = pytest.mark.full

PACKAGES = {"torchvision": "0.26.0", "torchaudio": "2.11.0", "bitsandbytes": "0.51.0"}


def test_they_give_the_references_numbers(tmp_path):
    site, home = tmp_path / "site", shutil.copytree(data_dir("smoke"), tmp_path / "smoke")
    wanted = ["torch==2.11.0", *(f"{name}=={version}" for name, version in PACKAGES.items())]
    subprocess.run(
        [find_uv_bin(), "pip", "install", "-q", "--python", sys.executable, "--target", site, *wanted], check=True
    )
    for name in ("in", "out", "scratch"):
        (home / name).mkdir()
    outcomes = {}
    for package in PACKAGES:
        listed = builtin().addons.find(package).workload
        workload = ADDON_WORKLOADS[listed.name]
        for name, array in workload.inputs().items():
            array.tofile(home / f"in/it.{name}")
        shapes = {name: array.shape for name, array in workload.inputs().items()}
        entry = {"id": "it", "operation": workload.operation, "settings": workload.settings, "inputs": shapes}
        job = {"adapter": listed.adapter.removesuffix(".py"), "kind": "cpu", "indices": [0], "workloads": [entry]}
        (home / "job.json").write_text(json.dumps(job))
        subprocess.run([sys.executable, "-S", home / "runner.py"], env={"PYTHONPATH": str(site)}, check=True)
        report = Report.model_validate_json((home / "out/it.json").read_text())
        arrays = {name: (home / f"out/it.{name}").read_bytes() for name in report.outputs}
        result = judge(workload, "pytorch", Device("cpu"), Run(report, arrays))
        outcomes[package] = result.message or result.outcome
    shutil.rmtree(site)
    assert outcomes == dict.fromkeys(PACKAGES, "passed")
