"""Stopping a program that gpuenv started, and all that it started in turn.

`process.kill_on_exit` runs this file as a script, perhaps after gpuenv was killed, so it imports nothing of gpuenv.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_SECONDS_TO_END = 30
# Writing a large layer cannot be interrupted.
_SECONDS_TO_REACH_A_STEP = 300


def stop(pid: int) -> None:
    """Send SIGTERM to a process and its descendants, and SIGKILL if it has not ended in time.

    All get the signal, as with Ctrl-C, since mmdebstrap alone would wait for its children.
    """
    _send_signal(signal.SIGTERM, [pid, *_descendants(pid)])
    deadline = time.monotonic() + _SECONDS_TO_END
    while _is_running(pid):
        if time.monotonic() > deadline:
            _send_signal(signal.SIGKILL, [pid, *_descendants(pid)])
            return
        time.sleep(0.02)


def kill_build_steps(pid: int) -> None:
    """Kill the containers of a `podman build` until it ends.

    On a signal, it would end at once and leave them running. After a failed step, it cleans up.
    """
    deadline = time.monotonic() + _SECONDS_TO_REACH_A_STEP
    while (outer_namespace := _pid_namespace(pid)) and _is_running(pid) and time.monotonic() < deadline:
        _send_signal(
            signal.SIGKILL,
            (child for child in _descendants(pid) if _pid_namespace(child) not in (outer_namespace, None)),
        )
        time.sleep(0.05)


def start_time_of(pid: int) -> str:
    """Return a process's start time, which tells it from a later one with the same ID. Empty except on Linux."""
    return b"".join(_stat_fields(pid)[19:20]).decode()


def _descendants(pid: int) -> list[int]:
    """Return a process's children, their children and so on. Empty except on Linux."""
    children: dict[int, list[int]] = {}
    for process in (int(path.name) for path in Path("/proc").glob("[0-9]*")):
        if fields := _stat_fields(process):
            children.setdefault(int(fields[1]), []).append(process)
    descendants = children.pop(pid, [])
    for child in descendants:
        descendants += children.pop(child, [])
    return descendants


def _stat_fields(pid: int) -> list[bytes]:
    """Return the fields of /proc/PID/stat after the name: the state, the parent, and more."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []


def _pid_namespace(pid: int) -> Path | None:
    try:
        return Path(f"/proc/{pid}/ns/pid").readlink()
    except OSError:
        return None


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return _stat_fields(pid)[:1] != [b"Z"]


def _send_signal(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _drain(output: int) -> None:
    """Discard a program's output. One that cannot print dies before it has cleaned up."""
    while os.read(output, 1 << 16):
        pass


if __name__ == "__main__":
    program, start_time, mode, outputs = int(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:]
    if start_time_of(program) != start_time:
        sys.exit()
    for descriptor in outputs:
        threading.Thread(target=_drain, args=(int(descriptor),), daemon=True).start()
    if mode == "steps":
        kill_build_steps(program)
    if _is_running(program):
        stop(program)
