"""Giving freed memory back to the system. glibc keeps much of it, and other C libraries lack these calls."""

import ctypes
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BYTES = 8 << 20


def release_free_memory() -> None:
    """Return what threads have freed, which glibc would not reuse for large arrays."""
    gc.collect()
    _call_glibc("malloc_trim", 0)


def release_large_blocks_at_once() -> None:
    """From now on, return each large block when it is freed. By default glibc learns to keep those of up to 32 MB."""
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, _LARGE_BYTES)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, _LARGE_BYTES)


def _call_glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):
        getattr(ctypes.CDLL(None), function)(*arguments)
