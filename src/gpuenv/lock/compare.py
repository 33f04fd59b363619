"""Comparing two locks."""

from gpuenv.lock.model import Lock


def equal_except(lock: Lock, other: Lock, *fields: str) -> bool:
    """Tell whether two locks are equal, apart from these fields."""
    return lock.model_copy(update={name: getattr(other, name) for name in fields}) == other
