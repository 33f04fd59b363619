"""Comparing two locks."""

from gpuenv.lock.model import Lock


def equal_except(lock: Lock, other: Lock, *fields: str) -> bool:
    """Tell whether two locks are equal, apart from these fields."""
    return lock.model_copy(update={name: getattr(other, name) for name in fields}) == other


def same_pins(lock: Lock, other: Lock) -> bool:
    """Tell whether two locks pin the same base and files, whatever their formats, stacks and requests."""
    return equal_except(lock, other, "format", "stack", "request")
