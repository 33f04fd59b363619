"""A program that gpuenv starts ends with it, and no other program does."""

import os
import signal
import subprocess
import sys

from gpuenv.system import process
from gpuenv.system.process import kill_on_exit
from support.commands import TIMEOUT_SECONDS, eventually, processes_with

SLEEP = ("sleep", "600")


def python(host, code, *arguments):
    return subprocess.Popen([sys.executable, "-c", code, *arguments], env=os.environ | host.env)


def test_git_does_not_outlive_a_kill(host, server):
    code = "import pathlib, sys; from gpuenv.lock import Sources; from gpuenv.lock.python import git\n"
    code += "git.pack_commit(sys.argv[1], pathlib.Path(sys.argv[2]), Sources())"
    server.open.clear()
    packing = python(host, code, f"git+http://{server.address}/repository@{'0' * 40}", host.folder / "packed.tar")
    eventually(lambda: server.requests, "git's request")
    packing.kill()
    packing.wait()
    host.await_no_process()


def test_a_fork_of_the_caller_does_not_keep_the_program_running(host):
    code = f"""
import os, subprocess, time
from gpuenv.system.process import kill_on_exit
with kill_on_exit(subprocess.Popen({SLEEP})):
    if not os.fork():
        time.sleep(600)
"""
    assert python(host, code).wait(TIMEOUT_SECONDS / 3) == 0


def test_another_process_that_reuses_the_programs_id_is_left_alone():
    with subprocess.Popen(SLEEP) as program, kill_on_exit(program):
        (guard,) = eventually(
            lambda: [line for line in processes_with("cmdline", str(program.pid)).values() if "gpuenv-guard" in line],
            "the guard",
        )
    with subprocess.Popen(SLEEP) as other_process:
        reaper_command = guard.partition("gpuenv-guard ")[2].split()
        subprocess.run(
            [str(other_process.pid) if word == str(program.pid) else word for word in reaper_command], check=True
        )
        other_process.kill()
    assert other_process.returncode == -signal.SIGKILL


def test_stopping_needs_no_proc_folder(tmp_path, monkeypatch):
    """As on macOS, where a program that has ended seems to run until its parent waits for it."""
    source = process._REAPER.read_text().replace('"/proc', f'"{tmp_path}/none').replace("END = 30", "END = 600")
    (tmp_path / "reaper.py").write_text(f"import signal; signal.alarm(20)\n{source}\nopen('{tmp_path}/ended', 'w')")
    monkeypatch.setattr(process, "_REAPER", tmp_path / "reaper.py")
    monkeypatch.setattr("gpuenv.system.reaper.start_time_of", lambda pid: "")
    with subprocess.Popen(SLEEP) as program, kill_on_exit(program):
        pass
    assert (program.returncode, (tmp_path / "ended").exists()) == (-signal.SIGTERM, True)
