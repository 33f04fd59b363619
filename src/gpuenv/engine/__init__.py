"""Docker and Podman behind one narrow interface. Nothing here assumes that the engine shares this host's files."""

from gpuenv._compat import keep_released_names
from gpuenv.engine.bounded_run import Exit
from gpuenv.engine.client import Engine, ImageInfo
from gpuenv.engine.container import Container, ContainerSpec, GpuAccess, Mount
from gpuenv.engine.discovery import NoEngineError, connect

__all__ = [
    "Container",
    "ContainerSpec",
    "Engine",
    "Exit",
    "GpuAccess",
    "ImageInfo",
    "Mount",
    "NoEngineError",
    "connect",
]


keep_released_names(__name__)
