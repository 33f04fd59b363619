"""Solving conda-forge's packages with rattler: Python itself, and CUDA where NVIDIA has no wheel."""

import json
import os
import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.errors import GpuenvError, HostError, InputError, RefusedError
from gpuenv.net.urls import redact, without_credentials
from gpuenv.system.disk_space import DiskFullError, says_disk_is_full
from gpuenv.system.paths import CacheFolder, cache_dir, home_for_tools
from gpuenv.system.process import run_tool
from gpuenv.system.tempfiles import temporary_folder
from gpuenv.text import some_of

INDEX_FOLDER = Path(CacheFolder.CONDA_FORGE, "index")
"""rattler's cache folder. Others beside it may hold a mirror's password, so `cache prune` always removes them."""

_CHECK_THE_MIRROR = "Check GPUENV_CONDA_CHANNEL and .condarc, which must name conda-forge or a true mirror of it."


class NoCondaSolutionError(RefusedError):
    """Specs that no set of conda-forge's packages satisfies."""


def solve_conda(
    specs: Sequence[str], glibc: str, sources: Sources, as_of: date | None = None
) -> tuple[LockedFile, ...]:
    """Return the packages that satisfy the specs on this glibc, in the order of installation.

    `as_of` is the last day whose builds count.
    """
    if sources.offline:
        raise RefusedError(
            f"This stack needs {', '.join(specs)} from conda-forge, which cannot be solved offline.",
            "Name a base image that has this Python. "
            "Or lock on a connected machine, and run `gpuenv build --lock FILE`.",
            settings=("base_image",),
        )
    result = _run_worker(specs, glibc, sources, as_of)
    if "error" in result:
        raise _failure(result["error"], redact(result["message"]))
    if unhashed := [record["file"].rpartition("/")[2] for record in result["records"] if not record["sha256"]]:
        raise HostError(f"The conda channel gives no SHA-256 for {some_of(unhashed)}.", _CHECK_THE_MIRROR)
    return tuple(LockedFile(index="conda-forge", **record) for record in result["records"])


def _run_worker(specs: Sequence[str], glibc: str, sources: Sources, as_of: date | None) -> Any:
    # rattler takes a CA bundle and a proxy only from the environment.
    network = {"SSL_CERT_FILE": sources.ca_bundle, "ALL_PROXY": sources.pip_settings.get("proxy")}
    env = {**{name: value for name, value in network.items() if value}, **os.environ, **home_for_tools()}
    channel = sources.conda_channel
    with temporary_folder() as scratch:
        # rattler's cache stores each URL, and a token is part of that.
        cache = (cache_dir() if redact(channel) == without_credentials(channel) else scratch) / INDEX_FOLDER
        arguments = {"channel": channel, "specs": [*specs], "glibc": glibc, "cache": str(cache)}
        if as_of:
            arguments["as_of"] = as_of.isoformat()
        # Not on the command line, since the channel's URL may hold credentials.
        request_file, result_file = scratch / "request.json", scratch / "result.json"
        request_file.write_text(json.dumps(arguments))
        finished = run_tool(
            [sys.executable, "-P", Path(__file__).with_name("worker.py"), request_file, result_file], env
        )
        if finished.status:
            raise HostError(
                f"conda's solver ended with status {finished.status}:\n{finished.tail(3)}",
                "Fix the cause above, or check the free memory, then try again.",
            )
        return json.loads(result_file.read_bytes())


def _failure(kind: str, message: str) -> GpuenvError:
    if kind == "SolverError":
        return NoCondaSolutionError(
            f"No set of conda-forge's packages fits:\n{message}", "Choose another Python version.", settings=("python",)
        )
    if kind == "InvalidMatchSpecError":
        return InputError(f"A conda package's version is malformed: {message}", "Write it as in `ffmpeg>=4,<5`.")
    if kind == "InvalidChannelError":
        return InputError("The URL of conda-forge's mirror is malformed.", _CHECK_THE_MIRROR)
    if says_disk_is_full(message):
        return DiskFullError(f"Cannot keep conda-forge's index in {cache_dir()}: {message}", "Free some space there.")
    return HostError(
        f"conda-forge does not answer: {message}",
        "Check the network, or set GPUENV_CONDA_CHANNEL to a mirror's URL.",
    )


def locate_conda(files: Sequence[LockedFile], sources: Sources) -> dict[str, list[str]]:
    """Return the URL of each file in the conda-forge mirror that this host uses."""
    channel = sources.conda_channel
    if "://" not in channel:
        import rattler

        channel = rattler.Channel(channel).base_url
    return {file.file: [f"{channel.rstrip('/')}/{file.file}"] for file in files}
