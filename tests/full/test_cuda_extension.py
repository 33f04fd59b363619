"""A project's own CUDA extension, compiled with no GPU and audited, for each major CUDA."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpuenv.audit import inspect_image
from gpuenv.system.paths import CacheFolder

pytestmark = pytest.mark.full


def gpuenv(*arguments, status=0):
    command = [sys.executable, "-m", "gpuenv", *map(str, arguments)]
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished


@pytest.mark.parametrize(("release", "cuda"), [("1.13.1", "11"), ("2.5.1", "12"), ("2.14.1", "13")])
def test_it_is_compiled_once_for_the_named_gpus_alone(engine, tag, tmp_path, monkeypatch, release, cuda):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[2] / "examples/cuda-extension", tmp_path / "project"))
    settings = {"framework": f"pytorch=={release}", "gpus": ["t4", "a100"], "pip": ["-e ."], "image": tag}
    Path("gpuenv.yaml").write_text(json.dumps(settings))

    first = gpuenv("build", "--json")
    result = json.loads(first.stdout)
    assert "compiled twice.cu" in first.stderr
    assert (result["stack"]["cuda"][:2], result["audit_errors"]) == (cuda, [])
    assert [warning for warning in result["audit_warnings"] if "twice" in warning] == []
    assert ("twice", "imported") in [(package["name"], package["outcome"]) for package in result["packages"]]
    inventory = inspect_image(engine, tag)
    (code,) = (elf.code for path, elf in inventory.binaries.items() if "/twice/" in path)
    assert (code.sass, code.ptx) == (("75", "80"), ())
    assert list(filter(inventory.has_file, ("*/bin/nvcc", "*/bin/g++*"))) == []
    audited = json.loads(gpuenv("audit", tag, "--gpu", "h100", "--json", status=1).stdout)
    assert ("twice", "extension-mismatch") in [(error["package"], error["cause"]) for error in audited["errors"]]
    if cuda != "12":
        return

    gpuenv("cache", "save", tmp_path / "all.tar")
    shutil.rmtree(CacheFolder.BUILT.path)
    gpuenv("cache", "load", tmp_path / "all.tar")
    (tmp_path / "all.tar").unlink()
    with Path("twice/__init__.py").open("a") as module:
        module.write("EDITED = True\n")
    assert "that wheel is reused" in gpuenv("build").stderr
    engine.remove_image(result["image_id"])

    Path("twice.cu").write_text("#include <THC/THC.h>\n")
    failure = json.loads(gpuenv("build", "--json", status=1).stdout)["error"]["message"].splitlines()
    assert ("THC/THC.h: No such file" in failure[1], failure[-1]) == (True, "Likeliest cause: extension-mismatch")
