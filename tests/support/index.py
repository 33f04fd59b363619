"""A package index on loopback, as a fixture."""

import os
from importlib.metadata import version

import pytest

from gpuenv.lock import LocalBase
from gpuenv.lock.base_image import BaseContents
from support.files_server import serving
from support.toy import write_wheel

ON_A_BASE = {"base_image": "base", "engine": object()}


@pytest.fixture
def index(tmp_path, monkeypatch):
    """pip's settings name it, with a password. The base has its own Python, so nothing else is asked."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    base, pythons = LocalBase(image="base", digest="sha256:" + "0" * 64), {"3.10": "/bin/python", "3.12": "/bin/python"}
    monkeypatch.setattr("gpuenv.lock.solve.find_base", lambda *given: base)
    monkeypatch.setattr("gpuenv.lock.solve.inspect_base", lambda *given: BaseContents("2.31", pythons))
    write_wheel(tmp_path / "simple", "pip", "1")
    write_wheel(tmp_path / "simple", "uv", version("uv"))
    with serving(tmp_path, credentials=b"me:s3/cret") as server:
        (tmp_path / "pip.conf").write_text(f"[global]\nindex_url = http://me:s3%2Fcret@{server.address}/simple\n")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        monkeypatch.setenv("UV_NO_CACHE", "1")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        yield server
