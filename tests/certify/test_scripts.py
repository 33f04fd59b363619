"""A user's script ends as `python SCRIPT` would."""

import hashlib

import pytest

from gpuenv.certify import read_scripts
from gpuenv.certify.judge import Device
from gpuenv.certify.runner import WorkloadRunner
from gpuenv.errors import InputError
from support.driver import stand_in_driver
from support.images import built_image, output_of

PASSING = {
    "a hard exit with 0": "import os; os._exit(0)",
    "sys.exit(None)": "import sys; sys.exit()",
    "modules named as gpuenv's are": "import base, model, runner; assert base.OWN and model.OWN and runner.OWN",
    "a file beside it": "import pathlib; assert (pathlib.Path(__file__).parent / 'base.py').read_text() == 'OWN = 1'",
    "a walk through its folder": "import pathlib; assert list(pathlib.Path(__file__).parent.rglob('helper.py'))",
    "a pool of fresh processes": (
        "import multiprocessing\n"
        "def square(x): return x * x\n"
        "if __name__ == '__main__': assert multiprocessing.get_context('spawn').Pool(1).map(square, [3]) == [9]"
    ),
}
FAILING = {
    "a thread's hard exit": ("import os, threading; threading.Timer(0.3, os._exit, [1]).start()", "exited with 1"),
    "an exit handler": ("import atexit, os; atexit.register(os._exit, 3)", "exited with 3"),
    "an exception": ("print('so far'); raise KeyError('weights')", "KeyError: 'weights'"),
    "a crash": ("import os; os.abort()", "crashed (Aborted)"),
    "one of gpuenv's modules": ("import evidence", "No module named 'evidence'"),
}


@pytest.fixture(scope="module")
def runner(engine, built_toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "app/tests").mkdir(parents=True)
    for name in ("base.py", "model.py", "runner.py", "tests/helper.py"):
        (folder / "app" / name).write_text("OWN = 1")
    with built_image(engine, folder, f"FROM {built_toy.image}\nCOPY app /app\nWORKDIR /app") as image:
        yield WorkloadRunner(engine, image, "python", "", 60, working_dir="/app")


def failure_of(runner, source, folder=()):
    return runner.run_script("check.py", source.encode(), Device("cpu"), folder).report.failure


@pytest.mark.parametrize("source", PASSING.values(), ids=PASSING)
def test_it_passes(engine, runner, source):
    assert failure_of(runner, source) is None


@pytest.mark.parametrize(("source", "message"), FAILING.values(), ids=FAILING)
def test_it_fails(engine, runner, source, message):
    assert message in failure_of(runner, source)


def test_in_a_subfolder_it_imports_from_there(engine, runner, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/check.py").touch()
    (script,) = read_scripts([tmp_path / "tests/check.py"], tmp_path)
    assert failure_of(runner, "import helper", script.folder) is None
    assert "No module named 'model'" in failure_of(runner, "import model", script.folder)


def test_triton_is_told_where_a_mounted_driver_is(engine, runner, tmp_path):
    with_gpu = WorkloadRunner(engine, runner.image_id, "python", "", 60, stand_in_driver(tmp_path / "driver"))
    assert (
        failure_of(with_gpu, "import os; assert os.path.exists(os.environ['TRITON_LIBCUDA_PATH'] + '/libcuda.so.1')")
        is None
    )


def test_an_image_has_a_utf8_locale(engine, toy):
    assert output_of(engine, toy.image, "locale charmap") == "UTF-8"


@pytest.mark.parametrize("content", [b"print(1)\r\n", b"\xef\xbb\xbfprint(1)\n", b"# coding: latin-1\nprint('\xe9')\n"])
def test_its_hash_is_the_files(tmp_path, content):
    (tmp_path / "check.py").write_bytes(content)
    assert read_scripts([tmp_path / "check.py"])[0].sha256 == hashlib.sha256(content).hexdigest()


def test_one_that_python_cannot_read_is_refused_with_the_cause(tmp_path):
    (tmp_path / "check.py").write_text("print(1)", encoding="utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        read_scripts([tmp_path / "check.py"])
