"""The real program, in a process that may take only so much memory, processor time and disk."""

import os
import subprocess
import sys

# Processor time, unlike the clock, does not grow with the machine's load. The command's start takes under a second.
_CAPS = f"""
import resource
for kind, most in (("AS", {1 << 30}), ("CPU", 30), ("FSIZE", {1 << 30}), ("CORE", 0)):
    resource.setrlimit(getattr(resource, "RLIMIT_" + kind), (most, most))
"""
_MAIN = "from gpuenv.cli.app import main; main()"


def capped(*arguments, cwd, env=None, code=_MAIN):
    """Runs `gpuenv ARGUMENTS`, or other code that calls gpuenv."""
    # Each thread's arena and buffers count as memory, and their number follows that of the cores.
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", **(env or {})}
    command = [sys.executable, "-c", _CAPS + code, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, errors="replace", timeout=600)


def refusal(*arguments, cwd, env=None, status=2):
    """The error's message, once it is known to be a deliberate one, short, and followed by a next step."""
    ended = capped(*arguments, cwd=cwd, env=env)
    assert ended.returncode == status, ended.stderr[-2000:]
    error = ended.stderr.partition("error: ")[2].strip()
    assert "\n" in error, ended.stderr[-2000:]
    assert "gpuenv itself failed" not in error
    assert len(error) < 1500
    return error
