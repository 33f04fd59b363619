import json
import os
import sys
from importlib.metadata import version

import pytest

from gpuenv.engine.push_pull import name_image
from gpuenv.lock import LocalBase
from gpuenv.lock.python.solve import pins_of
from gpuenv.resolver import Request, resolve
from support.commands import host  # noqa: F401
from support.files_server import server  # noqa: F401
from support.own_engines import OwnDocker, OwnPodman, own_engine
from support.tiny import Hold, tiny_base
from support.toy import write_wheel

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]


@pytest.fixture
def hold():
    hold = Hold()
    yield hold
    hold.release()


def _with_tiny_base(kind, folder):
    with own_engine(kind) as own:
        with own.connected() as engine, tiny_base(engine, folder) as tag:
            name_image(engine, tag, "localhost/tiny-base:1")
            own.base = LocalBase(image="localhost/tiny-base:1", digest=engine.image(tag).content.digest)
        yield own


@pytest.fixture(scope="package")
def own_docker(tmp_path_factory):
    yield from _with_tiny_base(OwnDocker, tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="package")
def own_podman(tmp_path_factory):
    yield from _with_tiny_base(OwnPodman, tmp_path_factory.mktemp("base"))


@pytest.fixture(params=["docker", "podman"])
def own(request, host):  # noqa: F811
    """An engine of the tests' own, with the tiny base. `host` uses it."""
    engine = request.getfixturevalue(f"own_{request.param}")
    engine.start()
    host.env |= engine.env
    return engine


@pytest.fixture
def lock_cupy(host, server, own, monkeypatch):  # noqa: F811
    """The command that locks one small stack, all of which is in a pip index and a conda channel on `server`."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    stack = resolve(Request(framework="cupy", gpus=("a100",)))
    for name, release in (pins_of(stack.recipe.pip) | {"pip": "1", "uv": version("uv")}).items():
        write_wheel(server.folder / "simple", name, release)
    python = {"name": "python", "version": f"{stack.python}.0", "build": "0", "build_number": 0, "sha256": "0" * 64}
    for platform, packages in {"linux-64": {"python-3-0.tar.bz2": python}, "noarch": {}}.items():
        (server.folder / "conda" / platform).mkdir(parents=True)
        (server.folder / "conda" / platform / "repodata.json").write_text(json.dumps({"packages": packages}))
    (host.root / "pip.conf").write_text(f"[global]\nindex_url = http://{server.address}/simple\n")
    host.env |= {"PIP_CONFIG_FILE": str(host.root / "pip.conf"), "UV_CACHE_DIR": str(host.root / "uv")}
    host.env |= {"UV_NO_CONFIG": "1", "GPUENV_CONDA_CHANNEL": f"http://{server.address}/conda"}
    return "lock", "--framework", "cupy", "--gpu", "a100", "--base-image", own.base.image
