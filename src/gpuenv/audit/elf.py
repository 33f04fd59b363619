"""A reader of an ELF file's dynamic linking information and GPU code. It reads only headers."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

from gpuenv.audit.binary import BinaryReader, DamagedError
from gpuenv.audit.fatbin import GpuCode, read_fatbins
from gpuenv.errors import InputError
from gpuenv.model import Model

MAX_NAMES = 2000

_IDENTITY = struct.Struct("<4sBB12xH")  # magic, word size, byte order, machine
_X86_64 = (2, 1, 62)
_HEADER = struct.Struct("<32xQQ8xH2xHH")  # where the segments and sections are, their counts, the section of names
_SEGMENT = struct.Struct("<I4xQQ8xQ16x")  # type, offset, address, size
_SECTION = struct.Struct("<II16xQQI20x")  # name, type, offset, size, link
_TAG = struct.Struct("<qQ")
_NEED = struct.Struct("<4xIII")  # library, first version, next
_NEEDED_VERSION = struct.Struct("<4xH2xII")  # flags, name, next
_DEFINITION = struct.Struct("<12xII")  # names, next
_WORD = struct.Struct("<I")

_PT_LOAD, _PT_DYNAMIC = 1, 2
_SHT_PROGBITS, _SHN_XINDEX = 1, 0xFFFF
_DT_NEEDED, _DT_STRTAB, _DT_SONAME, _DT_RPATH, _DT_RUNPATH = 1, 5, 14, 15, 29
_DT_VERDEF, _DT_VERNEED = 0x6FFFFFFC, 0x6FFFFFFE
_WEAK = 2


class Elf(Model):
    """What the dynamic loader reads of one ELF file, and the file's GPU code."""

    foreign: bool = False
    """Whether it is for another processor, so that the loader skips it."""
    damage: str | None = None
    """Why it cannot be loaded. Completes "the file ..."."""
    soname: str | None = None
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    needed_versions: dict[str, tuple[str, ...]] = {}
    """Symbol versions such as GLIBC_2.28, by the library that must define them."""
    versions: tuple[str, ...] = ()
    code: GpuCode | None = None


class Section(NamedTuple):
    """The header of one section of an ELF file."""

    name_at: int
    kind: int
    offset: int
    size: int
    link: int
    """The index of the section that it refers to, such as the names of its symbols."""


def read_gpu_code(path: Path) -> GpuCode | None:
    """Return the GPU code in a library or a program, or None if it has none. Raise InputError if it is damaged."""
    with path.open("rb", buffering=0) as file:
        elf = read_elf(file)
    if elf.damage:
        raise InputError(f"{path} {elf.damage}.", "Check that the file is a complete Linux library.")
    return elf.code


def read_elf(file: IO[bytes]) -> Elf:
    """Parse a seekable ELF file.

    Damage is recorded in the result and not raised, since it matters only if something loads the file.
    """
    reader = BinaryReader(file)
    try:
        if reader.size < _IDENTITY.size:
            raise DamagedError("is cut short" if reader.size else "is empty")
        magic, *machine = reader.record(_IDENTITY, 0)
        if magic != b"\x7fELF":
            raise DamagedError("is not an ELF file")
        if tuple(machine) != _X86_64:
            return Elf(foreign=True)
        segments_at, _, segment_count, *_ = reader.record(_HEADER, 0)
        linking = _Linking(reader, reader.records(_SEGMENT, segments_at, segment_count))
        return linking.describe(_gpu_code(reader))
    except DamagedError as error:
        return Elf(damage=str(error))


class _Linking:
    """The dynamic segment. Like the loader, this does not rely on section headers."""

    def __init__(self, reader: BinaryReader, segments: list[tuple[Any, ...]]) -> None:
        self._reader = reader
        self._loaded = [(offset, address, size) for kind, offset, address, size in segments if kind == _PT_LOAD]
        if any(size and offset + size > reader.size for offset, _, size in self._loaded):
            raise DamagedError("is cut short")
        self._names_left = MAX_NAMES
        self._tags: dict[int, list[int]] = defaultdict(list)
        offset, size = next(((offset, size) for kind, offset, _, size in segments if kind == _PT_DYNAMIC), (0, 0))
        for tag, value in reader.records(_TAG, offset, size // _TAG.size) if size else ():
            if not tag:
                break
            self._tags[tag].append(value)

    def describe(self, code: GpuCode | None) -> Elf:
        return Elf(
            soname=next(self._names(_DT_SONAME), None),
            needed=tuple(self._names(_DT_NEEDED)),
            rpath=self._folders(_DT_RPATH),
            runpath=self._folders(_DT_RUNPATH),
            needed_versions=dict(self._needed_versions()),
            versions=tuple(self._defined_versions()),
            code=code,
        )

    def _offset(self, tag: int) -> int:
        for target in self._tags[tag][:1]:
            for offset, address, size in self._loaded:
                if address <= target < address + size:
                    return int(offset + target - address)
        raise DamagedError("has a dynamic table that points outside it")

    @cached_property
    def _strings(self) -> int:
        return self._offset(_DT_STRTAB)

    def _name(self, index: int) -> str:
        self._names_left -= 1
        if self._names_left < 0:
            raise DamagedError(f"names more than {MAX_NAMES} libraries and versions")
        return self._reader.text(self._strings + index)

    def _names(self, tag: int) -> Iterator[str]:
        return map(self._name, self._tags[tag])

    def _folders(self, tag: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(folder for path in self._names(tag) if path for folder in path.split(":")))

    def _chain(self, layout: struct.Struct, offset: int) -> Iterator[tuple[Any, ...]]:
        """Yield the offset and fields of each record in a list whose last field is the distance to the next."""
        while True:
            *fields, step = self._reader.record(layout, offset)
            yield offset, *fields
            if not step:
                return
            offset += step

    def _needed_versions(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        if self._tags[_DT_VERNEED]:
            for offset, library, first in self._chain(_NEED, self._offset(_DT_VERNEED)):
                versions = [
                    (self._name(name), flags) for _, flags, name in self._chain(_NEEDED_VERSION, offset + first)
                ]
                yield self._name(library), tuple(name for name, flags in versions if not flags & _WEAK)

    def _defined_versions(self) -> Iterator[str]:
        if self._tags[_DT_VERDEF]:
            for offset, names in self._chain(_DEFINITION, self._offset(_DT_VERDEF)):
                yield self._name(*self._reader.record(_WORD, offset + names))


def read_sections(reader: BinaryReader) -> list[Section]:
    """Return the headers of a file's sections. A file need not have any."""
    _, table, _, count, _ = reader.record(_HEADER, 0)
    # Numbers that do not fit the header are stored in the first section.
    count = table and (count or Section(*reader.record(_SECTION, table)).size)
    return list(map(Section._make, reader.records(_SECTION, table, count)))


def _gpu_code(reader: BinaryReader) -> GpuCode | None:
    _, table, *_, names_index = reader.record(_HEADER, 0)
    if not table:
        return None
    sections = read_sections(reader)
    names_index = sections[0].link if sections and names_index == _SHN_XINDEX else names_index
    if names_index >= len(sections):
        raise DamagedError("has a damaged table of sections")
    names = reader.read(sections[names_index].offset, sections[names_index].size)
    for section in sections:
        # __nv_relfatbin is skipped: it is input to the device linker, and the driver never loads it.
        if section.kind == _SHT_PROGBITS and names.startswith(b".nv_fatbin\0", section.name_at):
            return read_fatbins(reader, section.offset, section.size)
    return None
