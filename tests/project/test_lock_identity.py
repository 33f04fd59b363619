"""What changes a lock's digest, and when a lock counts as out of date."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpuenv.cli.app import run
from gpuenv.cli.progress import TerminalProgress
from gpuenv.errors import RefusedError
from gpuenv.image import render_dockerfile
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.lock import LocalBase, format_lock, parse_lock, read_lock, write_lock
from gpuenv.pipeline import current_lock
from gpuenv.project import ProjectOptions, load_project
from gpuenv.resolver import Request
from gpuenv.use import current_image
from support.toy import write_wheel

LOCK = Path("gpuenv.lock")
FIRST_FORMAT = Path(__file__).parents[1] / "formats" / "lock-1.yaml"
STACK = ["--framework", "pytorch==2.11.0", "--python", "3.12", "--base-image", "base"]
PROJECT = "framework: pytorch==2.11.0\ngpus: [h100]\npython: 3.12\nbase_image: base\n"


@pytest.fixture
def gpuenv(index, tmp_path, monkeypatch, capsys):
    """Return a function that runs a command, and returns its JSON with its stderr."""
    for name, version in {"torch": "2.11.0", "numpy": "2", "tqdm": "1"}.items():
        write_wheel(tmp_path / "simple", name, version)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr("gpuenv.pipeline.engine_if_any", lambda: nullcontext(object()))
    monkeypatch.setattr("gpuenv.project.lock.write_build_folder", lambda *arguments: None)

    def command(*arguments, status=0):
        ended = run([*arguments, "--json"])
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return json.loads(printed.out) | {"stderr": printed.err}

    return command


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("--gpu h100 --driver 580", "--gpu h100 --driver 590"),
        ("--gpu t4 --gpu a100", "--gpu a100 --gpu rtx2080ti"),
        ("--gpu h100 --pip tqdm", "--gpu h100 --pip tqdm>=1"),
        ("--gpu h100", "--gpu h100 --pip tqdm;os_name=='nt'"),
    ],
)
def test_two_ways_to_ask_for_the_same_files_give_one_digest_and_one_image(gpuenv, one, other):
    assert (
        gpuenv("lock", *STACK, *one.split(), "-o", "a")["digest"]
        == gpuenv("lock", *STACK, *other.split(), "-o", "b")["digest"]
    )
    first, second = read_lock(Path("a")), read_lock(Path("b"))
    assert first != second
    assert render_dockerfile(first) == render_dockerfile(second)
    assert format_lock(first.in_image()) == format_lock(second.in_image())


def test_what_changes_the_image_changes_the_digest(gpuenv):
    ways = ("--gpu h100", "--gpu a100", "--gpu h100 --gpu a100", "--gpu h100 --pip tqdm")
    assert len({gpuenv("lock", *STACK, *way.split())["digest"] for way in ways}) == len(ways)


def test_the_lock_keeps_its_reasons_and_its_images_copy_has_the_same_digest(gpuenv):
    gpuenv("lock", *STACK, "--gpu", "h100", "--pip", "tqdm")
    lock = read_lock(LOCK)
    copy = parse_lock(format_lock(lock.in_image()), "the image")
    assert (lock.format, copy.format, copy.digest) == (4, 4, lock.digest)
    assert parse_lock(format_lock(lock.in_format_2()), "the image").format == 2
    assert ("newest" in lock.stack.why, copy.stack.why) == (True, "")


@pytest.mark.parametrize("added", [[], ["--pip", "tqdm"]], ids=["format 1", "format 2"])
def test_a_lock_of_an_earlier_format_is_rewritten_only_when_its_image_changes(gpuenv, added):
    gpuenv("lock", *STACK, "--gpu", "h100", *added)
    lock = read_lock(LOCK)
    stack = lock.stack.model_copy(update={"why": "As an earlier release put it.", "evidence": "documented"})
    earlier = {"format": 2, "stack": stack} if added else {"format": 1, "stack": stack, "request": None}
    write_lock(lock.model_copy(update=earlier), LOCK)
    text, digest = LOCK.read_text(), read_lock(LOCK).digest
    assert gpuenv("lock", *STACK, "--gpu", "h100", *added)["digest"] == digest
    assert LOCK.read_text() == text
    gpuenv("lock", *STACK, "--gpu", "h100", "--pip", "numpy", "--pip", "tqdm>0")
    assert read_lock(LOCK).format == 4


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"framework": "mxnet<1.9"}, "mxnet<1.9"),
        ({"framework": "cntk"}, "cntk"),
        ({"gpus": ("rtx2080ti", "v100")}, "v100"),
        ({"gpus": ("gtx1660",)}, "gtx1660"),
        ({"cuda": "10.2"}, "CUDA 10.2"),
        ({"cudnn": "7"}, "cuDNN 7"),
        ({"python": "3.6"}, "Python 3.6"),
        ({"driver": "418"}, "driver 418"),
    ],
)
def test_a_first_format_lock_is_judged_by_the_request_and_not_by_todays_choice(monkeypatch, changes, said):
    monkeypatch.setattr("gpuenv.lock.staleness.resolve", lambda request: pytest.fail("it asked the matrices"))
    request = Request(framework="mxnet", gpus=("rtx2080ti",))
    assert current_lock(request, FIRST_FORMAT) == read_lock(FIRST_FORMAT)
    with pytest.raises(RefusedError, match=f"you ask for .*{said}"):
        current_lock(request.model_copy(update=changes), FIRST_FORMAT)


def test_a_named_lock_is_compared_with_its_project(gpuenv):
    Path("gpuenv.yaml").write_text(PROJECT)
    gpuenv("lock")
    assert "differs" not in gpuenv("render", "--lock", "gpuenv.lock", "--locked")["stderr"]
    Path("gpuenv.yaml").write_text(f"{PROJECT}apt: [git]\n")
    assert "git is new" in gpuenv("build", "--lock", "gpuenv.lock", "--locked", status=1)["error"]["message"]
    assert "git is new" in gpuenv("render", "--lock", "gpuenv.lock")["stderr"]
    LOCK.rename("ci.lock")
    assert "git is new" in gpuenv("build", "--lock", "ci.lock", "--locked", status=1)["error"]["message"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("h100", "a100", "A100"), ("pytorch==2.11.0", "jax", "jax"), ("h100", "k80", "K80")],
)
def test_run_says_when_the_project_asks_for_another_stack(gpuenv, old, new, said):
    Path("gpuenv.yaml").write_text(PROJECT)
    built = SimpleNamespace(labels={LOCK_LABEL: gpuenv("lock")["digest"]})
    Path("gpuenv.yaml").write_text(PROJECT.replace(old, new))
    notes = []
    current_image(SimpleNamespace(find_image=lambda name: built), SimpleNamespace(note=notes.append))
    assert said in notes[0]


def test_the_project_applies_to_the_lock_that_an_archive_brings_and_to_no_strangers(gpuenv, capsys):
    Path("gpuenv.yaml").write_text(f"{PROJECT}image: lab/thesis\n")
    gpuenv("lock")
    lock, offline = read_lock(LOCK), Path("gpuenv.offline.lock")
    write_lock(lock.model_copy(update={"base": LocalBase(image="renamed", digest=lock.base.digest)}), offline)
    assert load_project(ProjectOptions(lock_file=offline), progress=TerminalProgress()).settings.image == "lab/thesis"
    LOCK.unlink()
    assert load_project(ProjectOptions(lock_file=offline), progress=TerminalProgress()).settings.image == "lab/thesis"
    shutil.copy(FIRST_FORMAT, offline)
    assert load_project(ProjectOptions(lock_file=offline), progress=TerminalProgress()).settings.image is None
    assert "`scripts` and `image` are not used" in capsys.readouterr().err


def test_a_wheel_that_was_rebuilt_at_the_same_version_keeps_its_pin_with_a_note(gpuenv, tmp_path):
    command = ["lock", *STACK, "--gpu", "h100", "--pip", "own", "--find-links", str(tmp_path / "wheels")]
    write_wheel(tmp_path / "wheels", "own", "1")
    first = gpuenv(*command)
    assert "now differs" not in first["stderr"]
    write_wheel(tmp_path / "wheels", "own", "1", {"own.py": "rebuilt"})
    second = gpuenv(*command)
    assert second["digest"] == first["digest"]
    assert "own-1-py3-none-any.whl now differs" in second["stderr"]


def test_a_lock_is_written_through_a_link(gpuenv, tmp_path):
    LOCK.symlink_to(tmp_path / "kept.lock")
    digest = gpuenv("lock", *STACK, "--gpu", "h100")["digest"]
    assert LOCK.is_symlink()
    assert read_lock(tmp_path / "kept.lock").digest == digest


def test_the_users_own_files_are_neither_upgraded_nor_taken_for_a_backup(gpuenv):
    for name in ("notes.txt", "gpuenv.lock.old"):
        Path(name).write_text("mine")
    command = ["lock", *STACK, "--gpu", "h100", "--upgrade"]
    assert "is not a lock" in gpuenv(*command, "-o", "notes.txt", status=2)["error"]["message"]
    gpuenv(*command)
    assert "gpuenv.lock.old2" in gpuenv(*command)["stderr"]
    assert Path("notes.txt").read_text() == Path("gpuenv.lock.old").read_text() == "mine"
