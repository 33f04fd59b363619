"""Showing and pruning the cache, and copying a lock's files to a machine with no network."""

from gpuenv._compat import keep_released_names
from gpuenv.cache.archive import Loaded, load_archive, save_archive
from gpuenv.cache.contents import Pruned, Usage, prune, usage
from gpuenv.cache.save_and_load import pack_lock_file, unpack_lock_file

__all__ = [
    "Loaded",
    "Pruned",
    "Usage",
    "load_archive",
    "pack_lock_file",
    "prune",
    "save_archive",
    "unpack_lock_file",
    "usage",
]


keep_released_names(__name__)
