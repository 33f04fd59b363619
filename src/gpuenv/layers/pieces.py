"""The file that a compressed layer is streamed from. It holds the layer's own bytes, and points into its wheels.

It is a sequence of pieces. Each is a header, some bytes of the layer, and then the range of a wheel that follows them.
"""

import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from os import SEEK_CUR
from pathlib import Path
from typing import IO

from gpuenv.system.streams import read_exactly

# The number of own bytes; which wheel; the offset and the length of the range.
_HEADER = struct.Struct("<QIQQ")


def write_piece(file: IO[bytes], own: bytes, wheel: int = 0, offset: int = 0, length: int = 0) -> None:
    """Append a piece. `wheel` is a position in the layer's list of wheels."""
    file.write(_HEADER.pack(len(own), wheel, offset, length) + own)


def read_pieces(path: Path, wheels: Sequence[Path], start: int = 0) -> Iterator[bytes]:
    """Yield the compressed layer, from byte `start` on."""
    for file, length in _ranges(path, wheels):
        skipped = min(start, length)
        start -= skipped
        file.seek(skipped, SEEK_CUR)
        yield from read_exactly(file, length - skipped)


def _ranges(path: Path, wheels: Sequence[Path]) -> Iterator[tuple[IO[bytes], int]]:
    """Yield each file to read from, at the right position, with the number of bytes that the caller must consume."""
    with path.open("rb") as pieces, ExitStack() as open_wheel:
        current: tuple[int, IO[bytes]] | None = None
        while header := pieces.read(_HEADER.size):
            own, wheel, offset, length = _HEADER.unpack(header)
            yield pieces, own
            if length:
                # One at a time: a layer may have more wheels than a process may open.
                if not current or current[0] != wheel:
                    open_wheel.close()
                    current = wheel, open_wheel.enter_context(wheels[wheel].open("rb"))
                current[1].seek(offset)
                yield current[1], length
