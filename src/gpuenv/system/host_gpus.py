"""The GPUs of the machine that gpuenv itself runs on, as nvidia-smi reports them."""

import csv
import platform
import re
import shutil
import subprocess

from gpuenv.model import Capability, Model

_WSL_FOLDER = "/usr/lib/wsl/lib"


class HostGpu(Model):
    """One GPU of this machine, with the version of its driver."""

    name: str
    compute_capability: Capability | None
    """None where the driver is too old to report it."""
    driver: str


def detect_gpus() -> tuple[HostGpu, ...]:
    """Return this machine's GPUs. There are none if it has no working driver."""
    rows = _query("name,driver_version,compute_cap") or _query("name,driver_version")
    return tuple(
        HostGpu(name=name, driver=driver, compute_capability=next(filter(re.compile(r"\d+\.\d$").match, rest), None))
        for name, driver, *rest in rows
    )


def has_windows_driver() -> bool:
    """Return whether this is Windows or WSL, which uses Windows' driver and reports its version."""
    return platform.system() == "Windows" or "microsoft" in platform.release().lower()


def _query(fields: str) -> list[list[str]]:
    program = shutil.which("nvidia-smi") or shutil.which("nvidia-smi", path=_WSL_FOLDER)
    if not program:
        return []
    command = [program, f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return [row for row in csv.reader(result.stdout.splitlines(), skipinitialspace=True) if len(row) > 1]
