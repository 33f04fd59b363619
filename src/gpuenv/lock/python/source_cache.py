"""Caching facts about a package's sources that are slow to learn and never change, such as a commit's nearest tag."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gpuenv.model import digest_of
from gpuenv.system.files import write_text
from gpuenv.system.paths import CacheFolder


def cached(key: Sequence[str], learn: Callable[[], str]) -> str:
    """Return the text that is cached under the key, or else call `learn` and cache its result."""
    if (text := recall(key)) is None:
        remember(key, text := learn())
    return text


def recall(key: Sequence[str]) -> str | None:
    """Return the text that is cached under the key, unless it is absent or damaged."""
    try:
        digest, _, text = _path(key).read_text(encoding="utf-8", errors="replace").partition("\n")
    except OSError:
        return None
    return text if digest == digest_of(text) else None


def remember(key: Sequence[str], text: str) -> None:
    """Cache the text under the key."""
    write_text(_path(key), f"{digest_of(text)}\n{text}")


def _path(key: Sequence[str]) -> Path:
    return CacheFolder.BUILT.path / digest_of(["sources", *key]).removeprefix("sha256:")
