"""One bounded run under Apptainer, shut off from the host as a container of an engine is: files in, files out."""

import os
import re
import select
import shlex
import signal
import subprocess
import tarfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from gpuenv._compat import keep_released_names
from gpuenv.engine.container import (
    GPU_CHOICE_VARIABLES,
    KEPT_OUTPUT_BYTES,
    MAX_OUTPUT_BYTES,
    ContainerSpec,
    Exit,
    GpuAccess,
    Mount,
)
from gpuenv.engine.errors import EngineRefusalError
from gpuenv.engine.interactive import mount_option
from gpuenv.system.process import kill_on_exit

NV = GpuAccess("Apptainer's --nv")

COLOUR = re.compile(r"\x1b\[\d*m")
_OWN = "/gpuenv-job"


def clean_environment() -> dict[str, str]:
    """Without the user's binds, overlays and variables for Apptainer, any of which would change what runs."""
    changes_the_run = re.compile(r"(APPTAINER|SINGULARITY)(ENV)?_(?!TMPDIR$|CACHEDIR$|CONFIGDIR$)")
    return {name: value for name, value in os.environ.items() if not changes_the_run.match(name)}


def exports(env: Mapping[str, str]) -> str:
    """As a shell's script. A name that a shell cannot set is left out."""
    named = {name: value for name, value in env.items() if name.isascii() and name.isidentifier()}
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in named.items())


class ApptainerJob:
    """The image is read-only, so files go in and out through folders of `scratch`, bound at the same paths."""

    def __init__(self, program: str, root: Path, scratch: Path, spec: ContainerSpec) -> None:
        self._program, self._root, self._scratch, self._spec = program, root, scratch, spec
        self._writable: dict[str, bool] = {}

    def put(self, files: Mapping[str, bytes], writable_dirs: tuple[str, ...] = ()) -> None:
        """Each path must be under a top-level folder that the image does not need, since that is bound over."""
        for path, content in files.items():
            self._outside(path).parent.mkdir(parents=True, exist_ok=True)
            self._outside(path).write_bytes(content)
            self._writable.setdefault(f"/{PurePosixPath(path).parts[1]}", False)
        for path in writable_dirs:
            self._outside(path).mkdir(parents=True, exist_ok=True)
            self._writable[path] = True

    def files(self, path: str) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
        """The regular files of a writable folder. A link there would be followed on the host, so it is passed over."""
        for file in self._outside(path).iterdir():
            if not file.is_symlink() and file.is_file():
                member = tarfile.TarInfo(file.name)
                member.size = file.stat().st_size
                with file.open("rb") as content:
                    yield member, content

    def run(self, seconds: float, *, renew_on: bytes | None = None, renewals: int = 0) -> Exit:
        """As `Container.run`. Raises EngineRefusalError if Apptainer itself fails, which says nothing of the image."""
        self.put({f"{_OWN}/start": self._start_script().encode()}, (f"{_OWN}/state",))
        process = subprocess.Popen(
            self._command(),
            env=clean_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert process.stdout
        tail, total, deadline = b"", 0, time.monotonic() + seconds
        with kill_on_exit(process):
            try:
                while total <= MAX_OUTPUT_BYTES and (left := deadline - time.monotonic()) > 0:
                    if not select.select([process.stdout], [], [], left)[0]:
                        continue
                    if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                        with suppress(subprocess.TimeoutExpired):
                            process.wait(max(deadline - time.monotonic(), 1))
                        break
                    if renew_on and renewals and renew_on in tail[1 - len(renew_on) :] + chunk:
                        renewals, deadline = renewals - 1, time.monotonic() + seconds
                    tail, total = (tail + chunk)[-KEPT_OUTPUT_BYTES:], total + len(chunk)
            finally:
                if unfinished := process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                process.stdout.close()
                status = process.wait()
        output, flooded = tail.decode(errors="replace"), total > MAX_OUTPUT_BYTES
        if not self._outside(f"{_OWN}/state/started").exists():
            reason = COLOUR.sub("", output).strip()[-400:]
            raise EngineRefusalError(
                f"Apptainer could not start the image: {reason}", "Check that `apptainer exec` works for this user."
            )
        return Exit(status if status >= 0 else 128 - status, output, unfinished and not flooded, flooded)

    def _start_script(self) -> str:
        """In a file, since a variable may hold a licence, and Apptainer lets no option set HOME."""
        spec = self._spec
        env = {name: os.environ[name] for name in GPU_CHOICE_VARIABLES if name in os.environ} | dict(spec.env)
        folders = (*(spec.gpu.library_dirs if spec.gpu else ()), *spec.library_dirs)
        appended = "".join(f'export LD_LIBRARY_PATH="$LD_LIBRARY_PATH":{shlex.quote(folder)}\n' for folder in folders)
        return f": >{_OWN}/state/started\n{exports(env)}{appended}exec {shlex.join(spec.command)}\n"

    def _command(self) -> list[str]:
        gpu, temporary = self._spec.gpu, self._scratch / "temporary"
        temporary.mkdir()
        mounts = [Mount(str(self._outside(path)), path, writable) for path, writable in sorted(self._writable.items())]
        return [
            *(self._program, "--silent", "exec", "--containall", "--no-mount=bind-paths,hostfs,cwd", "--pwd=/"),
            f"--workdir={temporary}",
            *([] if self._spec.host_network else ["--net", "--network=none"]),
            *(["--nv"] if gpu == NV else []),
            *map(mount_option, (*mounts, *(gpu.mounts if gpu else ()))),
            *(str(self._root), "/bin/sh", f"{_OWN}/start"),
        ]

    def _outside(self, path: str) -> Path:
        return self._scratch / "files" / path.lstrip("/")


keep_released_names(__name__)
