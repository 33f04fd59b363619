"""Putting bytes into the cache under their hash."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import IO

from gpuenv.lock.cache import admit, incoming

_CHUNK_BYTES = 1 << 20


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_CHUNK_BYTES), b"")


def keep(chunks: Iterable[bytes], expected: str | None = None) -> str:
    """Returns their SHA-256. They are not kept if that is not the one expected."""
    hashed = hashlib.sha256()
    with incoming() as scratch:
        with scratch.open("wb") as file:
            for chunk in chunks:
                hashed.update(chunk)
                file.write(chunk)
        if expected in (None, hashed.hexdigest()):
            admit(scratch, hashed.hexdigest())
    return hashed.hexdigest()
