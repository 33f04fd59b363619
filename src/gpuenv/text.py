"""Format sizes, lists and outside text for messages."""

from collections.abc import Sequence


def shortened(text: str, most: int = 120) -> str:
    """Return outside text on one line, cut to a length that suits a message."""
    line = " ".join(text[: most + 1].splitlines())
    return line if len(text) <= most else f"{line[:most]}..."


def format_size(size: float) -> str:
    """Format a number of bytes in decimal units, such as `3.94 GB`."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:.{2 if unit == 'GB' else 0}f} {unit}"
    return f"{size / 1e3:.0f} kB"


def some_of(names: Sequence[str], most: int = 4) -> str:
    """List the first few names, and count the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def count_of(count: int, noun: str) -> str:
    """Return a number with its noun, such as `1 file` or `3 files`."""
    return f"{count} {noun}{'s' * (count != 1)}"
