"""Bounded reads from a file whose offsets and sizes cannot be trusted."""

import io
import struct
from typing import IO, Any

from gpuenv._compat import keep_released_names

MAX_READ_BYTES = 4 << 20


class DamagedError(ValueError):
    """A file that does not follow its format. The message completes "the file ..."."""


class BinaryReader:
    """A reader of structs and strings that raises DamagedError for a read that is too large or outside the file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._text_left = MAX_READ_BYTES
        self.size = file.seek(0, io.SEEK_END)

    def read(self, offset: int, count: int) -> bytes:
        if count > MAX_READ_BYTES:
            raise DamagedError(f"has a table of more than {MAX_READ_BYTES >> 20} MB")
        if not 0 <= offset <= self.size - count:
            raise DamagedError("is cut short")
        self._file.seek(offset)
        return self._file.read(count)

    def record(self, layout: struct.Struct, offset: int) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size))

    def records(self, layout: struct.Struct, offset: int, count: int) -> list[tuple[Any, ...]]:
        return list(layout.iter_unpack(self.read(offset, layout.size * count)))

    def text(self, offset: int) -> str:
        """Read a string that ends in a zero byte. Most are short, but Bazel writes search paths of many kilobytes."""
        for limit in (256, 256 << 10):
            content, terminator, _ = self.read(offset, max(1, min(limit, self.size - offset))).partition(b"\0")
            self._text_left -= len(content)
            if self._text_left < 0:
                raise DamagedError(f"has more than {MAX_READ_BYTES >> 20} MB of names")
            if terminator:
                return content.decode(errors="replace")
        raise DamagedError("has a name with no end")


keep_released_names(__name__)
