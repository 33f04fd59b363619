"""Looking after the cache, and carrying a lock's share of it to a machine with no network."""

from gpuenv._compat import keep_released_names
from gpuenv.cache.archive import Loaded, load_archive, save_archive
from gpuenv.cache.contents import Pruned, Usage, prune, usage

__all__ = ["Loaded", "Pruned", "Usage", "load_archive", "prune", "save_archive", "usage"]


keep_released_names(__name__)
