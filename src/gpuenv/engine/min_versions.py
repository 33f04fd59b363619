"""The oldest release of each engine that has all that gpuenv uses."""

import re
from dataclasses import dataclass

from packaging.version import Version

from gpuenv.errors import HostError


@dataclass(frozen=True)
class _MinVersion:
    version: str
    limitation: str
    """What the releases before it cannot do."""
    hint: str


_NUMBER = re.compile(r"\d+(\.\d+)+")
_NO_MOUNTS = "cannot mount files into a build step (RUN --mount)"
_MIN_VERSIONS = {
    "docker": _MinVersion("20.10", _NO_MOUNTS, "Upgrade Docker, or use Podman: GPUENV_ENGINE=podman."),
    "podman": _MinVersion("4.0", _NO_MOUNTS, "Upgrade Podman, or use Docker: GPUENV_ENGINE=docker."),
    "apptainer": _MinVersion(
        "1.2",
        "cannot keep the host's folders out of a run (--no-mount bind-paths)",
        "Upgrade Apptainer. On a cluster, `module avail apptainer` lists its releases; conda-forge has it too.",
    ),
}


def is_recent(engine: str, version: str) -> bool:
    """Return whether the version that an engine reports is new enough. One with no number, such as `dev`, is."""
    number = _NUMBER.search(version)
    return not number or Version(number[0]) >= Version(_MIN_VERSIONS[engine].version)


def require_recent(engine: str, version: str) -> None:
    """Raise HostError if the version that an engine reports is too old."""
    minimum, number = _MIN_VERSIONS[engine], _NUMBER.search(version)
    if number and not is_recent(engine, version):
        raise HostError(
            f"{engine.title()} {number[0]} is too old: gpuenv needs {minimum.version} or later. "
            f"It {minimum.limitation}.",
            minimum.hint,
        )
