"""The oldest release of each engine that has all that gpuenv uses."""

import re
from dataclasses import dataclass

from packaging.version import Version

from gpuenv.errors import HostError


@dataclass(frozen=True)
class _Floor:
    version: str
    lack: str
    """What the releases before it cannot do."""
    remedy: str


_NUMBER = re.compile(r"\d+(\.\d+)+")
_NO_MOUNTS = "cannot mount files into a build step (RUN --mount)"
_FLOORS = {
    "docker": _Floor("20.10", _NO_MOUNTS, "Upgrade Docker, or use Podman: GPUENV_ENGINE=podman."),
    "podman": _Floor("4.0", _NO_MOUNTS, "Upgrade Podman, or use Docker: GPUENV_ENGINE=docker."),
    "apptainer": _Floor(
        "1.2",
        "cannot keep the host's folders out of a run (--no-mount bind-paths)",
        "Upgrade Apptainer. On a cluster, `module avail apptainer` lists its releases; conda-forge has it too.",
    ),
}


def is_recent(engine: str, version: str) -> bool:
    """`version` is what the engine says of itself. One with no number, such as `dev`, passes."""
    found = _NUMBER.search(version)
    return not found or Version(found[0]) >= Version(_FLOORS[engine].version)


def require_recent(engine: str, version: str) -> None:
    floor, found = _FLOORS[engine], _NUMBER.search(version)
    if found and not is_recent(engine, version):
        raise HostError(
            f"{engine.title()} {found[0]} is too old: gpuenv needs {floor.version} or later. It {floor.lack}.",
            floor.remedy,
        )
