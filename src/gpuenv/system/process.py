"""Running the programs that gpuenv relies on, and keeping credentials out of what they print."""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpuenv.errors import HostError
from gpuenv.net.urls import redact
from gpuenv.progress import SILENT, Progress
from gpuenv.system import reaper
from gpuenv.system.disk_space import raise_if_disk_was_full
from gpuenv.system.secret_variables import SECRET_VARIABLES

_REAPER = Path(reaper.__file__)


@dataclass(frozen=True)
class ToolResult:
    """The exit status and output of a program."""

    status: int
    lines: tuple[str, ...]
    """The end of its output, both streams together."""

    def tail(self, count: int = 15) -> str:
        """Return the last lines, indented for a message."""
        return "\n".join(f"  {line}" for line in self.lines[-count:])


def run_tool(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    progress: Progress = SILENT,
    kept_lines: int | None = 200,
    *,
    builds_in_containers: bool = False,
) -> ToolResult:
    """Run a program to its end. Its output is redacted, and passed to `progress` line by line.

    Raises DiskFullError if it fails on a full disk, which no caller should blame on its input.
    """
    lines: deque[str] = deque(maxlen=kept_lines)
    try:
        process = subprocess.Popen(
            command,
            env={name: value for name, value in (env or os.environ).items() if name not in SECRET_VARIABLES},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # Ctrl-C must not reach such a program: see `reaper.kill_build_steps`.
            start_new_session=builds_in_containers,
        )
    except OSError as error:
        raise HostError(f"Cannot run {command[0]}: {error.strerror}.", "Install it, then try again.") from error
    with process, kill_on_exit(process, builds_in_containers=builds_in_containers):
        for raw in process.stdout or ():
            if line := redact(raw.rstrip()):
                lines.append(line)
                progress.detail(line)
        process.wait()
    if process.returncode:
        raise_if_disk_was_full(Path(command[0]).name, lines)
    return ToolResult(process.returncode, tuple(lines))


@contextmanager
def kill_on_exit(process: "subprocess.Popen[Any]", *, builds_in_containers: bool = False) -> Iterator[None]:
    """Stop the process and its children when the block ends, even if gpuenv is killed.

    A small shell waits for gpuenv's end of a pipe to close, and then runs reaper.py.
    """
    outputs = [process.stdout.fileno()] if process.stdout else []
    mode = "steps" if builds_in_containers else "all"
    reaper_command = [sys.executable, "-IS", str(_REAPER), str(process.pid), reaper.start_time_of(process.pid), mode]
    try:
        guard = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _; exec "$@"', "gpuenv-guard", *reaper_command, *map(str, outputs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=outputs if os.name == "posix" else (),
            start_new_session=True,
        )
    except OSError:  # As on Windows.
        guard = None
    try:
        yield
    finally:
        if guard and process.poll() is not None:
            guard.kill()
            guard.communicate()
        elif guard:
            # With no /proc, the guard takes it for running until it has been waited for.
            threading.Thread(target=process.wait, daemon=True).start()
            guard.communicate(b"\n")  # Closing is not enough: a fork of this process may hold the pipe too.
        process.terminate()
        process.wait()
