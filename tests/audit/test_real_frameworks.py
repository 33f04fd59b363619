"""Real wheels in a folder that stands for an image, with this host's own system libraries."""

import shutil
from pathlib import Path

import pytest

from gpuenv.audit import audit, inspect_folder
from gpuenv.matrix import find_gpu
from support.libraries import PYTHON, SITE, library
from support.wheels import install

pytestmark = pytest.mark.full

SYSTEM = "c m dl rt pthread util gcc_s stdc++ gomp quadmath z"
CUDA_11 = (
    "cuda-runtime-cu11==11.8.89 cuda-nvrtc-cu11==11.8.89 cublas-cu11==11.11.3.6 cufft-cu11==10.9.0.58 "
    "nvtx-cu11==11.8.86 curand-cu11==10.3.0.86 cusolver-cu11==11.4.1.48 nccl-cu11==2.21.5 cudnn-cu11==8.9.6.50"
)


@pytest.fixture
def root(tmp_path):
    root, system = tmp_path / "root", Path("/usr/lib/x86_64-linux-gnu")
    for folder in (system, Path(PYTHON).parent):
        (root / folder.relative_to("/")).mkdir(parents=True)
    for pattern in ("ld-linux-x86-64.so.2", *(f"lib{name}.so.?" for name in SYSTEM.split())):
        for path in system.glob(pattern):
            shutil.copy(path, root / path.relative_to("/"))
    (root / PYTHON[1:]).write_bytes(library("python"))
    yield root
    shutil.rmtree(root)


def test_mxnet_1_9_suits_turing_and_not_hopper(root):
    site = install(root / SITE[1:], "mxnet-cu112==1.9.1", *(f"nvidia-{pin}" for pin in CUDA_11.split()))
    folders = ":".join(f"/{folder.relative_to(root)}" for folder in site.glob("nvidia/*/lib"))
    inventory = inspect_folder(root, {"LD_LIBRARY_PATH": folders})
    turing = audit(inventory, [find_gpu("rtx2080ti")])
    assert (turing.errors, turing.warnings, turing.cuda, turing.cudnn) == ((), (), "11.8.89", "8.9.6.50")
    (error,) = audit(inventory, [find_gpu("h100")]).errors
    assert error.cause == "arch-too-new"
    assert "libmxnet.so" in error.message


def test_mxnet_1_3_is_not_passed_for_ampere_on_its_ptx(root):
    install(root / SITE[1:], "mxnet-cu90==1.3.0")
    # CUDA 9.0 comes as no wheel. Stand-ins leave the GPU as the only thing to object to.
    for name in (f"lib{stem}.so.9.0" for stem in ("cudart", "cublas", "curand", "cusolver", "cufft")):
        (root / "usr/lib" / name).write_bytes(library(name))
    inventory = inspect_folder(root)
    assert audit(inventory, [find_gpu("v100")]).passed
    report = audit(inventory, [find_gpu("rtx3080")])
    assert report.needs_ptx
    assert [(finding.cause, "CUDA 9.0" in finding.message) for finding in report.errors] == [("arch-too-new", True)]
