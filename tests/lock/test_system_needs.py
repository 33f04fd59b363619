"""What packages and code need of the system, by the built-in rules."""

import os

import pytest

from gpuenv.lock import Additions, LocalBase, Lock, LockedFile
from gpuenv.lock.model import EditablePackage
from gpuenv.lock.system_packages.needs import find_needs, patterns_to_scan
from gpuenv.lock.system_packages.scan import CodeScan, scan_code
from gpuenv.matrix import builtin
from support.toy import toy_stack

TABLE = builtin().system_needs


def locked(*added, stack=("torch 2.5.1", "triton 3.1.0"), ending="whl", **fields):
    def file(text, is_added):
        name, version = text.split()
        return LockedFile(index="pip", name=name, version=version, file=f"a.{ending}", sha256="0" * 64, added=is_added)

    pip = [*(file(text, False) for text in stack), *(file(text, True) for text in added)]
    return Lock(stack=toy_stack(), base=LocalBase(image="base", digest="sha256:" + "0" * 64), pip=pip, **fields)


def needs_of(lock, *direct, **settings):
    return find_needs(lock, Additions(pip=direct, **settings), CodeScan(), TABLE)


def needs_in(folder, files, lock=None, **settings):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")
    lock = lock or locked()
    return find_needs(lock, Additions(**settings), scan_code(folder, patterns_to_scan(lock, TABLE)), TABLE)


@pytest.mark.parametrize(
    ("package", "libraries"),
    [
        ("opencv-python 4.1.2.30", "libglib2.0-0 libsm6 libxext6 libxrender1"),
        ("opencv-python 4.3.0.36", "libglib2.0-0 libsm6 libxext6 libxrender1"),
        ("opencv-python 4.3.0.38", "libglib2.0-0 libsm6 libxext6 libgl1"),
        ("opencv-python-headless 4.1.2.30", "libglib2.0-0"),
        ("opencv-python-headless 4.10.0.84", ""),
    ],
)
def test_an_indirect_package_gets_the_libraries_of_its_release(package, libraries):
    assert list(needs_of(locked(package)).in_image) == libraries.split()


def test_the_stacks_own_packages_gain_nothing_unless_they_are_asked_for():
    lock = locked(stack=("opencv-python 4.6.0.66", "triton 3.1.0"))
    assert (needs_of(lock).in_image, needs_of(lock).compiler) == ({}, None)
    assert needs_of(lock, "Triton>=2").compiler == "triton compiles at run time"


def test_costly_programs_and_compilers_are_only_for_what_the_user_names():
    lock = locked("pydub 0.25.1", "deepspeed 0.9.5")
    assert (needs_of(lock).in_image, needs_of(lock).nvcc) == ({}, None)
    asked = needs_of(lock, "pydub", "deepspeed")
    assert (list(asked.in_image), asked.nvcc) == (["ffmpeg", "ninja-build"], "deepspeed compiles at run time")
    without = needs_of(lock, "pydub", "deepspeed", compiler=False)
    assert (list(without.in_image), without.compiler, without.nvcc) == (["ffmpeg"], None, None)


def test_a_local_package_counts_by_its_name():
    lock = locked(editable=[EditablePackage(name="OpenAI_Whisper", version="20250625", path=".")])
    assert needs_of(lock).in_image == {"ffmpeg": "run by openai-whisper"}


def test_only_a_source_archive_needs_headers():
    assert needs_of(locked("mpi4py 3.1.4", ending="tar.gz")).to_build == {"libopenmpi-dev": "to build mpi4py"}
    assert needs_of(locked("mpi4py 4.1.0")).to_build == {}


@pytest.mark.parametrize(
    ("code", "uses"),
    [
        ("tag = '#1'; model = torch.compile(model)", "torch.compile"),
        ("\ufeff# a comment\r@torch.compile\r\ndef f(): pass", "torch.compile"),
        ('"""It\'s a "kernel"."""\n@triton.jit\ndef f(): pass', "a Triton kernel"),
        ("from torch.utils.cpp_extension import (\n    CUDA_HOME,\n    load,\n)", "cpp_extension.load"),
        ("# model = torch.compile(model)", None),
        ("'''Faster with\ntorch.compile(model).'''", None),
        ("add_argument('--fast', help='use torch.compile'); torch.compiler.disable(f)", None),
        ("from torch.utils.cpp_extension import CUDAExtension\nload()", None),
        ('"""never closed\ntorch.compile(model)', None),
    ],
)
def test_code_that_compiles_is_found_outside_comments_and_docstrings(tmp_path, code, uses):
    assert needs_in(tmp_path, {"src/a.py": code}).compiler == (uses and f"src/a.py uses {uses}")


def test_torch_compile_needs_nothing_where_torch_is_too_old_to_have_it(tmp_path):
    assert needs_in(tmp_path, {"a.py": "torch.compile(f)"}, locked(stack=["torch 1.13.1"])).compiler is None


def test_an_extension_needs_ninja_and_with_cuda_files_nvcc(tmp_path):
    needs = needs_in(tmp_path, {"ops.py": "torch.utils.cpp_extension.load('ops', sources)"})
    assert (list(needs.in_image), needs.nvcc) == (["ninja-build"], None)
    needs = needs_in(tmp_path, {"ops/a.cu": ""}, locked("ninja 1.11.1"))
    assert (needs.in_image, needs.nvcc) == ({}, "ops.py uses cpp_extension.load")


def test_a_command_counts_and_a_programs_name_does_not(tmp_path):
    assert needs_in(tmp_path, {"a.py": "save(writer='ffmpeg', fps=3); print('ffmpeg is missing')"}).in_image == {}
    needs = needs_in(tmp_path, {"b.py": 'run([\n  "ffmpeg",\n  "-i", x])\nos.system(f"mogrify -resize {n}")'})
    assert needs.in_image == {"ffmpeg": "run by b.py", "imagemagick": "run by b.py"}


def test_environments_hidden_folders_links_and_pipes_are_not_read(tmp_path):
    code, project = "torch.compile(f)", tmp_path / "project"
    files = {"../outside/a.py": code, ".old/a.py": code, "env/a.py": code, "env/pyvenv.cfg": "", "a.txt": code}
    needs_in(project, {"c/a.py": code, "c/conda-meta/history": ""} | files)
    (project / "folder").symlink_to(tmp_path / "outside")
    (project / "file.py").symlink_to(tmp_path / "outside/a.py")
    os.mkfifo(project / "pipe.py")
    assert needs_in(project, {}).compiler is None
    assert needs_in(project, {"pyvenv.cfg": "", "own.py": code}).compiler == "own.py uses torch.compile"


def test_the_search_stops_at_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("gpuenv.lock.system_packages.scan.MAX_ENTRIES", 3)
    needs_in(tmp_path, {"data/1.png": "", "train.py": "fast"})
    assert scan_code(tmp_path, {}).is_complete
    (tmp_path / "data/2.png").touch()
    assert scan_code(tmp_path, {"fast": "fast"}) == CodeScan({"fast": "train.py"}, is_complete=False)
