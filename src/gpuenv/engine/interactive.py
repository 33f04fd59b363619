"""A container attached to this process's terminal. The engine's own client drives it, since the SDK has no terminal."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from gpuenv.engine.cli import ulimit_options
from gpuenv.engine.client import Engine
from gpuenv.engine.container import Container, GpuAccess, Mount
from gpuenv.engine.container_options import NO_GPU, ContainerOptions
from gpuenv.engine.errors import engine_call
from gpuenv.errors import HostError
from gpuenv.system.process import ToolResult, run_tool
from gpuenv.system.tempfiles import temporary_folder

_SIGNALS_BEFORE_A_KILL = 2
_NO_SUCH_COMMAND = 127


@dataclass(frozen=True)
class SessionSpec:
    """What an interactive container runs, and what it may use of its host."""

    image: str
    command: tuple[str, ...]
    """Handed to the image's entry point. Empty: the image's own command."""
    workdir: str
    env: Mapping[str, str] = field(default_factory=dict)
    mounts: tuple[Mount, ...] = ()
    gpu: GpuAccess | None = None
    ports: Mapping[int, int] = field(default_factory=dict)
    """From a port of this host's loopback interface to one of the container."""
    host_network: bool = False
    options: tuple[str, ...] = ()
    """More arguments for the engine's `create`."""


@dataclass(frozen=True)
class Session:
    """An interactive container that `session` created."""

    engine: Engine
    container: Container
    has_terminal: bool

    def attach(self) -> int:
        """Start it on this process's stdin, stdout and stderr, and return its exit status."""
        client = subprocess.Popen(
            [*_client_program(self.engine), "start", "--attach", "--interactive", self.container.id],
            env=self.engine.cli.env,
            # Otherwise a Ctrl-C would arrive twice. A terminal in raw mode sends it as a key, not as a signal.
            start_new_session=not self.has_terminal,
        )
        received: list[int] = []

        def forward_signal(number: int) -> None:
            received.append(number)
            name = signal.Signals(number).name if len(received) <= _SIGNALS_BEFORE_A_KILL else "SIGKILL"
            if _run_client(self.engine, "kill", f"--signal={name}", self.container.id).status:
                client.terminate()  # The container has not started yet.

        with client, _handling_signals(forward_signal):
            status = client.wait()
        return status if status >= 0 else 128 + (received[0] if received else -status)


@contextmanager
def session(engine: Engine, spec: SessionSpec) -> Iterator[Session]:
    """Yield a container that is not yet started. The engine removes it when it ends, even if gpuenv was killed."""
    name = f"gpuenv-{secrets.token_hex(6)}"
    has_terminal = os.isatty(0) and os.isatty(1)
    options = [f"--name={name}", *(["--tty"] if has_terminal else []), *_options(engine, spec)]
    try:
        with _variables_file(spec.env) as variables:
            # A first process gets no signal that it has no handler for, so an init goes first where there is one.
            for init in (["--init"], []):
                created = _run_client(engine, "create", *init, *options, *variables, spec.image, *spec.command)
                if not (created.status and "init" in created.tail()):
                    break
        if created.status:
            raise HostError(
                f"{engine.name} could not create the container:\n{created.tail()}",
                "Fix that, then run the same command again. `gpuenv doctor` checks the engine.",
            )
        yield Session(engine, Container(engine.api, name), has_terminal)
    finally:
        # Not through the API: Podman's service ends when it has been idle for hours.
        _run_client(engine, "rm", "--force", "--volumes", name)


def has_bridge(engine: Engine, image: str) -> bool:
    """Return whether a container can have a network of its own."""
    if engine.name == "docker":
        # Without one, Docker starts the container with no network and drops its ports, both without a word.
        with engine_call("list its networks"):
            return any(network["Name"] == "bridge" for network in engine.api.networks())
    result = _run_client(engine, "run", "--rm", *ulimit_options(engine.cli), "--entrypoint=/bin/sh", image, "-c", ":")
    return result.status in (0, _NO_SUCH_COMMAND)


def _options(engine: Engine, spec: SessionSpec) -> Iterator[str]:
    options = ContainerOptions(
        engine.cli, spec.gpu or NO_GPU, "host" if spec.host_network else None, disable_selinux=True, mounts=spec.mounts
    )
    yield from ("--rm", "--interactive", f"--workdir={spec.workdir}", *options.arguments(), *spec.options)
    if not spec.host_network:
        yield from (f"--publish=127.0.0.1:{outer}:{inner}" for outer, inner in spec.ports.items())


@contextmanager
def _variables_file(env: Mapping[str, str]) -> Iterator[list[str]]:
    """Yield the options that set the variables through a file, since any user can read a command line.

    The file has one value a line, so a value of several lines has to be an argument.
    """
    with temporary_folder() as folder:
        path = folder / "env"
        pairs = [f"{name}={value}" for name, value in env.items()]
        multiline = [pair for pair in pairs if "\n" in pair or "\r" in pair]
        path.write_bytes(b"".join(os.fsencode(f"{pair}\n") for pair in pairs if pair not in multiline))
        yield [f"--env-file={path}", *(f"--env={pair}" for pair in multiline)]


def _client_program(engine: Engine) -> tuple[str, ...]:
    try:
        return engine.cli.program
    except HostError:
        # Running needs no BuildKit.
        return (shutil.which(engine.name) or engine.name,)


def _run_client(engine: Engine, *arguments: str) -> ToolResult:
    return run_tool([*_client_program(engine), *arguments], engine.cli.env)


@contextmanager
def _handling_signals(handle: Callable[[int], None]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM, *([] if sys.platform == "win32" else [signal.SIGHUP])]
    in_main_thread = threading.current_thread() is threading.main_thread()
    # What nohup ignores stays ignored.
    handled = [number for number in numbers if in_main_thread and signal.getsignal(number) != signal.SIG_IGN]
    previous_handlers = {number: signal.signal(number, lambda received, frame: handle(received)) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
