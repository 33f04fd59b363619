"""The ways in which a GPU may reach a container, best first. Only a look from inside shows which one works."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from gpuenv.engine.client import Engine
from gpuenv.engine.container import GpuAccess, Mount
from gpuenv.system.process import run_tool

DEVICE_REQUEST = GpuAccess("Docker's device request", requests=({"count": -1, "capabilities": [["gpu"]]},))
CDI = GpuAccess("CDI", requests=({"driver": "cdi", "device_ids": ["nvidia.com/gpu=all"]},))

_MOUNT_POINT = "/usr/local/nvidia"
_NO_UVM_HINT = "/dev/nvidia-uvm is missing, as it is from boot to the first CUDA program. Run: nvidia-modprobe -u -c=0"
_WSL = "/usr/lib/wsl"
_COMPUTE_LIBRARY = re.compile(r"lib(cuda|cudadebugger|nvidia-(ml|ptxjitcompiler|nvvm\d*|gpucomp|tileiras))\.so[.\d]*")


def gpu_access_methods(engine: Engine, root: Path = Path("/")) -> Iterator[GpuAccess]:
    """Yield the ways that are worth trying with this engine. This host's files are looked for under `root`."""
    shares_our_devices = engine.is_local and sys.platform == "linux"
    on_wsl, has_driver = (root / "dev/dxg").exists(), (root / "dev/nvidiactl").exists()
    if shares_our_devices and not (on_wsl or has_driver):
        return
    # Podman's service drops a device request without a word.
    yield from (CDI,) if engine.name == "podman" else (DEVICE_REQUEST, CDI)
    if shares_our_devices and on_wsl:
        yield GpuAccess("WSL2's device and libraries", (), ("/dev/dxg",), (Mount(_WSL, _WSL),), (f"{_WSL}/lib",))
    elif shares_our_devices and (folder := _driver_folder(root)):
        yield _manual_mounts(root, folder)


def _manual_mounts(root: Path, driver_folder: Path) -> GpuAccess:
    """Do what NVIDIA's container toolkit would. The driver's folder also holds libc, so files are mounted singly."""
    nodes = (path for path in sorted((root / "dev").glob("nvidia*")) if not path.is_dir())
    files = {f"lib64/{path.name}": path for path in driver_folder.iterdir() if _COMPUTE_LIBRARY.fullmatch(path.name)}
    if smi := shutil.which("nvidia-smi"):
        files["bin/nvidia-smi"] = Path(smi)
    return GpuAccess(
        "device nodes and the driver's libraries, mounted by gpuenv",
        devices=tuple(map(str, nodes)),
        mounts=tuple(
            Mount(str(path.resolve()), f"{_MOUNT_POINT}/{name}")
            for name, path in sorted(files.items())
            if path.exists()
        ),
        library_dirs=(f"{_MOUNT_POINT}/lib64",),
        lack=None if (root / "dev/nvidia-uvm").exists() else _NO_UVM_HINT,
    )


def _driver_folder(root: Path) -> Path | None:
    """Return where the loader would find the driver. A compatibility package is told by its lack of libnvidia-ml."""
    ldconfig = shutil.which("ldconfig", path=f"{os.defpath}:/sbin:/usr/sbin")
    loader_cache = "\n".join(run_tool([ldconfig, "-p"], kept_lines=None).lines) if ldconfig else ""
    folders = [
        *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")),
        *re.findall(r"x86-64.* => (.*)/libcuda\.so\.1$", loader_cache, re.MULTILINE),
        f"{_MOUNT_POINT}/lib64",
    ]
    for folder in (root / path.lstrip("/") for path in folders):
        if folder.name != "stubs" and all((folder / name).exists() for name in ("libcuda.so.1", "libnvidia-ml.so.1")):
            return folder
    return None
