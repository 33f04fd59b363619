import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from gpuenv import use
from gpuenv.cli.app import run as gpuenv
from gpuenv.engine import GpuAccess
from gpuenv.engine.gpu_access import CDI, DEVICE_REQUEST
from gpuenv.engine.interactive import SessionSpec, _options
from gpuenv.errors import HostError, RefusedError
from gpuenv.progress import Progress
from gpuenv.use.account import Account
from support.driver import stand_in_driver
from support.images import small_image
from support.manual import ROOT


@pytest.fixture(scope="module")
def image(each_engine, tmp_path_factory):
    files = {"etc/passwd": "root:x:0:0::/root:/bin/sh\nubuntu:x:1234:1234::/home/ubuntu:/bin/sh\n"}
    with small_image(each_engine, tmp_path_factory.mktemp("image"), files) as tag:
        yield tag


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    path = tmp_path / 'my project, "v2"'
    path.mkdir()
    monkeypatch.chdir(path)
    return path


@contextmanager
def started(engine, *arguments, **streams):
    # A suite that runs in the background ignores SIGINT, and so would its children.
    start = "import signal; signal.signal(2, signal.default_int_handler); from gpuenv.cli.app import main; main()"
    command, env = [sys.executable, "-c", start, "run", *arguments], {**os.environ, "GPUENV_ENGINE": engine.name}
    with subprocess.Popen(command, env=env, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)


def test_the_command_has_the_folder_the_user_a_persistent_home_and_its_own_exit_status(
    each_engine, image, folder, data_folder, capfd, monkeypatch
):
    # Root would show nothing, so root's test runs as another user, who must be able to write there.
    account = replace(Account.own(), name="ada")
    if not account.uid:
        account = Account("ada", 1234, 4321, (77,))
        os.chown(folder, account.uid, account.gid)
        os.chown(account.lasting_home(), account.uid, account.gid)
    monkeypatch.setattr(Account, "own", lambda: account)
    script = """id -un; echo "$TEXT"; busybox df -k /dev/shm >made; echo kept >~/kernel; exit 42"""
    assert use.run(each_engine, image, ["sh", "-c", script], env={"TEXT": ' a "$b" #c'}) == 42
    assert capfd.readouterr().out == 'ada\n a "$b" #c\n'
    assert (folder / "made").stat().st_uid == account.uid
    assert int((folder / "made").read_text().splitlines()[1].split()[1]) > 256 << 10
    assert (data_folder / "homes" / str(account.uid) / "kernel").read_text() == "kept\n"


def test_a_script_without_its_interpreter_is_pointed_out(each_engine, image, folder):
    (folder / "train.py").write_text("print(1)")
    notes = []
    progress = Progress()
    progress.note = notes.append
    assert use.run(each_engine, image, ["train.py", "--epochs", "2"], cpu=True, progress=progress)
    assert notes[-1].endswith(": python train.py --epochs 2")


def test_stdin_arrives_and_one_interrupt_reaches_the_command_once(each_engine, image):
    script = 'trap "echo saving; sleep 0.5; exit 7" INT; read line; echo "$line"; while :; do sleep 0.1; done'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started(each_engine, "--image", image, "--", "sh", "-c", script, start_new_session=True, **pipes) as process:
        process.stdin.write("hello\n")
        process.stdin.flush()
        assert process.stdout.readline() == "hello\n"
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (out, process.returncode) == ("saving\n", 7)
    assert "runs on the CPU" in err or "not checked" in err
    assert not each_engine.api.containers(all=True, filters={"ancestor": each_engine.image(image).id})


def test_a_terminal_gets_the_images_shell(each_engine, image):
    ours, theirs = pty.openpty()
    with started(each_engine, "--image", image, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        seen = b""
        while b"/workspace" not in seen:  # The prompt.
            seen += os.read(ours, 1024)
        os.write(ours, b"test -t 0 && exit 9; exit 1\n")
        assert process.wait(60) == 9
    os.close(ours)


def test_with_no_gpu_mxnet_gets_the_drivers_stubs(engine, toy, capfd):
    script = "import ctypes; ctypes.CDLL('libcuda.so.1'); print('loaded')"
    assert use.run(engine, toy.image, ["python", "-c", script], cpu=True) == 0
    assert capfd.readouterr().out == "loaded\n"


def test_the_gpu_is_checked_against_the_image_and_then_reaches_the_command(engine, toy, tmp_path, monkeypatch, capfd):
    access = stand_in_driver(tmp_path / "driver", sm=86, version="440.33")
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: [access])
    command = ["python", "-c", "import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))"]
    with pytest.raises(RefusedError, match=r"(?s)does not fit.*needs driver 460.*8\.6"):
        use.run(engine, toy.image, command)
    assert use.run(engine, toy.image, command, check=False) == 0
    assert capfd.readouterr().out == "0\n"
    assert use.run(engine, toy.image, ["sh", "-c", "ls $TRITON_LIBCUDA_PATH/libcuda.so.1"], check=False) == 0


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("run python train.py --debug --json", "python train.py --debug --json"),
        ("--debug run --debug -e A=1 --cpu python --debug -- x", "python --debug -- x"),
        ("run --env=A=1 --debug -- python --debug", "python --debug"),
        ("run -eA=1 python --help", "python --help"),
    ],
)
def test_all_of_the_users_command_is_passed_on(engine, monkeypatch, line, command):
    ran = []
    monkeypatch.setattr(use, "run", lambda engine, image, command, **options: ran.extend(command) or 0)
    assert (gpuenv(line.split()), ran) == (0, command.split())


def test_the_users_own_options_do_not_change_how_gpuenv_fails(engine, capsys):
    assert gpuenv(["run", "python", "train.py", "--json", "--debug"]) == 2
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("name", "info", "options"),
    [
        ("docker", {"SecurityOptions": ["name=seccomp"]}, ("--user=5:6", "--group-add=7")),
        ("docker", {"SecurityOptions": ["name=userns"]}, ("--user=5:6", "--userns=host", "--group-add=7")),
        ("docker", {"SecurityOptions": ["name=rootless"]}, ("--user=0:0",)),
        ("podman", {"SecurityOptions": ["name=seccomp"], "Rootless": True}, ("--userns=keep-id", "--user=5:6")),
    ],
)
def test_each_kind_of_engine_is_told_to_be_the_user(name, info, options):
    assert Account("ada", 5, 6, (7,)).options(name, info) == options


def test_a_remote_engine_is_refused(engine):
    with pytest.raises(HostError, match="does not share this folder"):
        use.run(replace(engine, is_local=False), "any")


def test_with_no_bridge_a_port_cannot_move(each_engine, image, monkeypatch):
    monkeypatch.setattr("gpuenv.use.run_command.has_bridge", lambda engine, image: False)
    with pytest.raises(HostError, match=r"no bridge network.*9000:8888"):
        use.run(each_engine, image, ports={9000: 8888})


@pytest.mark.parametrize(
    ("changes", "option"),
    [
        ({"gpu": DEVICE_REQUEST}, "--gpus=all"),
        ({"gpu": CDI}, "--device=nvidia.com/gpu=all"),
        ({"gpu": GpuAccess("by hand", devices=("/dev/nvidia0",))}, "--device=/dev/nvidia0"),
        ({"ports": {9000: 8888}}, "--publish=127.0.0.1:9000:8888"),
    ],
)
def test_what_cannot_start_here_is_asked_for_as_the_engines_document_it(engine, changes, option):
    assert option in _options(engine, SessionSpec("image", (), "/", **changes))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "no gpuenv.lock"),
        (["--image", "localhost/absent"], "no image named"),
        (["--port", "http"], "not a port"),
        (["--port", "70000"], "not a port"),
        (["--env", "NEVER_SET_ANYWHERE"], "not exported"),
        (["--volume", "data"], "no absolute target"),
        (["--volume", "absent:/data"], "does not exist"),
    ],
)
def test_bad_input_is_named(engine, capsys, arguments, words):
    assert gpuenv(["run", *arguments]) == 2
    assert words in capsys.readouterr().err


def test_in_a_subfolder_the_whole_project_is_shared(each_engine, image, folder, capfd, monkeypatch):
    shutil.copy(ROOT / "tests/formats/lock-2.yaml", folder / "gpuenv.lock")
    (folder / "gpuenv.yaml").write_text(f"framework: mxnet\ngpus: [t4]\nimage: {image}\n")
    (folder / "data.txt").write_text("rows\n")
    (folder / "my code/train").mkdir(parents=True)
    monkeypatch.chdir(folder / "my code/train")
    assert use.run(each_engine, None, ["sh", "-c", "pwd; busybox cat ../../data.txt"], cpu=True) == 0
    assert capfd.readouterr().out == "/workspace/my code/train\nrows\n"
    assert use.run(each_engine, image, ["sh", "-c", "pwd"], cpu=True) == 0
    assert capfd.readouterr().out == "/workspace\n"
