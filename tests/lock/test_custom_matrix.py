"""A `Matrix` of the caller's own decides how a stack is locked and rendered, with no help from the built-in one."""

import shutil

import pytest

from gpuenv.errors import InputError, RefusedError
from gpuenv.image import default_name, render, render_dockerfile
from gpuenv.lock import Additions, lock_additions, lock_stack
from gpuenv.lock.model import FORMAT
from gpuenv.lock.staleness import request_digest, why_stale
from gpuenv.matrix import Matrix
from gpuenv.resolver import Request, resolve
from gpuenv.system.paths import data_dir
from support.index import ON_A_BASE
from support.toy import write_wheel

REQUEST = Request(framework="labtorch==2.11.0", gpus=("h100",), python="3.12")
EDITS = {
    "tools.yaml": {
        "nvidia_packages: [": "nvidia_packages: [lab-blas, ",
        "nvidia_debs: [": "nvidia_debs: [lab-driver, ",
        "  by_framework:\n": "  by_framework:\n    labtorch: [lab/unused.a]\n",
    },
    "companions.yaml": {"  torchaudio:": "  lab-audio:", ': "==2.11.0"': ': "==1.*"'},
    "frameworks/pytorch.yaml": {"name: pytorch": "name: labtorch"},
}


@pytest.fixture
def matrix(tmp_path):
    """The built-in matrices with PyTorch renamed, and with other build tools and companions."""
    folder = shutil.copytree(data_dir("matrices"), tmp_path / "matrices")
    for name, replacements in EDITS.items():
        text = (folder / name).read_text()
        for old, new in replacements.items():
            assert old in text
            text = text.replace(old, new)
        (folder / name).write_text(text)
    (folder / "frameworks/pytorch.yaml").rename(folder / "frameworks/labtorch.yaml")
    return Matrix([folder])


@pytest.fixture
def lock(matrix, index, tmp_path):
    write_wheel(tmp_path / "simple", "torch", "2.11.0", requires=["lab-blas"])
    for name, version in [("numpy", "2"), ("lab-blas", "1"), ("lab-audio", "1"), ("lab-audio", "2")]:
        write_wheel(tmp_path / "simple", name, version)
    return lock_stack(resolve(REQUEST, matrix), matrix=matrix, **ON_A_BASE)


def test_additions_follow_its_framework_and_companions(lock, matrix):
    additions = Additions(pip=("lab-audio",))
    extended = lock_additions(lock, additions, matrix=matrix)
    assert {file.name: file.version for file in extended.pip if file.added} == {"lab-audio": "1"}
    with pytest.raises(InputError, match="No framework is known as 'labtorch'"):
        lock_additions(lock, additions)


@pytest.mark.parametrize(
    ("additions", "message"),
    [(Additions(pip=("lab-blas==2",)), "it has lab-blas 1"), (Additions(apt=("lab-driver",)), "lab-driver would hide")],
)
def test_its_nvidia_packages_are_protected(lock, matrix, additions, message):
    with pytest.raises(RefusedError, match=message):
        lock_additions(lock, additions, matrix=matrix)


def test_its_build_tools_decide_the_layers_and_the_excluded_files(lock, matrix, tmp_path):
    lock, folder = lock.model_copy(update={"tools": ()}), tmp_path / "rendered"  # The index's uv holds no program.
    render(lock, folder, matrix=matrix)
    assert [path.name for path in folder.glob("layers/cuda-1/*.whl")] == ["lab_blas-1-py3-none-any.whl"]
    assert "lab/unused.a" in (folder / "tools/steps/left-out.txt").read_text().splitlines()
    assert (folder / "Dockerfile").read_text() == render_dockerfile(lock, matrix=matrix) != render_dockerfile(lock)


def test_it_decides_whether_a_lock_is_stale(lock, matrix):
    lock = lock.model_copy(update={"format": FORMAT, "request": request_digest(REQUEST, "base", matrix=matrix)})
    reworded, other_gpu = (REQUEST.model_copy(update={"gpus": (gpu,)}) for gpu in ("H100", "a100"))
    assert why_stale(lock, reworded, None, "base", matrix=matrix) == ""
    assert "A100" in why_stale(lock, other_gpu, None, "base", matrix=matrix)


def test_its_default_stack_gets_a_name_with_no_hash(matrix):
    stack = resolve(REQUEST.model_copy(update={"python": None}), matrix)
    assert default_name(stack, matrix=matrix) == f"localhost/gpuenv/labtorch:2.11.0-cuda{stack.cuda}-sm90"
