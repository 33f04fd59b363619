"""`gpuenv run`."""

import os
import re
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpuenv.cli.options import Image
from gpuenv.errors import InputError

if TYPE_CHECKING:
    from gpuenv.engine import Mount

commands = typer.Typer()


@commands.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[
        list[str] | None, Argument(metavar="COMMAND", help="After a --. Default: the image's own, usually a shell.")
    ] = None,
    image: Image = None,
    port: Annotated[
        list[str] | None,
        Option("--port", "-p", metavar="[HOST:]PORT", help="Reach this port at 127.0.0.1. Repeatable."),
    ] = None,
    env: Annotated[
        list[str] | None,
        Option("--env", "-e", metavar="NAME[=VALUE]", help="Set a variable, or pass on this shell's. Repeatable."),
    ] = None,
    volume: Annotated[
        list[str] | None,
        Option("--volume", "-v", metavar="PATH:TARGET[:ro]", help="Share one more folder or file. Repeatable."),
    ] = None,
    cpu: Annotated[bool, Option("--cpu", help="Use no GPU, even if there is one.")] = False,
    no_check: Annotated[bool, Option("--no-check", help="Run even if the image does not fit the GPU.")] = False,
) -> None:
    """Run a command in an image, with the GPU.

    It runs in the current folder, as your own user. The exit status is the command's.
    With no GPU on this host, it runs on the CPU and says so.

    Example: gpuenv run -- python train.py
    """
    from gpuenv import use
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.engine import connect

    ports, variables = dict(map(_read_port, port or ())), dict(map(_read_variable, env or ()))
    mounts = [_read_volume(text) for text in volume or ()]
    with connect() as engine:
        status = use.run(
            engine,
            image,
            command or (),
            env=variables,
            ports=ports,
            mounts=mounts,
            cpu=cpu,
            check=not no_check,
            progress=TerminalProgress(),
        )
    raise typer.Exit(status)


def _read_port(text: str) -> tuple[int, int]:
    numbers = [int(part) for part in text.split(":")] if re.fullmatch(r"([0-9]{1,5}:)?[0-9]{1,5}", text) else []
    if not numbers or not all(0 < number < 1 << 16 for number in numbers):
        raise InputError(f"--port {text} is not a port.", "Write 8888, or 9000:8888 for another port on this host.")
    return numbers[0], numbers[-1]


def _read_variable(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise InputError(f"--env {name} is not a variable's name.", "Write NAME=VALUE, or NAME to pass on its value.")
    if not has_value and name not in os.environ:
        raise InputError(f"--env {name}: this shell has not exported that variable.", f"Write {name}=VALUE.")
    return name, value if has_value else os.environ[name]


def _read_volume(text: str) -> "Mount":
    from gpuenv.engine import Mount
    from gpuenv.system.paths import expand_home

    parts = re.fullmatch(r"(.+):(/[^:]+)(?::(ro|rw))?", text)
    if not parts:
        raise InputError(f"--volume {text} names no absolute target.", "Write it as ~/datasets:/data:ro.")
    source = expand_home(parts[1]).resolve()
    if not source.exists():
        raise InputError(f"--volume {text}: {source} does not exist.", "Check the path.")
    return Mount(str(source), parts[2], writable=parts[3] != "ro")
