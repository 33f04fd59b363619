"""Where apt runs: on this host if it has apt, or else, as on macOS and Windows, in a container of the base."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from gpuenv.engine import ContainerSpec, Engine
from gpuenv.net.urls import redact
from gpuenv.system.process import ToolResult, run_tool
from gpuenv.system.tempfiles import temporary_folder

ROOT = b"@ROOT@"
"""In a file's content, this is replaced by the temporary folder that holds the files."""

Runner = Callable[[str, Mapping[str, bytes], Mapping[str, str]], ToolResult]
"""A function that runs a shell script with these files, by relative path, and these variables. $1 is their folder."""

_TIMEOUT_SECONDS = 900


def has_apt() -> bool:
    return bool(shutil.which("apt-get"))


def on_host(script: str, files: Mapping[str, bytes], env: Mapping[str, str]) -> ToolResult:
    """Run the script on this host. This is a `Runner`."""
    with temporary_folder() as scratch:
        for name, content in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content.replace(ROOT, os.fsencode(scratch)))
        # apt parses its lists again if a file of sources is newer than its cache.
        for path in scratch.rglob("*"):
            os.utime(path, (1, 1))
        return run_tool(["sh", "-ec", script, "sh", scratch], {**os.environ, **env}, kept_lines=None)


def in_container(engine: Engine, image: str) -> Runner:
    """Return a `Runner` that runs the script in a container of the image."""

    def run(script: str, files: Mapping[str, bytes], env: Mapping[str, str]) -> ToolResult:
        folder = "/tmp/gpuenv"
        by_path = {f"{folder}/{name}": content.replace(ROOT, folder.encode()) for name, content in files.items()}
        spec = ContainerSpec(image, ("/bin/sh", "-ec", script, "sh", folder), env, host_network=True)
        with engine.container(spec) as container:
            container.put(by_path, writable_dirs=(folder, f"{folder}/var"))
            result = container.run(_TIMEOUT_SECONDS)
        return ToolResult(result.status, tuple(redact(result.output).splitlines()))

    return run
