"""Each engine's command line, with the options that its quirks on this host call for."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from gpuenv.errors import HostError
from gpuenv.image_layout import EPOCH

_FIRST_DOCKER_THAT_NEEDS_BUILDX = 23
_PODMAN_DEFAULT_LIMIT = 1 << 20
_VFS_NOTE = (
    "Podman stores images with vfs, which copies them whole, so this is slow and its layers are merged. "
    "Set its driver to overlay (on Debian, install containers-storage), then `podman system reset`, which empties it."
)


class EngineCli(Protocol):
    """How to run an engine's command-line client."""

    @property
    def program(self) -> tuple[str, ...]:
        """The start of any command line."""

    @property
    def env(self) -> Mapping[str, str]:
        """The environment to run it in."""

    @property
    def ulimits(self) -> Mapping[str, int]:
        """The limits that every container must be given."""

    @property
    def copies_layers(self) -> bool:
        """Whether its store keeps a whole copy of the image for every layer."""

    @property
    def drawback(self) -> str | None:
        """A note on what makes builds worse on this host, and how to fix it."""

    def build_command(self, context: Path, tag: str) -> list[str]:
        """Return the command that builds the folder's Dockerfile with no network."""


@dataclass(frozen=True)
class DockerCli:
    """The `docker` client."""

    address: str | None = None
    """The engine's URL. None: the one that the user's variables and context choose, as the SDK does."""
    ulimits: Mapping[str, int] = field(default_factory=dict)
    drawback: str | None = None
    copies_layers: bool = False

    @property
    def env(self) -> Mapping[str, str]:
        host = {"DOCKER_HOST": self.address} if self.address else {}
        # Another builder would keep the image to itself.
        inherited = {name: value for name, value in os.environ.items() if name != "BUILDX_BUILDER"}
        # The client spends half its time collecting garbage while it sends the context, unless its heap may grow.
        return {"GOGC": "1000", **inherited, **host, "DOCKER_BUILDKIT": "1", "BUILDX_NO_DEFAULT_ATTESTATIONS": "1"}

    @cached_property
    def program(self) -> tuple[str, ...]:
        """The first client on PATH that can use BuildKit. A new one without buildx often hides an older one."""
        for folder in os.get_exec_path():
            if (client := shutil.which("docker", path=folder)) and _has_buildkit(client, self.env):
                return (client,)
        raise HostError(
            "Docker answers, but no `docker` program on PATH can build with BuildKit.",
            "Install the buildx plug-in (apt-get install docker-buildx), or use Podman: GPUENV_ENGINE=podman.",
        )

    def build_command(self, context: Path, tag: str) -> list[str]:
        options = ["--network=none", "--platform=linux/amd64", "--progress=plain", f"--tag={tag}"]
        # From BuildKit 0.11 this fixes the times in the image's configuration, and so its ID.
        options.append(f"--build-arg=SOURCE_DATE_EPOCH={EPOCH}")
        return [*self.program, "build", *options, str(context)]


@dataclass(frozen=True)
class PodmanCli:
    """The `podman` client."""

    program: tuple[str, ...]
    ulimits: Mapping[str, int] = field(default_factory=dict)
    copies_layers: bool = False
    """Whether its store is vfs, where every step that is kept is a whole copy of the image."""

    @property
    def drawback(self) -> str | None:
        return _VFS_NOTE if self.copies_layers else None

    @property
    def env(self) -> Mapping[str, str]:
        return os.environ

    def build_command(self, context: Path, tag: str) -> list[str]:
        limits = ulimit_options(self)
        layers = f"--layers={str(not self.copies_layers).lower()}"
        options = ["--network=none", layers, "--force-rm", f"--timestamp={EPOCH}", *limits, f"--tag={tag}"]
        # SELinux would deny the steps the files that they mount.
        options.append("--security-opt=label=disable")
        # A package's own script would see the proxy's password.
        options.append("--http-proxy=false")
        return [*self.program, "build", *options, str(context)]


def ulimit_options(cli: EngineCli) -> list[str]:
    """Return the `--ulimit` options that every container must be given."""
    return [f"--ulimit={name}={limit}:{limit}" for name, limit in cli.ulimits.items()]


def local_podman(info: Mapping[str, Any]) -> PodmanCli:
    """Return the client for this host's own Podman. `info` is what `podman info` printed."""
    # crun refuses to start on a host that mounts both versions of cgroups.
    hybrid_cgroups = Path("/sys/fs/cgroup/unified").is_dir()
    needs_runc = hybrid_cgroups and info["host"]["ociRuntime"]["name"] == "crun" and shutil.which("runc")
    program = ("podman", "--runtime=runc") if needs_runc else ("podman",)
    return PodmanCli(program, _host_ulimits(), copies_layers=info["store"]["graphDriverName"] == "vfs")


def podman_info() -> Mapping[str, Any] | None:
    """Return what `podman info` prints, or None if it fails."""
    output = _output_of(["podman", "info", "--format=json"])
    return json.loads(output) if output else None


def _host_ulimits() -> dict[str, int]:
    """Return this process's limits where they are below Podman's defaults, which it would fail to set."""
    if sys.platform != "linux":
        return {}
    import resource

    limits = {}
    files, processes = (resource.getrlimit(limit)[1] for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC))
    if 0 < files < _PODMAN_DEFAULT_LIMIT:
        limits["nofile"] = files
    if 0 < processes < _PODMAN_DEFAULT_LIMIT:
        # Podman's service lowers its own limit to the kernel's pid_max, and cannot then grant more.
        limits["nproc"] = min(processes, int(Path("/proc/sys/kernel/pid_max").read_text()))
    return limits


def _has_buildkit(client: str, env: Mapping[str, str]) -> bool:
    major = (_output_of([client, "--version"], env) or "").removeprefix("Docker version ").partition(".")[0]
    if major.isdigit() and int(major) < _FIRST_DOCKER_THAT_NEEDS_BUILDX:
        return True
    return _output_of([client, "buildx", "version"], env) is not None


def _output_of(command: Sequence[str], env: Mapping[str, str] | None = None) -> str | None:
    """Return what a command prints, or None if it fails."""
    try:
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
