import pytest

from support.hosted_registry import pauses  # noqa: F401
from support.published import KeyPair
from support.publishing import gpuenv, host, ours, repository  # noqa: F401
from support.registry import docker_config  # noqa: F401


@pytest.fixture(autouse=True)
def _no_keys_and_no_gpu(monkeypatch):
    for name in ("GPUENV_SIGNING_KEY", "GPUENV_KEY_PASSWORD", "GPUENV_PUBLIC_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("gpuenv.system.host_gpus.detect_gpus", tuple)


@pytest.fixture
def theirs(tmp_path):
    return KeyPair.make(tmp_path / "theirs")
