"""Readers of ld.so.conf, which people edit, and ld.so.cache, the only one that the loader reads."""

import io
import posixpath
import re
import struct
from collections.abc import Callable, Iterator

from gpuenv.audit.binary import BinaryReader, DamagedError
from gpuenv.audit.tree import Tree

_MAGIC = b"glibc-ld.so.cache1.1"
_HEADER = struct.Struct("<20xI24x")
_ENTRY = struct.Struct("<iII4xQ")  # flags, name, path, the processor features that it needs
_X86_64_LIBRARY = 0x0303


def read_cache(content: bytes) -> tuple[tuple[str, str], ...]:
    """Return each library's name and path, best first. Ignore a damaged cache, as the loader does."""
    # Before glibc 2.32, a table in an older format comes first.
    reader = BinaryReader(io.BytesIO(content[content.find(_MAGIC) :] if _MAGIC in content else b""))
    try:
        entries = reader.records(_ENTRY, _HEADER.size, *reader.record(_HEADER, 0))
        usable = ((name, path) for flags, name, path, features in entries if flags == _X86_64_LIBRARY and not features)
        return tuple((reader.text(name), reader.text(path)) for name, path in usable)
    except DamagedError:
        return ()


def configured_folders(tree: Tree, text_of: Callable[[str], str]) -> tuple[str, ...]:
    """Return the folders that ld.so.conf and its included files list."""
    seen = set()

    def read(path: str, depth: int) -> Iterator[str]:
        if path in seen or depth > 10:
            return
        seen.add(path)
        for line in text_of(path).splitlines():
            line = line.partition("#")[0].strip()
            if included := re.match(r"include\s+(.*)", line):
                for pattern in included[1].split():
                    for included_file in tree.glob("/", posixpath.join(posixpath.dirname(path), pattern).lstrip("/")):
                        yield from read(included_file, depth + 1)
            elif line.startswith("/"):
                yield line

    return tuple(dict.fromkeys(read("/etc/ld.so.conf", 0)))
