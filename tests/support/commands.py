"""The real `gpuenv` command in a process of its own, and all that it may leave on the host."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from gpuenv.system.owner_locks import SUFFIX

TIMEOUT_SECONDS = 180


def eventually(condition, what, seconds=TIMEOUT_SECONDS):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.02)
    return found


def processes_with(part, entry):
    """Their command lines by ID. `part` is cmdline or environ."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if entry.encode() in (folder / part).read_bytes().split(b"\0"):
                found[int(folder.name)] = (folder / "cmdline").read_text(errors="replace").replace("\0", " ")
    return found


def require_root():
    if os.geteuid():
        pytest.skip("only root can mount a disk or start an engine")


@contextmanager
def small_disk(folder, size):
    require_root()
    folder.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size},mode=755", "small", folder]).returncode:
        pytest.skip("this host lets no tmpfs be mounted")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk, but=0):
    """A small disk shrinks to what it holds, and that many bytes more."""
    (disk / "filler").write_text("A size of 0 would mean no limit.")
    usage = shutil.disk_usage(disk)
    subprocess.run(["mount", "-o", f"remount,size={usage.used + but}", disk], check=True)
    try:
        yield
    finally:
        subprocess.run(["mount", "-o", f"remount,size={usage.total}", disk], check=True)
        (disk / "filler").unlink()


class Command:
    def __init__(self, arguments, folder, env, log):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "gpuenv", *map(str, arguments)],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                # A shell makes its background jobs ignore Ctrl-C, and the tests may be one.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def output(self):
        return self._log.read_text()

    def reach(self, condition, what):
        """Waits for something that must happen while it runs."""

        def reached():
            assert self.process.poll() is None, f"It ended before {what}:\n{self.output}"
            return condition()

        return eventually(reached, what)

    def ends(self, status, *words):
        assert self.process.wait(TIMEOUT_SECONDS) == status, self.output
        assert [word for word in words if word not in self.output] == [], self.output
        assert "Traceback" not in self.output, self.output
        return self

    def past(self, hold):
        """Lets it through each time that it is held there, until it ends."""
        eventually(lambda: hold.release() or self.process.poll() is not None, "its end")
        return self

    def interrupt(self):
        """As a terminal does: its whole group gets the signal. Nothing that it waits for may hold it."""
        os.killpg(self.process.pid, signal.SIGINT)
        self.process.wait(45)
        self.ends(130, "Interrupted")

    def kill(self):
        """As the kernel does when memory runs out: its children are not told."""
        self.process.kill()
        self.process.wait()


class Host:
    """A user with a working folder, a cache and a temporary folder of their own."""

    def __init__(self, root):
        self.root, self.folder, self.cache, self.temporary = root, root / "work", root / "cache", root / "tmp"
        for folder in (self.folder, self.cache, self.temporary):
            folder.mkdir(exist_ok=True)
        self.env = {
            "GPUENV_CACHE_DIR": str(self.cache),
            "TMPDIR": str(self.temporary),
            "GPUENV_ENGINE": "docker",
            "DOCKER_HOST": f"unix://{root}/no-engine",
            "STARTED_BY_TEST": str(root),
        }
        self._commands = []

    def start(self, *arguments):
        log = self.root / f"{len(self._commands)}.log"
        self._commands.append(Command(arguments, self.folder, os.environ | self.env, log))
        return self._commands[-1]

    def run(self, *arguments):
        return self.start(*arguments).ends(0)

    def processes(self):
        """All that its commands started, at any remove."""
        return processes_with("environ", f"STARTED_BY_TEST={self.root}")

    def await_no_process(self):
        with suppress(AssertionError):
            eventually(lambda: not self.processes(), "its processes to end", 60)
        assert self.processes() == {}

    def leftovers(self):
        kept = (*self.cache.rglob("*"), *self.folder.rglob("*"))
        scratch = [path for path in kept if path.suffix in (".tmp", ".part", SUFFIX)]
        return sorted([*scratch, *self.temporary.iterdir(), *self.cache.glob("contexts/*")])

    def assert_tidy(self):
        self.await_no_process()
        assert self.leftovers() == []

    def close(self):
        for command in self._commands:
            command.kill()
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path)
    yield host
    host.close()
