"""Timing commands, on an engine whose caches can be emptied."""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpuenv.engine import Engine
from gpuenv.system.paths import cache_dir

BASE = "localhost/bench-base:1"
GPUENV = str(Path(sys.executable).with_name("gpuenv"))

Row = tuple[str, str, str, bool]
"""A measure, its result, its target, and whether that is met."""


@dataclass(frozen=True)
class Run:
    seconds: float
    lines: list[tuple[float, str]]
    """What it printed, each line with the seconds since its start."""
    peak_memory: int
    """Of the process itself, without its children."""
    processor_seconds: float
    """Of the whole machine, so the engine's work counts."""

    def until(self, pattern: str) -> float:
        return next(at for at, line in self.lines if re.match(pattern, line))

    def steps(self) -> list[str]:
        """Those of gpuenv and of BuildKit that took a second or more."""
        titles: dict[str, str] = {}
        steps = []
        for at, line in self.lines:
            number, _, rest = line.partition(" ")
            title = titles.setdefault(number, re.sub(r"--mount=\S*?source=layers/([\w-]+)\S*|--mount=\S+", r"\1", rest))
            if re.fullmatch(r"#\d+ DONE [1-9][\d.]*s", line):
                steps.append(f"{at:6.1f}  {' '.join(title.split())[:50]} ({rest[5:-1]} s)")
            elif re.fullmatch(r"[A-Z].* \([1-9]\d* s\)", line):
                steps.append(f"{at:6.1f}  {line}")
        return steps

    def said(self, pattern: str) -> bool:
        return any(re.match(pattern, line) for _, line in self.lines)


def run(command: list[str], *, may_fail: bool = False, **options) -> Run:
    start, busy, peaks = time.perf_counter(), _busy_seconds(), [0]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        threading.Thread(target=_watch_memory, args=(process.pid, peaks), daemon=True).start()
        lines = [(time.perf_counter() - start, line.rstrip()) for line in process.stdout]
    if process.returncode and not may_fail:
        sys.exit("\n".join([*(line for _, line in lines[-30:]), f"{command} ended with {process.returncode}."]))
    return Run(time.perf_counter() - start, lines, max(peaks), _busy_seconds() - busy)


def run_offline(command: list[str], **options) -> Run:
    """Ends the benchmark if the command makes a request."""
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {name: url for variable in ("http_proxy", "https_proxy") for name in (variable, variable.upper())}
        finished = run(command, env=os.environ | proxies, **options)
        proxy.setblocking(False)
        with suppress(BlockingIOError):
            proxy.accept()
            sys.exit(f"{command} made a request.")
    return finished


def ratio(measure: str, own: float, other: float, unit: str, target: float) -> Row:
    result = f"{unit.format(own)} / {unit.format(other)} = {own / other:.2f}"
    return measure, result, f"{target:g}", own / other <= target


def report(title: str, timing: Run) -> None:
    print(f"{title}: {timing.seconds:.1f} s, {timing.processor_seconds:.0f} s of processor time")
    print("".join(f"    {step}\n" for step in timing.steps()), end="", flush=True)


def empty_caches(engine: Engine) -> None:
    """Only the base stays, as if it had been pulled."""
    base = engine.image(BASE).id
    for image in engine.api.images(quiet=True):
        if image != base:
            engine.api.remove_image(image, force=True)
    engine.api.prune_builds(all=True)
    shutil.rmtree(cache_dir(), ignore_errors=True)
    os.sync()


def _watch_memory(pid: int, peaks: list[int]) -> None:
    with suppress(OSError):
        while found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks.append(int(found[1]) << 10)
            time.sleep(0.2)


def _busy_seconds() -> float:
    user, nice, system, _, _, interrupts, soft_interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft_interrupts) / os.sysconf("SC_CLK_TCK")
