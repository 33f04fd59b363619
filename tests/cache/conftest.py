import hashlib

import pytest

from gpuenv.lock import BootstrappedBase, Lock, LockedFile, Sources
from support.toy import toy_stack


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "links").mkdir()
    return Sources(offline=True, find_links=(tmp_path / "links",))


@pytest.fixture
def small_lock(sources):
    """It installs nothing, as for a framework that comes with its base. Its files are only saved and loaded."""

    def file(index, name):
        (sources.find_links[0] / name).write_text(name * 500)
        sha256 = hashlib.sha256(name.encode() * 500).hexdigest()
        return LockedFile(index=index, name=name.partition("-")[0], version="1", file=name, sha256=sha256)

    return Lock(
        stack=toy_stack(python=None, base_image="debian:bookworm-slim"),
        base=BootstrappedBase(suite="bookworm", digest=f"sha256:{'0' * 64}", packages=[file("apt", "libc-1.deb")]),
        build_pip=[file("pip", "builder-1-py3-none-any.whl")],
        stubs=[file("conda-forge", "stubs-1.conda")],
    )
