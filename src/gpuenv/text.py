"""Format sizes, lists and outside text for messages."""

from collections.abc import Sequence


def shortened(text: str, most: int = 120) -> str:
    """For a message: text from outside, on one line and of a length that can be read."""
    line = " ".join(text[: most + 1].splitlines())
    return line if len(text) <= most else f"{line[:most]}..."


def format_size(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:.{2 if unit == 'GB' else 0}f} {unit}"
    return f"{size / 1e3:.0f} kB"


def some_of(names: Sequence[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
