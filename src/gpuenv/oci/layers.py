"""A layer's diff ID: the hash of its uncompressed bytes, by which an image's configuration names it."""

import hashlib
import tarfile
from typing import IO

from gpuenv.system.tar_reader import decompressed


def diff_id_of(layer: IO[bytes]) -> str | None:
    """Return the layer's diff ID, or None if the layer is damaged."""
    digest, uncompressed = hashlib.sha256(), decompressed(layer)
    try:
        while block := uncompressed.read(1 << 20):
            digest.update(block)
    except tarfile.ReadError:
        return None
    return f"sha256:{digest.hexdigest()}"
