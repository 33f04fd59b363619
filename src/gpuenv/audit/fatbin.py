"""A reader of fat binary headers, which say which GPUs a library has code for.

NVIDIA does not publish the layout, so the tests compare this reader with cuobjdump.
"""

import struct
from collections import Counter
from collections.abc import Iterable

from gpuenv.audit.binary import BinaryReader, DamagedError
from gpuenv.matrix.gpu_targets import Support, code_support
from gpuenv.model import Model

MAX_HEADERS = 100_000

_MAGIC = 0xBA55ED50
_FATBIN = struct.Struct("<I2xHQ")  # magic, header size, size of the entries
_ENTRY = struct.Struct("<H2xIQ8xHHI8xQ")  # kind, header size, payload size, version minor and major, target, flags
_PTX, _SASS = 1, 2
_ONE_CAPABILITY, _ONE_FAMILY = 1 << 20, 1 << 21
_PADDING_STEP = 4096


class FatbinGroup(Model):
    """The fat binaries of one library that were compiled for the same targets. There is one for each source file."""

    count: int
    sass: tuple[str, ...]
    ptx: tuple[str, ...]


class GpuCode(Model):
    """The GPU code in one library. Targets are spelt as in the matrices: 86, 90a, 100f."""

    groups: tuple[FatbinGroup, ...]
    """Its fat binaries, grouped by the targets that they hold."""
    ptx_isa: tuple[int, int] | None = None
    """The newest version of the PTX language among them, which decides the driver that can compile it."""

    @property
    def sass(self) -> tuple[str, ...]:
        """The targets that it has machine code for, oldest first."""
        return _ordered(target for group in self.groups for target in group.sass)

    @property
    def ptx(self) -> tuple[str, ...]:
        """The targets that it has PTX for, oldest first."""
        return _ordered(target for group in self.groups for target in group.ptx)

    def support(self, capability: str, least_share: float = 0) -> Support | None:
        """Return how the code runs on a compute capability: `native`, `ptx`, or None for not at all.

        More than `least_share` of the fat binaries must serve that capability.
        """
        served: Counter[Support | None] = Counter()
        for group in self.groups:
            served[code_support(group.sass, group.ptx, capability)] += group.count
        too_few = least_share * served.total()
        if served["native"] > too_few:
            return "native"
        return "ptx" if served["native"] + served["ptx"] > too_few else None


def read_fatbins(reader: BinaryReader, start: int, size: int) -> GpuCode | None:
    """Read the consecutive fat binaries of one section, skipping their payloads."""
    groups: Counter[tuple[frozenset[tuple[int, int]], ...]] = Counter()
    isas = set()
    offset, end, headers = start, start + size, 0
    while (offset := _skip_padding(reader, offset, end)) < end:
        magic, header_size, entries_size = reader.record(_FATBIN, offset)
        offset, last = offset + header_size, offset + header_size + entries_size
        if magic != _MAGIC or header_size < _FATBIN.size or last > end:
            raise DamagedError("has a damaged fat binary")
        targets: dict[int, set[tuple[int, int]]] = {_SASS: set(), _PTX: set()}
        headers += 1
        while offset < last and headers <= MAX_HEADERS:
            kind, header_size, payload_size, minor, major, target, flags = reader.record(_ENTRY, offset)
            offset, headers = offset + header_size + payload_size, headers + 1
            if header_size < _ENTRY.size or offset > last or (kind in targets and not 10 <= target < 1000):
                raise DamagedError("has a damaged entry in a fat binary")
            if kind in targets:
                targets[kind].add((target, flags & (_ONE_CAPABILITY | _ONE_FAMILY)))
            if kind == _PTX:
                isas.add((major, minor))
        if headers > MAX_HEADERS:
            raise DamagedError(f"has more than {MAX_HEADERS} pieces of GPU code")
        if any(targets.values()):
            groups[frozenset(targets[_SASS]), frozenset(targets[_PTX])] += 1
    fatbin_groups = tuple(
        FatbinGroup(count=count, sass=_target_names(sass), ptx=_target_names(ptx))
        for (sass, ptx), count in groups.items()
    )
    return GpuCode(groups=fatbin_groups, ptx_isa=max(isas, default=None)) if fatbin_groups else None


def _skip_padding(reader: BinaryReader, offset: int, end: int) -> int:
    step = _FATBIN.size
    while offset < end:
        chunk = reader.read(offset, min(step, end - offset))
        rest = chunk.lstrip(b"\0")
        offset, step = offset + len(chunk) - len(rest), _PADDING_STEP
        if rest:
            break
    return offset


def _target_names(targets: Iterable[tuple[int, int]]) -> tuple[str, ...]:
    return _ordered(f"{target}{'a' if flags & _ONE_CAPABILITY else 'f' if flags else ''}" for target, flags in targets)


def _ordered(targets: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(targets), key=lambda target: (int(target.rstrip("af")), target)))
