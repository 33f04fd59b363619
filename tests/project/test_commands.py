"""`init` and `lock` in a project's folder, on a loopback index."""

import json
import shlex
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpuenv.cli.app import run
from gpuenv.errors import InputError
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.lock import read_lock
from gpuenv.project import find_project, image_name
from gpuenv.use import current_image
from support.toy import write_wheel

STACK = ["--gpu", "h100", "--python", "3.12", "--base-image", "base"]


@pytest.fixture
def gpuenv(index, tmp_path, monkeypatch, capsys):
    for name, version in {"torch": "2.11.0", "numpy": "2", "tqdm": "1", "rich": "1"}.items():
        write_wheel(tmp_path / "simple", name, version)
    (tmp_path / "My Thesis").mkdir()
    monkeypatch.chdir(tmp_path / "My Thesis")
    monkeypatch.setattr("gpuenv.pipeline.engine_if_any", lambda: nullcontext(object()))
    monkeypatch.setattr("gpuenv.system.host_gpus.detect_gpus", tuple)

    def command(*arguments, status=0):
        actual = run([*arguments, "--json"])
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return json.loads(printed.out)

    return command


def pins(path="gpuenv.lock"):
    return {file.name: file.version for file in read_lock(Path(path)).pip if file.added}


def test_a_project_from_init_to_upgrade(gpuenv, tmp_path, monkeypatch):
    Path("Requirements.txt").write_text("torch==2.11.0\ntqdm\n", encoding="utf-16")
    assert "--gpu" in gpuenv("init", status=2)["error"]["hint"]
    assert gpuenv("init", *STACK)["settings"]["framework"] == "pytorch"
    assert "exists already" in gpuenv("init", *STACK, status=2)["error"]["message"]
    assert "There is no gpuenv.lock" in gpuenv("lock", "--locked", status=1)["error"]["message"]
    digest = gpuenv("lock")["digest"]
    assert image_name(find_project(), read_lock(Path("gpuenv.lock"))).startswith("localhost/my-thesis:pytorch-2.11.0-")
    assert gpuenv("lock", "--locked")["digest"] == digest
    assert "H100" in gpuenv("lock", "--locked", "--gpu", "a100", status=1)["error"]["message"]

    write_wheel(tmp_path / "simple", "tqdm", "2")
    Path("Requirements.txt").write_text("rich\ntorch==2.11.0\ntqdm\n")
    assert "rich is new" in gpuenv("build", "--locked", status=1)["error"]["message"]
    assert read_lock(Path("gpuenv.lock")).digest == digest
    monkeypatch.chdir(tmp_path)
    gpuenv("lock", "--project", "My Thesis")
    assert pins("My Thesis/gpuenv.lock") == {"rich": "1", "tqdm": "1"}
    gpuenv("lock", "--project", "My Thesis/gpuenv.yaml", "--upgrade")
    assert pins("My Thesis/gpuenv.lock") == {"rich": "1", "tqdm": "2"}


def test_a_project_keeps_its_stack_when_the_matrices_move_on(gpuenv, monkeypatch):
    gpuenv("init", "--framework", "pytorch<2.12", *STACK)
    digest = gpuenv("lock")["digest"]
    monkeypatch.setattr("gpuenv.pipeline.resolve", lambda *arguments: pytest.fail("it resolved again"))
    assert gpuenv("lock")["digest"] == digest


def test_options_do_the_same_without_a_file_and_leave_the_stacks_own_lock_and_name_as_they_were(gpuenv):
    stack = ["lock", "--framework", "pytorch==2.11.0", *STACK]
    digest, name = gpuenv(*stack)["digest"], image_name(None, read_lock(Path("gpuenv.lock")))
    Path("extra.txt").write_text("rich")
    gpuenv(*stack, "--pip", "TQDM", "-r", "extra.txt")
    assert pins() == {"rich": "1", "tqdm": "1"}
    assert image_name(None, read_lock(Path("gpuenv.lock"))).startswith(f"{name}-")
    assert gpuenv(*stack)["digest"] == digest
    assert pins("gpuenv.lock.old") == {"rich": "1", "tqdm": "1"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--apt", "git;id"], "not a Debian package's name"),
        (["--pip", "a\n--index-url x"], "not a Python requirement"),
        (["--lock", "gpuenv.lock", "--pip", "a"], "named lock decides"),
        (["--locked", "--upgrade"], "both upgraded and kept"),
        (["--project", "."], "has no gpuenv.yaml"),
        (["--publish"], "needs a `repository`"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(gpuenv, options, expected):
    assert expected in gpuenv("build", "--framework", "pytorch", *STACK, *options, status=2)["error"]["message"]
    assert not list(Path().iterdir())


def test_run_says_when_the_lock_lags_the_project(gpuenv):
    Path("requirements.txt").write_text("torch==2.11.0\ntqdm\n")
    gpuenv("init", *STACK)
    built = SimpleNamespace(labels={LOCK_LABEL: gpuenv("lock")["digest"]})
    engine, notes = SimpleNamespace(find_image=lambda name: built), []
    current_image(engine, SimpleNamespace(note=notes.append))
    assert notes == []
    Path("requirements.txt").write_text("torch==2.11.0\ntqdm\nrich\n")
    current_image(engine, SimpleNamespace(note=notes.append))
    assert "differ from gpuenv.lock" in notes[0]


def test_run_in_a_folder_of_the_project_points_to_its_top(gpuenv, monkeypatch):
    gpuenv("lock", "--framework", "pytorch==2.11.0", *STACK)
    Path("src").mkdir()
    monkeypatch.chdir("src")
    with pytest.raises(InputError) as caught:
        current_image(None)
    assert "My Thesis has one" in caught.value.hint


def test_a_refused_init_offers_an_init_which_overrides_the_pin(gpuenv):
    Path("requirements.txt").write_text("tensorflow-gpu==1.13.1\ntqdm\n")
    offered = shlex.split(gpuenv("init", "--gpu", "3090", status=1)["error"]["hint"].splitlines()[-1])
    assert offered[:2] == ["gpuenv", "init"]
    assert run(offered[1:]) == 0
    assert find_project().settings.overrides == {"tensorflow-gpu": "tensorflow==2.4.4"}


@pytest.mark.parametrize(
    ("requirement", "gpu"),
    [
        ("tensorflow-gpu==1.13.1", "t4"),
        ("torch==2.1.0+cu118", "t4"),
        ("torch>=1.7,<2\ntorch==0.4.1; sys_platform == 'win32'", "t4"),
        ("mxnet-cu101", "t4"),
        ("jax[cuda12]==0.6.2\njaxlib==0.6.2", "h100"),
    ],
)
def test_init_finds_no_fault_with_the_pin_that_chose_the_stack(gpuenv, capsys, requirement, gpu):
    Path("requirements.txt").write_text(requirement)
    assert run(["init", "--gpu", gpu]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["Next: gpuenv build"]


def test_a_lock_from_options_says_that_it_leaves_out_the_folders_requirements(gpuenv, capsys):
    Path("requirements.txt").write_text("tqdm")
    for options, expected in [([], True), (["-r", "requirements.txt"], False)]:
        assert run(["lock", "--framework", "pytorch==2.11.0", *STACK, *options]) == 0
        assert ("requirements.txt is not used" in capsys.readouterr().err) == expected
