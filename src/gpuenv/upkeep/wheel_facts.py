"""The values of a release's row, derived from its wheels."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gpuenv.audit import GpuCode
from gpuenv.audit.checks.gpu_code import LEAST_SHARE
from gpuenv.audit.elf import Elf
from gpuenv.audit.fatbin import FatbinGroup
from gpuenv.matrix.gpu_targets import capability_of, code_support
from gpuenv.matrix.libraries import matches
from gpuenv.matrix.versions import number

_LOWER_BOUNDS = ("==", "===", ">=", "~=")


@dataclass(frozen=True)
class StatedVersion:
    """A version of CUDA or cuDNN, in as many parts as the release tells."""

    version: str
    exact: bool
    """False: a lower bound."""


def gpu_targets_of(libraries: Sequence[GpuCode]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the SASS and PTX targets of a whole build. One counts if enough kernels have it, as in the audit."""
    groups = [group for library in libraries for group in library.groups]
    counts: Counter[tuple[str, str]] = Counter()
    for group in groups:
        counts.update(dict.fromkeys(_targets_of(group), group.count))
    too_few = LEAST_SHARE * sum(group.count for group in groups)

    def is_supported(kind: str, target: str) -> bool:
        served = (library.support(capability_of(target), LEAST_SHARE) for library in libraries)
        return counts[kind, target] > too_few and all(served)

    whole = GpuCode(groups=tuple(groups))
    sass = [target for target in whole.sass if is_supported("sass", target)]
    plain = [target for target in sass if target.isdigit()]
    # 100a beside 100 serves no further GPU.
    needed = (target for target in sass if target in plain or not code_support(plain, (), capability_of(target)))
    return tuple(needed), tuple(target for target in whole.ptx if is_supported("ptx", target))


def _targets_of(group: FatbinGroup) -> list[tuple[str, str]]:
    return [*(("sass", target) for target in group.sass), *(("ptx", target) for target in group.ptx)]


def required_version(requirements: Iterable[Requirement], names: Sequence[str]) -> StatedVersion | None:
    """Return the version that the metadata requires of the distributions that match `names`."""
    bounds = [
        StatedVersion(".".join(map(str, number(bound.version))), bound.operator.startswith("=="))
        for requirement in requirements
        if matches(canonicalize_name(requirement.name), names)
        for bound in requirement.specifier
        if bound.operator in _LOWER_BOUNDS and number(bound.version)
    ]
    return max(bounds, key=lambda bound: (bound.exact, number(bound.version)), default=None)


def linked_version(libraries: Iterable[Elf], stem: str) -> str | None:
    """Return the number in the name by which these link a library. A bundled copy has a hash after its stem."""
    pattern = re.compile(rf"{re.escape(stem)}(?:-[0-9a-f]+)?\.so\.(\d+(?:\.\d+)*)")
    sonames = (pattern.fullmatch(name) for library in libraries for name in library.needed)
    return max((match[1] for match in sonames if match), key=number, default=None)


def nearest_python(wanted: str, pythons: Sequence[str]) -> str:
    """Return `wanted` if it is among `pythons`, or else the next later one, or else the newest."""
    return next((python for python in pythons if number(python) >= number(wanted)), pythons[-1])
