"""The symbols that a library takes from a framework, and those that it defines.

PyTorch defines 100,000, so their names are not read. The loader's own hash table has a hash of each, in one block.
"""

import re
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from typing import IO

from gpuenv.audit.binary import BinaryReader, DamagedError
from gpuenv.audit.elf import Section, read_sections
from gpuenv.model import Model

_SHT_GNU_HASH = 0x6FFFFFF6
_HASH_HEADER = struct.Struct("<III4x")  # buckets, the first symbol that is hashed, words of the Bloom filter
_HASH = struct.Struct("<I")
_SYMBOL = struct.Struct("<IBxH16x")  # name, binding and type, section
_GLOBAL, _UNDEFINED = 1, 0
_END_OF_BUCKET = 1
"""The table keeps a mark in the last bit of each hash."""


class Symbols(Model):
    """What one library needs of a framework, and what it offers to other libraries."""

    needed: tuple[str, ...] = ()
    hashes: str = ""
    """Of the symbols that it defines, in base64."""


class DefinedSymbols:
    """The symbols that some libraries define. One absent name in about 20,000 is taken for one of 100,000."""

    def __init__(self, libraries: Iterable[Symbols]) -> None:
        tables = (_HASH.iter_unpack(b64decode(library.hashes)) for library in libraries)
        self._hashes = {value | _END_OF_BUCKET for table in tables for (value,) in table}

    def __contains__(self, name: str) -> bool:
        value = 5381
        for byte in name.encode():
            value = (value * 33 + byte) & 0xFFFFFFFF
        return value | _END_OF_BUCKET in self._hashes


def read_symbols(file: IO[bytes], wanted: str | None) -> Symbols | None:
    """Read a library's hash table, and its undefined symbols that match `wanted`. None: they cannot be read."""
    reader = BinaryReader(file)
    try:
        sections = read_sections(reader)
        table = next(section for section in sections if section.kind == _SHT_GNU_HASH)
        buckets, first_hashed, filter_words = reader.record(_HASH_HEADER, table.offset)
        start = _HASH_HEADER.size + 8 * filter_words + _HASH.size * buckets
        hashes = reader.read(table.offset + start, max(0, table.size - start) // _HASH.size * _HASH.size)
        symbols = sections[table.link]
        # Undefined symbols come before the hashed ones. Where none is hashed, the linker does not say where they end.
        count = first_hashed if hashes else symbols.size // _SYMBOL.size
        names = _undefined(reader, symbols, sections[symbols.link], count)
        needed = tuple(filter(re.compile(wanted).match, names)) if wanted else ()
    except (DamagedError, StopIteration, IndexError):
        return None
    return Symbols(needed=needed, hashes=b64encode(hashes).decode())


def _undefined(reader: BinaryReader, symbols: Section, names: Section, count: int) -> Iterator[str]:
    """Yield the symbols that must be found elsewhere. A weak one may be missing."""
    for name_at, info, section in reader.records(_SYMBOL, symbols.offset, count):
        if section == _UNDEFINED and info >> 4 == _GLOBAL:
            yield reader.text(names.offset + name_at)
