"""The projects under examples/, built and trained with the commands of docs/reference/projects.md."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpuenv.project import find_project
from support.needs import has_gpu_like
from support.registry import free_port

pytestmark = pytest.mark.full

EXAMPLES = Path(__file__).parents[2] / "examples"
KERNEL = "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }\nint main() { return 0; }\n"


@pytest.fixture
def enter(tmp_path, monkeypatch, tag):
    """Goes into a copy of an example, whose image has the name that is removed afterwards."""

    def enter(name):
        folder = shutil.copytree(EXAMPLES / name, tmp_path / "a project", ignore=shutil.ignore_patterns("*.lock*"))
        with (folder / "gpuenv.yaml").open("a") as file:
            file.write(f"image: {tag}\n")
        monkeypatch.chdir(folder)

    return enter


def gpuenv(*arguments, prefix=()):
    command = [*prefix, sys.executable, "-m", "gpuenv", *map(str, arguments)]
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    assert finished.returncode == 0, finished.stdout
    return finished.stdout


def build(*options, prefix=()):
    result = json.loads(gpuenv("build", "--json", *options, prefix=prefix))
    assert (result["audit_errors"], result["audit_warnings"]) == ([], [])
    assert result["status"] == ("certified" if has_gpu_like(*find_project().settings.gpus) else "rehearsed")
    print(f"\n{result['stack']['package']} {result['stack']['version']}: {result['size'] / 1e9:.1f} GB")
    return result


def train(product):
    printed = gpuenv("run", "--", "python", "train.py")
    print(printed.splitlines()[-1])
    assert float(re.search(r"^accuracy (\S+)", printed, re.MULTILINE)[1]) > 0.9
    assert Path(product).stat().st_uid == os.getuid()


def cut_off(monkeypatch):
    """Every proxy leads nowhere and, when the test runs as root, the command has no network interface either."""
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    prefix = ["unshare", "--net"]
    return prefix if shutil.which("unshare") and not subprocess.run([*prefix, "true"]).returncode else []


def test_mxnet_from_a_saved_archive_with_an_empty_cache_and_no_network(enter, cache, tmp_path, monkeypatch):
    enter("mxnet-digits")
    archive = tmp_path / "digits.tar"
    gpuenv("lock")
    gpuenv("cache", "save", archive)
    shutil.rmtree(cache)
    cache.mkdir()

    no_network = cut_off(monkeypatch)
    gpuenv("cache", "load", archive, prefix=no_network)
    archive.unlink()
    build("--locked", "--offline", prefix=no_network)
    train("digits.params")


def test_tensorflow_with_its_own_workload(enter):
    enter("tensorflow-lstm")
    result = build()
    assert result["stack"]["version"] == "2.4.4"
    assert [workload["outcome"] for workload in result["workloads"] if "check_saving" in workload["name"]] == ["passed"]
    train("lstm.h5")


def test_pytorch_with_jupyterlab_and_compilers(enter):
    enter("pytorch-lab")
    cuda = build()["stack"]["cuda"]
    train("stripes")
    assert re.match(r"\d+\.\d+", gpuenv("run", "--", "jupyter", "lab", "--version"))
    assert f"release {cuda}" in gpuenv("run", "--", "nvcc", "--version")
    Path("kernel.cu").write_text(KERNEL)
    gpuenv("run", "--", "nvcc", "-arch=sm_90", "-o", "kernel", "kernel.cu")
    compiled = "import torch; print(torch.compile(lambda x: (x * 2).sum())(torch.ones(4)).item())"
    assert gpuenv("run", "--", "python", "-c", compiled).strip() == "8.0"
