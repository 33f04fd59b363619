"""Stops a program that gpuenv started, and all that it started in turn.

`process.tethered` runs this file as a script, perhaps after gpuenv has been killed, so it imports nothing of gpuenv.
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
# Writing a large layer cannot be broken off.
_SECONDS_TO_REACH_A_STEP = 300


def stop(pid: int) -> None:
    """All are told, as by Ctrl-C, since mmdebstrap alone would wait for its children."""
    _send(signal.SIGTERM, [pid, *_descendants(pid)])
    deadline = time.monotonic() + _SECONDS_TO_END
    while _runs(pid):
        if time.monotonic() > deadline:
            _send(signal.SIGKILL, [pid, *_descendants(pid)])
            return
        time.sleep(0.02)


def kill_build_steps(pid: int) -> None:
    """On a signal, `podman build` ends at once and leaves its containers running. After a failed step it tidies up."""
    deadline = time.monotonic() + _SECONDS_TO_REACH_A_STEP
    while (own := _namespace(pid)) and _runs(pid) and time.monotonic() < deadline:
        _send(signal.SIGKILL, (child for child in _descendants(pid) if _namespace(child) not in (own, None)))
        time.sleep(0.05)


def start_time_of(pid: int) -> str:
    """Tells a process from a later one with the same ID. Known only on Linux."""
    return b"".join(_facts(pid)[19:20]).decode()


def _descendants(pid: int) -> list[int]:
    """Known only on Linux."""
    children: dict[int, list[int]] = {}
    for process in (int(path.name) for path in Path("/proc").glob("[0-9]*")):
        if facts := _facts(process):
            children.setdefault(int(facts[1]), []).append(process)
    found = children.pop(pid, [])
    for child in found:
        found += children.pop(child, [])
    return found


def _facts(pid: int) -> list[bytes]:
    """Its state, its parent, and more."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []


def _namespace(pid: int) -> Path | None:
    try:
        return Path(f"/proc/{pid}/ns/pid").readlink()
    except OSError:
        return None


def _runs(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return _facts(pid)[:1] != [b"Z"]


def _send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _drain(output: int) -> None:
    """A program that cannot print dies before it has tidied up."""
    while os.read(output, 1 << 16):
        pass


if __name__ == "__main__":
    program, birth, way, outputs = int(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:]
    if start_time_of(program) != birth:
        sys.exit()
    for descriptor in outputs:
        threading.Thread(target=_drain, args=(int(descriptor),), daemon=True).start()
    if way == "steps":
        kill_build_steps(program)
    if _runs(program):
        stop(program)
