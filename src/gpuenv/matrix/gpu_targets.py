"""The rules for which compiled code (SASS or PTX) runs on which GPU."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from gpuenv.matrix.versions import Number, number

Support = Literal["native", "ptx"]


@lru_cache
def _parse(target: str) -> tuple[Number, str]:
    match = re.fullmatch(r"(?:sm_|compute_)?(\d+)(\d)([af]?)", target)
    if not match:
        raise ValueError(f"'{target}' is not a code target such as 86 or sm_90a")
    return (int(match[1]), int(match[2])), match[3]


@lru_cache(maxsize=256)
def capability_of(target: str) -> str:
    """Return a target's compute capability: sm_90a gives 9.0."""
    return ".".join(map(str, _parse(target)[0]))


def sass_serves(target: str, capability: str) -> bool:
    """Return whether machine code for a target runs on a compute capability.

    It runs on its own major version, from its minor up. An `a` target runs on one capability only.
    """
    built, suffix = _parse(target)
    gpu = number(capability)
    return built == gpu if suffix == "a" else built[0] == gpu[0] and built <= gpu


def ptx_serves(target: str, capability: str) -> bool:
    """Return whether the driver can compile a target's PTX for a compute capability.

    Plain PTX serves any later GPU. `a` and `f` targets reach no further than their machine code.
    """
    built, suffix = _parse(target)
    return sass_serves(target, capability) if suffix else built <= number(capability)


def code_support(sass: Iterable[str], ptx: Iterable[str], capability: str) -> Support | None:
    """Return how a binary with these targets (86, 90a, sm_100f) runs on a GPU, or None if it does not."""
    if any(sass_serves(target, capability) for target in sass):
        return "native"
    return "ptx" if any(ptx_serves(target, capability) for target in ptx) else None
