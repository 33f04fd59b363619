"""An image's configuration names each layer by the hash of its unpacked bytes."""

import hashlib
import tarfile
from typing import IO

from gpuenv.system.tar_reader import decompressed


def diff_id_of(layer: IO[bytes]) -> str | None:
    """None if it is damaged."""
    hashed, unpacked = hashlib.sha256(), decompressed(layer)
    try:
        while block := unpacked.read(1 << 20):
            hashed.update(block)
    except tarfile.ReadError:
        return None
    return f"sha256:{hashed.hexdigest()}"
