"""The wrappers in `_compat/image.py`, called by their released paths."""

import tarfile
from pathlib import Path

from gpuenv.image.context import write_context
from gpuenv.image.own_files import gather

from gpuenv.image.dockerfile import render_dockerfile, step_scripts
from gpuenv.image.layers import plan_added_layers, plan_layers
from gpuenv.lock import Additions, LocalBase, Lock, read_lock
from support.toy import toy_stack

FORMATS = Path(__file__).parents[1] / "formats"


def test_layers_are_planned_with_the_built_in_matrices():
    assert "cuda-1" in [layer.name for layer in plan_layers(read_lock(FORMATS / "lock-1.yaml")).wheels]
    lock = read_lock(FORMATS / "lock-2.yaml")
    added_wheels = [file for file in lock.pip if file.added and not file.is_source_archive]
    assert list(plan_added_layers(lock).wheels[0].files) == added_wheels


def test_step_scripts_leave_out_what_the_built_in_matrices_name():
    assert "libcusolverMg" in step_scripts(read_lock(FORMATS / "lock-1.yaml"))["left-out.txt"]


def test_write_context_copies_the_projects_files(tmp_path):
    (tmp_path / "train.py").write_text("")
    base = LocalBase(image="base", digest="sha256:" + "0" * 64)
    lock = Lock(stack=toy_stack(python=None), base=base, additions=Additions(files=("train.py",)))
    write_context(lock, tmp_path / "context", own=gather(tmp_path, ["train.py"]))
    assert (tmp_path / "context/Dockerfile").read_text() == render_dockerfile(lock)
    with tarfile.open(tmp_path / "context/layers/app.tar") as archive:
        assert "app/train.py" in archive.getnames()
