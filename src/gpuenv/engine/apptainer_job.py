"""One run under Apptainer, isolated from the host as an engine's container is: files in, a bounded run, files out."""

import os
import re
import select
import shlex
import signal
import subprocess
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from gpuenv._compat import keep_released_names
from gpuenv.engine.bounded_run import Exit, run_bounded
from gpuenv.engine.container import (
    ContainerSpec,
    GpuAccess,
    Mount,
    gpu_choice_variables,
)
from gpuenv.engine.container_options import mount_option
from gpuenv.engine.errors import EngineRefusalError
from gpuenv.system.process import kill_on_exit

NV = GpuAccess("Apptainer's --nv")

COLOUR_CODE = re.compile(r"\x1b\[\d*m")
_JOB_FOLDER = "/gpuenv-job"
_POLL_SECONDS = 0.2


def clean_environment() -> dict[str, str]:
    """Return this process's environment without the user's Apptainer settings, which would change what runs."""
    changes_the_run = re.compile(r"(APPTAINER|SINGULARITY)(ENV)?_(?!TMPDIR$|CACHEDIR$|CONFIGDIR$)")
    return {name: value for name, value in os.environ.items() if not changes_the_run.match(name)}


def export_commands(env: Mapping[str, str]) -> str:
    """Return shell commands that export the variables. A name that a shell cannot set is left out."""
    settable = {name: value for name, value in env.items() if name.isascii() and name.isidentifier()}
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in settable.items())


class ApptainerJob:
    """Apptainer's counterpart of `Container`.

    The image is read-only, so files go in and out through folders of `scratch`, which are bind-mounted.
    """

    def __init__(self, program: str, root: Path, scratch: Path, spec: ContainerSpec) -> None:
        self._program, self._root, self._scratch, self._spec = program, root, scratch, spec
        self._is_writable: dict[str, bool] = {}

    def put(self, files: Mapping[str, bytes], writable_dirs: tuple[str, ...] = ()) -> None:
        """Copy files in. Each must be under a top-level folder that the image does not need, since a mount hides it."""
        for path, content in files.items():
            self._host_path(path).parent.mkdir(parents=True, exist_ok=True)
            self._host_path(path).write_bytes(content)
            self._is_writable.setdefault(f"/{PurePosixPath(path).parts[1]}", False)
        for path in writable_dirs:
            self._host_path(path).mkdir(parents=True, exist_ok=True)
            self._is_writable[path] = True

    def files(self, path: str) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
        """Yield the regular files of a writable folder. Links are skipped, since they would be followed on the host."""
        for file in self._host_path(path).iterdir():
            if not file.is_symlink() and file.is_file():
                member = tarfile.TarInfo(file.name)
                member.size = file.stat().st_size
                with file.open("rb") as content:
                    yield member, content

    def run(self, seconds: float, *, renew_on: bytes | None = None, renewals: int = 0) -> Exit:
        """Run as `Container.run` does. Raises EngineRefusalError if Apptainer, rather than the image, fails."""
        self.put({f"{_JOB_FOLDER}/start": self._start_script().encode()}, (f"{_JOB_FOLDER}/state",))
        process = subprocess.Popen(
            self._command(),
            env=clean_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        group = _ProcessGroup(process)
        with kill_on_exit(process), closing(group):
            ended = run_bounded(group.output(), group.wait, group.kill, seconds, renew_on, renewals)
        if not self._host_path(f"{_JOB_FOLDER}/state/started").exists():
            reason = COLOUR_CODE.sub("", ended.output).strip()[-400:]
            raise EngineRefusalError(
                f"Apptainer could not start the image: {reason}", "Check that `apptainer exec` works for this user."
            )
        # If it had ended by itself, what used the time up was only a stray process that held its output open.
        return replace(ended, timed_out=ended.timed_out and process.returncode == -signal.SIGKILL)

    def _start_script(self) -> str:
        """Return the script that sets the variables and starts the command.

        They go in a file, since one may hold a licence, and Apptainer lets no option set HOME.
        """
        spec = self._spec
        env = gpu_choice_variables() | dict(spec.env)
        folders = (*(spec.gpu.library_dirs if spec.gpu else ()), *spec.library_dirs)
        library_path = "".join(
            f'export LD_LIBRARY_PATH="$LD_LIBRARY_PATH":{shlex.quote(folder)}\n' for folder in folders
        )
        return f": >{_JOB_FOLDER}/state/started\n{export_commands(env)}{library_path}exec {shlex.join(spec.command)}\n"

    def _command(self) -> list[str]:
        gpu, temporary = self._spec.gpu, self._scratch / "temporary"
        temporary.mkdir()
        mounts = [
            Mount(str(self._host_path(path)), path, writable) for path, writable in sorted(self._is_writable.items())
        ]
        return [
            *(self._program, "--silent", "exec", "--containall", "--no-mount=bind-paths,hostfs,cwd", "--pwd=/"),
            f"--workdir={temporary}",
            *([] if self._spec.host_network else ["--net", "--network=none"]),
            *(["--nv"] if gpu == NV else []),
            *map(mount_option, (*mounts, *(gpu.mounts if gpu else ()))),
            *(str(self._root), "/bin/sh", f"{_JOB_FOLDER}/start"),
        ]

    def _host_path(self, path: str) -> Path:
        return self._scratch / "files" / path.lstrip("/")


class _ProcessGroup:
    """A process that leads a session of its own, together with its children."""

    def __init__(self, leader: "subprocess.Popen[bytes]") -> None:
        assert leader.stdout
        self._leader, self._stdout = leader, leader.stdout
        self._killed = False

    def output(self) -> Iterator[bytes]:
        """Yield what it prints until it ends or is killed. A process that left the group may keep the pipe open."""
        while not self._killed:
            if select.select([self._stdout], [], [], _POLL_SECONDS)[0]:
                if not (chunk := os.read(self._stdout.fileno(), 1 << 16)):
                    return
                yield chunk

    def wait(self) -> int:
        """Wait for the leader, and return its exit status as a shell would."""
        status = self._leader.wait()
        return status if status >= 0 else 128 - status

    def kill(self) -> None:
        self._killed = True
        if self._leader.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._leader.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._stdout.close()
        self._leader.wait()


keep_released_names(__name__)
