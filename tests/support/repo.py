"""A project folder and a dated package index on loopback, as a fixture."""

import json
import os
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from gpuenv.cli.app import run
from gpuenv.lock import read_lock
from gpuenv.lock.base_image import BaseContents
from support.registry import free_port
from support.static_index import list_file, serving_folder
from support.toy import write_wheel

TORCH = {"1.11.0": "2022-03-10", "2.1.0": "2023-10-04", "2.6.0": "2025-01-29", "2.11.0": "2026-03-23"}
TORCH |= {"2.14.0": "2026-09-01", "2.16.0": "2026-12-01"}


@pytest.fixture
def repo(index, tmp_path, monkeypatch, capsys):
    """An empty folder, an index with some releases of torch, and a base with every Python. PyTorch's index is down."""
    pythons = {f"3.{minor}": f"/bin/python3.{minor}" for minor in range(7, 15)}
    monkeypatch.setattr("gpuenv.lock.solve.inspect_base", lambda *given: BaseContents("2.36", pythons))
    monkeypatch.setattr("gpuenv.pipeline.engine_if_any", lambda: nullcontext(object()))
    monkeypatch.setenv("GPUENV_TORCH_INDEX", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setattr("gpuenv.lock.python.merged_index._RETRY_PAUSES", ())
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")

    def offer(name, release, uploaded, *requires, tag="py3-none-any", **attributes):
        list_file(write_wheel(tmp_path / "main" / name, name, release, None, requires, tag), uploaded, **attributes)

    def gpuenv(*arguments, status=0):
        actual, printed = run([*arguments, "--json"]), capsys.readouterr()
        assert actual == status, printed.err + printed.out
        return SimpleNamespace(**json.loads(printed.out), said=printed.err)

    def lock(settings, status=0):
        Path("gpuenv.yaml").write_text(f"base_image: base\ncompiler: false\n{settings}")
        result = gpuenv("lock", status=status)
        if not status:
            result.lock = read_lock(Path("gpuenv.lock"))
            result.pins = {file.name: file.version for file in result.lock.pip}
        return result

    def init(requirements, gpu, *more, status=0):
        Path("requirements.txt").write_text(requirements)
        result = gpuenv("init", "--gpu", gpu, *more, status=status)
        result.overrides = None if status else yaml.safe_load(Path("gpuenv.yaml").read_text()).get("overrides")
        return result

    for release, day in TORCH.items():
        offer("torch", release, day)
    for name, release in {"pip": "1", "uv": version("uv"), "setuptools": "60", "numpy": "1.22"}.items():
        offer(name, release, "2020-01-01")
    with serving_folder(tmp_path) as address:
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/main")
        yield SimpleNamespace(
            offer=offer, gpuenv=gpuenv, lock=lock, init=init, index=tmp_path / "main", address=address
        )
