"""The options that containers get on Docker and Podman, spelt for the engine's API and for its command line."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from docker.types import DeviceRequest, Ulimit

from gpuenv.engine.cli import EngineCli, ulimit_options
from gpuenv.engine.container import GpuAccess, Mount

NO_GPU = GpuAccess("none")
_NO_SELINUX_LABEL = "label=disable"


@dataclass(frozen=True)
class ContainerOptions:
    """What a container may use of its host."""

    cli: EngineCli
    gpu: GpuAccess
    network: Literal["none", "host"] | None
    """None: a network of its own, as the engine provides."""
    disable_selinux: bool
    """SELinux would keep it from devices and mounted files, and relabelling the user's files is not ours to do."""
    mounts: tuple[Mount, ...] = ()

    @property
    def env(self) -> Mapping[str, str]:
        """The variables that override all others."""
        # Where `nvidia` is the default runtime, the image's own variable would bring the driver in.
        return {} if self.gpu.requests else {"NVIDIA_VISIBLE_DEVICES": "void"}

    def host_config(self) -> dict[str, Any]:
        """Return all but `env` as arguments for the SDK's `create_host_config`."""
        return {
            "ulimits": [Ulimit(name=name, soft=limit, hard=limit) for name, limit in self.cli.ulimits.items()],
            "binds": [_bind(mount) for mount in (*self.mounts, *self.gpu.mounts)],
            "devices": [f"{device}:{device}:rwm" for device in self.gpu.devices],
            "device_requests": [DeviceRequest(**request) for request in self.gpu.requests],
            "network_mode": self.network,
            "security_opt": [_NO_SELINUX_LABEL] if self.disable_selinux else [],
        }

    def arguments(self) -> Iterator[str]:
        """Yield them as arguments for the command line's `create`."""
        yield from ulimit_options(self.cli)
        yield from map(mount_option, (*self.mounts, *self.gpu.mounts))
        yield from (f"--device={device}" for device in self.gpu.devices)
        for request in self.gpu.requests:
            yield from [f"--device={device}" for device in request.get("device_ids", ())] or ["--gpus=all"]
        if self.network:
            yield f"--network={self.network}"
        if self.disable_selinux:
            yield f"--security-opt={_NO_SELINUX_LABEL}"
        yield from (f"--env={name}={value}" for name, value in self.env.items())


def mount_option(mount: Mount) -> str:
    """Return the `--mount` option of Docker, Podman and Apptainer. Its value is a line of CSV."""
    line = io.StringIO()
    fields = ["type=bind", f"source={mount.source}", f"target={mount.target}"]
    csv.writer(line).writerow(fields if mount.writable else [*fields, "readonly"])
    return f"--mount={line.getvalue().rstrip()}"


def _bind(mount: Mount) -> str:
    return f"{mount.source}:{mount.target}:{'rw' if mount.writable else 'ro'}"
