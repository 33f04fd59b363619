"""Finding mmdebstrap, and asking it for Debian's default package sources, to bootstrap a base."""

import re
import shutil
from functools import cache
from pathlib import Path

from gpuenv.errors import HostError
from gpuenv.lock.deb.apt import SOURCES, AptSetup
from gpuenv.system.process import run_tool

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def mmdebstrap() -> str:
    """Return the program's path. Raises HostError if it, or Debian's keyring, is not installed."""
    program = shutil.which("mmdebstrap")
    if not (program and _KEYRING.exists()):
        raise HostError(
            "With no image registry, the base is bootstrapped from Debian's packages, which needs mmdebstrap.",
            "Run `sudo apt-get install mmdebstrap debian-archive-keyring`, or name a base image that you can reach.",
            settings=("base_image",),
        )
    return program


@cache
def default_sources(suite: str) -> str:
    """Return the sources.list that mmdebstrap would use for this Debian release."""
    # mmdebstrap prints its choice only in a debugging run. This one touches neither the disk nor the network.
    options = ["--dry-run", "--debug", "--variant=custom", "--skip=update", "--architectures=amd64"]
    finished = run_tool([mmdebstrap(), *options, suite, "/dev/null"], kept_lines=None)
    entries = re.findall(rf"\bdeb (?:\[.*\] )?(\S+ {re.escape(suite)}\S* main)$", "\n".join(finished.lines), re.M)
    if not entries:
        raise HostError(
            f"mmdebstrap names no mirror for Debian {suite}:\n{finished.tail(3)}",
            "Set GPUENV_DEBIAN_MIRROR to a mirror's URL.",
        )
    return "".join(f"deb {entry}\n" for entry in dict.fromkeys(entries))


def empty_debian(suite: str) -> AptSetup:
    """Return the apt setup of a Debian system with nothing installed."""
    sources = default_sources(suite).encode()
    return AptSetup({SOURCES: sources, f"etc/apt/trusted.gpg.d/{_KEYRING.name}": _KEYRING.read_bytes()})
