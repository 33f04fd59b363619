"""uv on loopback indexes."""

from datetime import date

import pytest

from gpuenv.download.blob_store import is_cached
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock import Sources, fetch, format_lock, lock_stack, read_lock
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import solve_pip
from gpuenv.pipeline import keep_lock
from gpuenv.progress import Progress
from gpuenv.resolver import Request, resolve
from gpuenv.stack import Recipe
from support.files_server import serving
from support.index import ON_A_BASE
from support.registry import free_port
from support.toy import toy_stack, write_wheel


def test_a_lock_holds_no_url_or_password_and_works_through_another_mirror(index, tmp_path, monkeypatch):
    write_wheel(tmp_path / "simple", "toy", "1", requires=["needed"])
    write_wheel(tmp_path / "simple", "needed", "2")
    lock = lock_stack(toy_stack(recipe=Recipe(pip=("toy==1",))), **ON_A_BASE)
    assert [file.name for file in lock.pip] == ["needed", "pip", "toy"]
    assert not [word for word in ("cret", "://", index.address) if word in format_lock(lock)]
    fetch(lock, lock.pip[:1])
    with serving(tmp_path) as mirror:
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{mirror.address}/simple")
        index.credentials = b"closed"
        fetch(lock)
    assert all(is_cached(file.sha256) for file in lock.files())


def test_a_cpu_build_of_the_same_version_is_never_taken(index, tmp_path):
    for version in ("2.13.0", "2.13.0+cpu"):
        write_wheel(tmp_path / "simple", "torch", version)
    lock = lock_stack(toy_stack(recipe=Recipe(pip=("torch==2.13.0",))), **ON_A_BASE)
    assert lock.pip[-1].version == "2.13.0"


def test_the_best_wheel_for_the_images_python_and_glibc_is_locked(index, tmp_path):
    for tag in ("py3-none-any", *(f"cp310-cp310-{platform}" for platform in ("win_amd64", "manylinux2014_x86_64"))):
        write_wheel(tmp_path / "simple", "toy", "1", tag=tag)
    for minor in (28, 34):
        write_wheel(tmp_path / "simple", "toy", "1", tag=f"cp310-cp310-manylinux_2_{minor}_x86_64")
    (locked,) = solve_pip(PipProblem(["toy"]), PipTarget("3.10", "2.31"), Sources())
    assert locked.file == "toy-1-cp310-cp310-manylinux_2_28_x86_64.whl"


def test_an_index_with_no_dates_falls_back_on_the_version_bounds_and_says_so(index, tmp_path):
    for version in ("1.23", "1.24"):
        write_wheel(tmp_path / "simple", "numpy", version)
    notes, progress = [], Progress()
    progress.note = notes.append
    problem = PipProblem(["numpy"], ["numpy<1.24"], date(2022, 1, 1))
    assert solve_pip(problem, PipTarget("3.10", "2.31"), Sources(), progress)[0].version == "1.23"
    assert "no upload dates" in notes[0]


def test_a_conflict_names_both_sides(index, tmp_path):
    write_wheel(tmp_path / "simple", "toy", "1", requires=["numpy>=2"])
    write_wheel(tmp_path / "simple", "numpy", "2")
    with pytest.raises(RefusedError, match=r"(?s)numpy>=2.*numpy<2"):
        solve_pip(PipProblem(["toy"], ["numpy<2"]), PipTarget("3.10", "2.31"), Sources())


PASCAL = Request(framework="pytorch", gpus=("gtx1080",), driver="535", python="3.12")


def test_a_variant_comes_from_pytorchs_own_index(index, tmp_path, monkeypatch):
    stack = resolve(PASCAL)
    write_wheel(tmp_path / "simple", "numpy", "2")
    write_wheel(tmp_path / "simple", "torch", stack.version)
    write_wheel(tmp_path / "whl/cu126", "torch", f"{stack.version}+cu126")
    monkeypatch.setenv("GPUENV_TORCH_INDEX", f"http://me:s3%2Fcret@{index.address}/whl")
    lock = keep_lock(PASCAL, tmp_path / "gpuenv.lock", **ON_A_BASE)
    assert (lock.pip[-1].index, lock.pip[-1].version) == ("pytorch", f"{stack.version}+cu126")
    fetch(lock)
    assert is_cached(lock.pip[-1].sha256)


def test_when_that_index_is_down_the_best_stack_of_the_default_index_is_offered(index, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUENV_TORCH_INDEX", f"http://me:s3%2Fcret@127.0.0.1:{free_port()}/whl")
    with pytest.raises(HostError, match="does not answer") as raised:
        keep_lock(PASCAL, tmp_path / "gpuenv.lock", **ON_A_BASE)
    assert "gpuenv build --framework pytorch==2.7.1" in raised.value.hint
    assert "cret" not in raised.value.message


def test_a_lock_keeps_its_pins_until_it_is_upgraded_and_the_old_one_is_not_lost(index, tmp_path):
    request, path = Request(framework="pytorch==2.11.0", gpus=("h100",), python="3.12"), tmp_path / "gpuenv.lock"
    write_wheel(tmp_path / "simple", "torch", "2.11.0")
    write_wheel(tmp_path / "simple", "numpy", "2")
    first = keep_lock(request, path, **ON_A_BASE)
    write_wheel(tmp_path / "simple", "numpy", "3")
    other_gpu = keep_lock(request.model_copy(update={"gpus": ("a100",)}), path, **ON_A_BASE)
    assert (other_gpu.pip, read_lock(path).stack.gpus[0].compute_capability) == (first.pip, "8.0")
    assert keep_lock(request, path, upgrade=True, **ON_A_BASE).pip[0].version == "3"
    assert read_lock(tmp_path / "gpuenv.lock.old") == other_gpu
