"""Pin every file of a stack in a lock, read and write lock files, and download the files that a lock names."""

from gpuenv._compat import keep_released_names
from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.lock.additions import lock_additions
from gpuenv.lock.fetch_files import fetch
from gpuenv.lock.lockfile import format_lock, parse_lock, read_lock, write_lock
from gpuenv.lock.model import Additions, BootstrappedBase, LocalBase, Lock, RegistryBase
from gpuenv.lock.solve import lock_stack
from gpuenv.lock.system_packages.upgrade import upgrade_apt

__all__ = [
    "Additions",
    "BootstrappedBase",
    "LocalBase",
    "Lock",
    "LockedFile",
    "RegistryBase",
    "Sources",
    "fetch",
    "format_lock",
    "lock_additions",
    "lock_stack",
    "parse_lock",
    "read_lock",
    "upgrade_apt",
    "write_lock",
]


keep_released_names(__name__)
