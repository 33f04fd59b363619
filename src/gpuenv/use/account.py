"""Running as the same user inside a container as outside, so that the user owns the files written there."""

import getpass
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gpuenv.engine import Container
from gpuenv.system.paths import CacheFolder, cache_dir, user_data_dir

HOME = "/home/gpuenv"
_LARGEST_TABLE_BYTES = 4 << 20


@dataclass(frozen=True)
class Account:
    """A user and their groups."""

    name: str
    uid: int
    gid: int
    groups: tuple[int, ...] = ()

    @classmethod
    def own(cls) -> Self:
        """Return the account that runs this process."""
        try:
            name = re.sub(r"[^A-Za-z0-9_.@-]", "_", getpass.getuser())
        except (KeyError, OSError):
            name = "user"
        if sys.platform == "win32":
            return cls(name, 1000, 1000)  # Its shared folders have no owners, so any will do.
        return cls(name, os.getuid(), os.getgid(), tuple(os.getgroups()))

    def options(self, engine_name: str, engine_info: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the options of the engine's `create` that run a container as this account."""
        security = " ".join(engine_info.get("SecurityOptions") or ())
        user = f"--user={self.uid}:{self.gid}"
        # Podman 4.3 reports rootless mode under its own key.
        if "name=rootless" in security or engine_info.get("Rootless"):
            # Rootless Docker cannot map a user to itself. There, the container's root is that user.
            return ("--userns=keep-id", user) if engine_name == "podman" else ("--user=0:0",)
        unmapped = ["--userns=host"] if "name=userns" in security else []
        return (user, *unmapped, *(f"--group-add={gid}" for gid in self.groups))

    def lasting_home(self) -> Path:
        """Return the host folder that is HOME in every run. The driver and frameworks cache their kernels there."""
        folder, in_the_cache = (top / CacheFolder.RUN_HOMES / str(self.uid) for top in (user_data_dir(), cache_dir()))
        if in_the_cache.is_dir() and not folder.exists():
            return in_the_cache  # gpuenv 0.1 made it there, and it may be too large to move without asking.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def tables(self, container: Container) -> dict[str, bytes]:
        """Return the image's /etc/passwd and /etc/group with this account added. Many libraries need a uid's name."""
        users, groups = _read_table(container, "/etc/passwd"), _read_table(container, "/etc/group")
        users = [user for user in users if user[0] != self.name and user[2] != str(self.uid)]
        users.append([self.name, "x", str(self.uid), str(self.gid), "", HOME, "/bin/sh"])
        named = {group[2] for group in groups}
        groups += [[f"group{gid}", "x", str(gid), ""] for gid in {self.gid, *self.groups} if str(gid) not in named]
        tables = {"/etc/passwd": users, "/etc/group": groups}
        return {path: "".join(f"{':'.join(row)}\n" for row in rows).encode() for path, rows in tables.items()}


def _read_table(container: Container, path: str) -> list[list[str]]:
    text = b"".join(content.read(_LARGEST_TABLE_BYTES) for _, content in container.files(path))
    return [line.split(":") for line in text.decode(errors="replace").splitlines() if line.count(":") > 2]
