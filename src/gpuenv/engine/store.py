"""How and where an engine keeps its images. `info` is its answer to `docker info`."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_SYSTEM_SOCKET = "/run/containerd/containerd.sock"
_SYSTEM_CONFIG = "/etc/containerd/config.toml"
_SYSTEM_ROOT = "/var/lib/containerd"


def uses_containerd(info: Mapping[str, Any]) -> bool:
    """Return whether Docker uses the containerd image store, the default of new installations from Docker 29 on."""
    return ["driver-type", "io.containerd.snapshotter.v1"] in (info.get("DriverStatus") or ())


def store_folder(info: Mapping[str, Any]) -> Path:
    """Return the image folder of an engine on this host.

    No API names containerd's folder, so that is read from how it was started.
    """
    if uses_containerd(info) and (socket := _socket_of(info)):
        # The last stands for the system's containerd, whose process may be hidden from this user.
        for command in (*_commands_of("containerd"), ""):
            if root := _root_if_serving(socket, command):
                return Path(root)
    # A containerd that dockerd starts itself keeps its files in there.
    return Path(info["DockerRootDir"])


def _socket_of(info: Mapping[str, Any]) -> str | None:
    if address := (info.get("Containerd") or {}).get("Address"):
        return str(address)
    # Before Docker 27, `info` does not say. A rootless daemon cannot use the system's.
    if "name=rootless" in (info.get("SecurityOptions") or ()):
        return None
    daemons = list(_commands_of("dockerd"))
    with_this_root = [command for command in daemons if _option(command, "--data-root") == info["DockerRootDir"]]
    with_default_root = [command for command in daemons if not _option(command, "--data-root")]
    socket = _option(next(iter(with_this_root + with_default_root), ""), "--containerd")
    return socket or (_SYSTEM_SOCKET if os.path.exists(_SYSTEM_SOCKET) else None)  # noqa: PTH110 (never raises)


def _root_if_serving(socket: str, command: str) -> str | None:
    """Return the folder of the containerd with this command line, or None if it serves another socket.

    An option wins over the configuration file, and that over the default.
    """
    file = _option(command, "--config", "-c")
    try:
        config = tomllib.loads(Path(file or _SYSTEM_CONFIG).read_text())
    except (OSError, ValueError):
        if file:
            return None
        config = {}
    its_socket = _option(command, "--address", "-a") or config.get("grpc", {}).get("address") or _SYSTEM_SOCKET
    if os.path.realpath(its_socket) != os.path.realpath(socket):
        return None
    return _option(command, "--root") or config.get("root") or _SYSTEM_ROOT


def _commands_of(program: str) -> Iterator[str]:
    """Yield the command line of each running process of a program, with a NUL after each word."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = os.fsdecode((process / "cmdline").read_bytes())
            if Path(command.partition("\0")[0]).name == program:
                yield command


def _option(command: str, *names: str) -> str | None:
    match = re.search(rf"\0(?:{'|'.join(names)})[=\0]([^\0]+)", command)
    return match[1] if match else None
