"""A user's packages on top of a stack, solved by uv on a loopback index."""

import shutil
import subprocess
import tarfile
from datetime import date
from pathlib import Path

import pytest

from gpuenv.download.blob_store import is_cached
from gpuenv.download.downloader import Downloader
from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import RefusedError
from gpuenv.image import render_dockerfile
from gpuenv.lock import Additions, Sources, fetch, format_lock, lock_additions, lock_stack, parse_lock, read_lock
from gpuenv.lock.python.git import pack_commit
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.sdist import read_build_requirements
from gpuenv.lock.python.solve import solve_pip
from gpuenv.matrix import builtin
from gpuenv.progress import Progress
from gpuenv.stack import Recipe
from support.index import ON_A_BASE
from support.sources import commit, write_sdist
from support.toy import toy_stack, write_wheel


@pytest.fixture
def offer(index, tmp_path):
    return lambda name, version, *requires: write_wheel(tmp_path / "simple", name, version, requires=requires)


@pytest.fixture
def torch(offer):
    offer("torch", "2.1.0", "nvidia-cudnn-cu12>=8", "fsspec")
    offer("nvidia-cudnn-cu12", "8.9")
    offer("fsspec", "1")
    offer("fsspec", "2")
    offer("numpy", "1.26")
    recipe = Recipe(pip=("torch==2.1.0", "numpy"), constraints=("numpy<2",))
    return lock_stack(toy_stack(framework="pytorch", package="torch", version="2.1.0", recipe=recipe), **ON_A_BASE)


class NoteRecorder(Progress):
    text = ""

    def note(self, text):
        self.text += text


def add(lock, *pip, **options):
    return lock_additions(lock, Additions(pip=pip), **options)


def added(lock):
    return {file.name: file.version for file in lock.pip if file.added}


def test_adding_a_package_changes_no_other_pin_and_leaves_the_stacks_steps_alone(torch, offer):
    offer("first", "1", "shared")
    offer("shared", "1")
    one = add(torch, "first")
    for name in ("first", "shared", "fsspec"):
        offer(name, "9")
    offer("second", "1", "shared", "fsspec")
    two = add(one, "first", "second")
    assert added(two) == {"first": "1", "second": "1", "shared": "1"}
    assert two.stack_alone() == torch
    assert render_dockerfile(two).startswith(render_dockerfile(torch).partition("\n# gpuenv.lock")[0])
    assert parse_lock(format_lock(two), "the lock") == two
    assert added(add(two, "second")) == {"second": "1", "shared": "1"}


def test_an_older_release_is_taken_rather_than_change_a_pin(torch, offer):
    offer("datasets", "1", "fsspec")
    offer("datasets", "2", "fsspec<2")
    notes = NoteRecorder()
    assert added(add(torch, "datasets", progress=notes)) == {"datasets": "1"}
    assert "fsspec from 2 to 1" in notes.text
    assert added(add(torch, "datasets", keep_pins=False)) == {"datasets": "2", "fsspec": "1"}


def test_a_pin_that_must_change_is_named_and_the_stack_keeps_its_own_copy(torch, offer):
    offer("datasets", "2", "fsspec<2")
    notes = NoteRecorder()
    lock = add(torch, "datasets", progress=notes)
    assert "only if these pins change: fsspec from 2 to 1" in notes.text
    assert [(file.name, file.version) for file in lock.replaced] == [("fsspec", "2")]
    assert lock.stack_alone() == torch
    fetch(lock)
    assert is_cached(lock.replaced[0].sha256)


def test_a_requirement_that_would_change_the_stack_is_refused_with_both_sides(torch):
    refused = {
        "torch==2.1.0+cpu": "torch 2.1.0",
        "torch-cpu": "torch 2.1.0",
        "torch>=2.2": "torch 2.1.0",
        "torch==2.1.2": "torch 2.1.0",
        "torch @ https://example.com/torch-2.1.0-py3-none-any.whl": "torch 2.1.0",
        "nvidia-cudnn-cu12==9.1": "nvidia-cudnn-cu12 8.9",
        "nvidia-cudnn-cu11": "nvidia-cudnn-cu12 8.9",
        "numpy==2.0": "numpy<2",
        "torchvision==0.20.0": "torchvision==0.16.*",
    }
    for requirement, other_side in refused.items():
        with pytest.raises(RefusedError) as raised:
            add(torch, requirement)
        assert requirement in raised.value.message
        assert other_side in raised.value.message
    assert add(torch, "torch==2.1.0+cu118", 'torch==1.0; sys_platform == "darwin"').pip == torch.pip


@pytest.mark.parametrize(
    ("needs", "message"),
    [
        ("nvidia-cudnn-cu12>=9", r"(?s)nvidia-cudnn-cu12>=9.*torch 2.1.0 .* sets nvidia-cudnn-cu12==8.9"),
        ("nvidia-cudnn-cu11", "nvidia-cudnn-cu11 9, in place of the nvidia-cudnn-cu12 8.9"),
    ],
)
def test_a_dependency_cannot_replace_an_nvidia_library(torch, offer, needs, message):
    offer("greedy", "1", needs)
    offer(needs.partition(">")[0], "9")
    with pytest.raises(RefusedError, match=message):
        add(torch, "greedy")


def test_a_constraint_conflicts_only_with_what_is_installed(torch):
    absent = ("torch-cpu==2.1.0", "nvidia-cudnn-cu11==8", "torchvision==0.20.0", "torch!=2.1.0+cpu")
    assert lock_additions(torch, Additions(constraints=absent)).pip == torch.pip
    for present in ("torch<2", "nvidia-cudnn-cu12==9.1", "numpy==2.0"):
        with pytest.raises(RefusedError, match=present):
            lock_additions(torch, Additions(constraints=(present,)))


def test_a_frameworks_extras_are_installed_except_those_that_choose_the_hardware(offer):
    offer("jax", "0.6.2", 'kubernetes ; extra == "k8s"', 'libtpu ; extra == "tpu"')
    offer("kubernetes", "1")
    stack = toy_stack(framework="jax", package="jax", version="0.6.2", recipe=Recipe(pip=("jax==0.6.2",)))
    notes = NoteRecorder()
    assert added(add(lock_stack(stack, **ON_A_BASE), "jax[k8s,tpu]", progress=notes)) == {"kubernetes": "1"}
    assert "is used for your requirement jax[k8s,tpu]" in notes.text


def test_a_dependency_on_the_cpu_build_is_met_by_the_gpu_build(offer):
    offer("mxnet-cu112", "1.9.1")
    offer("mxnet", "1.9.1")
    offer("gluonts", "1", "mxnet")
    notes, stack = NoteRecorder(), lock_stack(toy_stack(recipe=Recipe(pip=("mxnet-cu112==1.9.1",))), **ON_A_BASE)
    assert added(add(stack, "gluonts", progress=notes)) == {"gluonts": "1"}
    assert "mxnet-cu112 is used instead" in notes.text


def test_companions_follow_the_frameworks_release_and_variant(torch, offer):
    for version in ("0.16.0", "0.16.0+cpu"):
        offer("torchvision", version, "torch==2.1.0")
    offer("torchvision", "0.16.2", "torch==2.1.2")
    for version in ("2.1.0", "2.11.0"):
        offer("torchaudio", version)
    assert added(add(torch, "torchaudio", "torchvision")) == {"torchaudio": "2.1.0", "torchvision": "0.16.0"}


def test_only_what_a_newer_pin_needs_is_exempt_from_the_date():
    """On the real index, for its upload dates."""
    problem = PipProblem(["python-dateutil==2.9.0", "pytz"], released_before=date(2022, 1, 1), date_yields=True)
    solved = {file.name: file.version for file in solve_pip(problem, PipTarget("3.8", "2.36"), Sources())}
    assert solved == {"python-dateutil": "2.9.0", "pytz": "2021.3", "six": "1.16.0"}


def test_a_git_requirement_stays_at_its_commit_and_packs_to_the_same_bytes(torch, offer, tmp_path, cache, monkeypatch):
    offer("maker", "1")
    offer("other", "1")
    project = '[project]\nname = "mine"\nversion = "1"\n[build-system]\nrequires = ["maker"]\nbuild-backend = "maker"\n'
    first = commit(tmp_path / "repo", {"inner/pyproject.toml": project})
    requirement = f"mine @ git+{(tmp_path / 'repo').as_uri()}@main#subdirectory=inner"
    lock = add(torch, requirement)
    (file,) = (file for file in lock.pip if file.added)
    assert file.url == requirement.partition(" @ ")[2].replace("@main", f"@{first}")
    assert [builder.name for builder in lock.builders["mine"]] == ["maker"]

    second = commit(tmp_path / "repo", {"inner/new.py": ""})
    assert file in add(lock, requirement, "other").pip
    assert second in format_lock(add(lock, requirement, keep_pins=False))
    shutil.rmtree(cache)
    (tmp_path / "gitconfig").write_text("[core]\nautocrlf = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    fetch(lock, [file])
    assert is_cached(file.sha256)


def test_a_wheel_at_a_url_is_locked_by_its_hash(torch, offer, index, cache):
    index.credentials = None
    url = f"http://{index.address}/simple/{offer('model', '3').name}"
    lock = add(torch, f"model @ {url}")
    (file,) = (file for file in lock.pip if file.added)
    shutil.rmtree(cache)
    fetch(lock, [file])
    assert (file.url, file.version, is_cached(file.sha256)) == (url, "3", True)


@pytest.mark.parametrize(
    ("files", "requirements", "compiler"),
    [
        ({"setup.py": "setup()"}, ("setuptools", "wheel"), False),
        ({"setup.py": "A = ['cffi']\nsetup(setup_requires=A)"}, ("setuptools", "wheel", "cffi"), True),
        ({"setup.cfg": "[options]\nsetup_requires =\n pbr # why", "a/b.c": ""}, ("setuptools", "wheel", "pbr"), True),
        (
            {"pyproject.toml": '[build-system]\nrequires = ["meson-python"]\nbuild-backend = "mesonpy"'},
            ("meson-python", "ninja", "patchelf"),
            False,
        ),
    ],
)
def test_build_requirements_are_read_from_the_archive(tmp_path, files, requirements, compiler):
    write_sdist(tmp_path, "old", "1", files)
    sha256, _ = Downloader(Sources()).adopt((tmp_path / "old-1.tar.gz").as_uri())
    declared = read_build_requirements(
        LockedFile(index="pip", name="old", version="1", file="old-1.tar.gz", sha256=sha256),
        builtin().build_tools.backend_requirements,
    )
    assert (declared.requirements, declared.compiler) == (requirements, compiler)


def test_debians_own_cuda_is_refused(torch):
    with pytest.raises(RefusedError, match="nvidia-cuda-toolkit would hide"):
        lock_additions(torch, Additions(apt=("nvidia-cuda-toolkit",)))


def test_a_projects_lock_as_it_was_first_written_is_still_read():
    lock = read_lock(Path(__file__).parents[1] / "formats/lock-2.yaml")
    assert lock.digest == "sha256:3adfec9734d49c43571436faf72b2eab298207ca935ebf884a44bd6bf6456249"
    assert lock.stack_alone().digest == "sha256:c28fb34519a0387703f3c45bbf8e944862724e2955c6734c844ae6cca6062544"


def test_a_packed_commit_has_its_submodules_links_and_modes(tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text('[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    commit(tmp_path / "inner", {"vendored.c": ""})
    commit(tmp_path / "outer", {"run": ""})
    (tmp_path / "outer/run").chmod(0o755)
    (tmp_path / "outer/link").symlink_to("run")
    subprocess.run(["git", "submodule", "--quiet", "add", "../inner"], cwd=tmp_path / "outer", check=True)
    pinned = f"git+{(tmp_path / 'outer').as_uri()}@{commit(tmp_path / 'outer', {})}"
    pack_commit(pinned, tmp_path / "packed.tar", Sources())
    with tarfile.open(tmp_path / "packed.tar") as packed:
        assert packed.getmember("source/inner/vendored.c").mode == 0o644
        assert (packed.getmember("source/run").mode, packed.getmember("source/link").linkname) == (0o755, "run")


def test_a_package_for_windows_only_gets_a_hint_that_works(torch, tmp_path):
    write_wheel(tmp_path / "simple", "pywin32", "306", tag="cp310-cp310-win_amd64")
    with pytest.raises(RefusedError, match="pywin32") as raised:
        add(torch, "pywin32==306")
    assert add(torch, "pywin32==306" + raised.value.hint.partition("line with")[2]).pip == torch.pip
